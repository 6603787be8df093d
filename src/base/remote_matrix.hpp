// Data in a GPU's memory, as code on the host sees it.
#pragma once

#include <memory>
#include <string>

#include "base/matrix_facts.hpp"

namespace rankfold {

/// A caller's arrays, unchecked, as rankfold_arrays describes them.
struct GivenArrays {
  bool is_dense = false;
  bool by_columns = false;
  bool is_float32 = false;
  Index rows = 0;
  Index cols = 0;
  Index nonzeros = 0;
  const void* offsets = nullptr;
  const void* indices = nullptr;
  const void* values = nullptr;
  Index offset_bytes = 0;
  Index index_bytes = 0;

  /// How many rows or columns are stored one after another, and how long each can be.
  [[nodiscard]] Index lines() const { return by_columns ? cols : rows; }
  [[nodiscard]] Index line_length() const { return by_columns ? rows : cols; }
};

inline std::string gpu_name(int ordinal) { return "cuda:" + std::to_string(ordinal); }

/// A matrix on a GPU, dense by rows or CSR with strictly ascending columns. Threads may share it.
class RemoteMatrix {
 public:
  RemoteMatrix() = default;
  virtual ~RemoteMatrix() = default;
  RemoteMatrix(const RemoteMatrix&) = delete;
  RemoteMatrix& operator=(const RemoteMatrix&) = delete;

  [[nodiscard]] virtual int ordinal() const = 0;

  /// By rows, with 32-bit offsets and indices. The pointers are the GPU's.
  [[nodiscard]] virtual const GivenArrays& arrays() const = 0;

  [[nodiscard]] virtual ValueSurvey survey(double scale) const = 0;

  // HostMatrix describes these.
  [[nodiscard]] virtual std::vector<double> column_sums(ColumnTerm term) const = 0;
  [[nodiscard]] virtual std::vector<MatrixEntry> entries_at(const std::vector<Index>& places) const = 0;
  [[nodiscard]] virtual std::vector<MatrixEntry> entries_in(Axis axis,
                                                            const std::vector<Index>& lines) const = 0;

  /// A dense matrix as CSR, zeros included. It borrows this one's values.
  [[nodiscard]] virtual std::unique_ptr<RemoteMatrix> as_sparse() const = 0;

  /// Copies some of the GPU's memory.
  virtual void download(const void* from, Index bytes, void* to) const = 0;
};

/// A finished row-major result that was left on a GPU. `values` is null if there is none.
struct RemoteResult {
  std::shared_ptr<const void> values;
  Index rows = 0;
  Index cols = 0;
  Index stride = 0;
  bool is_float32 = false;
  int ordinal = 0;
};

}  // namespace rankfold
