#pragma once

#include "operators/panels.hpp"
#include "runtime/fit.hpp"

namespace rankfold {

/// What a solve needs of this back end, for a matrix of this shape.
template <class T>
using WorkloadFor = std::function<Workload(const Backend<T>&, const Shape&)>;

/// How a matrix that is not wholly resident is solved. docs/scaling.md gives the formula.
struct SplitPlan {
  Shape shape;
  PanelPlan panels;
  /// As SplitBackend takes them.
  Index slab_bytes = 0;
  Index widening = 1;
};

/// Whether panels are quicker on the host than one transpose, though that would fit. A product with it
/// gathers from all over a documents' block, and a panel's from a part that stays in the cache.
bool prefers_panels(const HostMatrix& matrix);

/// Reserves the back end's memory too. Throws if even the terms' blocks do not fit.
template <class T>
SplitPlan plan_split(const Device& device, Backend<T>& backend, const HostMatrix& matrix,
                     const ForcedPanels& forced, const WorkloadFor<T>& workload);

}  // namespace rankfold
