#pragma once

#include "base/monitor.hpp"
#include "operators/operator.hpp"

namespace rankfold {

struct PanelPlan {
  /// What a panel may cost, where an entry costs 1 and a row `row_cost`.
  Index cost = 0;
  Index row_cost = 1;
  /// For the panels that stay on an accelerator, and for those that stay in the host's memory. The others go
  /// to scratch files.
  Index device_bytes = 0;
  Index host_bytes = 0;
};

/// This process's rows of matrix.scale() · matrix, cut into panels, each beside its own transpose. A product
/// with Xᵀ then gathers from one panel's rows of the documents' block at a time, and needs no scatter.
template <class T>
class Panels {
 public:
  Panels(Backend<T>& backend, const HostMatrix& matrix, const PanelPlan& plan, const Monitor& monitor);

  [[nodiscard]] Index most_rows() const { return most_rows_; }

  /// Visits the panels in order: of each, its rows for Side::documents and its transpose for Side::terms. The
  /// next is on its way meanwhile.
  using Visitor = std::function<void(Side side, const MatrixRows<T>& s, Range rows)>;
  void visit(std::initializer_list<Side> sides, const Visitor& visitor) const;

 private:
  /// With no `rows`, it comes through the feed. The host's arrays are kept only while they are needed.
  struct Placed {
    MatrixPart host;
    std::unique_ptr<MatrixRows<T>> rows;
  };

  struct Panel {
    Range rows;
    PerSide<Placed> sides;
  };

  /// `is_borrowed` if the arrays are the matrix's own, and so cost nothing to keep.
  Placed place(MatrixPart part, bool is_borrowed);
  void add(const std::vector<MatrixPart>& parts, const HostMatrix& matrix);
  void request(const Placed& placed) const;

  Backend<T>& backend_;
  PanelPlan left_;
  std::unique_ptr<MatrixFeed<T>> feed_;
  std::vector<Panel> panels_;
  Index most_rows_ = 0;
};

}  // namespace rankfold
