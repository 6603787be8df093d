#pragma once

#include <optional>

#include "api/block.hpp"
#include "base/dense_matrix.hpp"
#include "base/host_matrix.hpp"

namespace rankfold {

/// How far a solve lets its terms be rearranged.
enum class Compaction { none, reorder, merge };

/// The matrix E of CompactTerms, as the place and value of the one entry in each column.
template <class T>
struct TermExpansion {
  Buffer<ColumnIndex> targets;
  Buffer<T> shares;

  /// Eᵀ · factor, which is in host memory.
  [[nodiscard]] DenseMatrix<T> expand(const Strided<T>& factor) const;

  /// E · factor, where E has `rows` rows.
  [[nodiscard]] SmallMatrix compact(const SmallMatrix& factor, Index rows) const;
};

/// A narrower matrix Y with X = Y · E, where the rows of E are orthonormal and, if X is, non-negative. So Y
/// has the SVD and the Frobenius NMF of X, once E has been applied to the terms' factor.
///
/// Over half of a real vocabulary occurs in one document only, and `merge` makes each document's private
/// terms one column that holds their 2-norm. The other columns are ordered by length, so that the sparse
/// kernels' loops over a term's few entries become predictable.
template <class T>
class CompactTerms {
 public:
  /// Nothing if the terms' rows are too long for it to pay.
  static std::optional<CompactTerms> of(const HostMatrix& matrix, Compaction compaction);

  /// matrix.scale() · Y. The columns in a row are distinct but not ascending.
  [[nodiscard]] CsrView<T> view() const { return compact_.view(); }

  /// It can outlive Y.
  [[nodiscard]] std::shared_ptr<const TermExpansion<T>> expansion() const { return expansion_; }

 private:
  template <class Value>
  static std::optional<CompactTerms> of(const CsrView<Value>& x, double scale, bool merges);

  template <class Value>
  void fill(const CsrView<Value>& matrix, double scale, const Buffer<ColumnIndex>& private_columns);

  Csr<T> compact_;
  std::shared_ptr<TermExpansion<T>> expansion_;
};

}  // namespace rankfold
