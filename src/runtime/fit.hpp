#pragma once

#include "api/device.hpp"
#include "base/model.hpp"
#include "solvers/nmf.hpp"
#include "solvers/svd.hpp"

namespace rankfold {

/// `automatic` is float32, and float64 wherever float32 would limit the result.
enum class Precision { automatic, float32, float64 };

struct SvdRequest {
  SvdOptions options;
  Precision precision = Precision::automatic;
  bool keep_left_vectors = false;
  /// Whether a back end on the host may use CompactTerms.
  bool compact_terms = true;
};

struct NmfRequest {
  NmfOptions options;
  Precision precision = Precision::automatic;
  bool compact_terms = true;
};

/// A whole solve, from a matrix on the host to a model on the host.
Model fit_svd(Device& device, const Dataset& data, const SvdRequest& request, const Monitor& monitor);
Model fit_nmf(Device& device, const Dataset& data, const NmfRequest& request, const Monitor& monitor);

}  // namespace rankfold
