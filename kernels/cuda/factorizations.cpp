// cuSOLVER is column-major, so it sees each SmallMatrix transposed: its lower triangle is our upper one.
#include "cuda/factorizations.hpp"

#include "cuda/precision.hpp"

namespace rankfold::cuda {
namespace {

/// cuSOLVER's workspace and its `info`, which is on the device and which the returned status says nothing
/// about.
template <class T>
class SolverCall {
 public:
  /// The first 256 bytes hold `info`, and leave the workspace aligned.
  static Index bytes(int size) { return 256 + size * kBytes<T>; }

  SolverCall(Workspace& workspace, int size)
      : gpu_(workspace.gpu), memory_(workspace.for_libraries.get<char>(bytes(size))) {}

  [[nodiscard]] T* work() const { return reinterpret_cast<T*>(memory_ + bytes(0)); }
  [[nodiscard]] int* info() const { return reinterpret_cast<int*>(memory_); }

  /// The positive values of `info` mean something to each routine; the negative ones are our mistakes.
  [[nodiscard]] int outcome(cusolverStatus_t status, const char* name) const {
    check(status, name);
    int value = 0;
    gpu_.stream.download(info(), 1, &value);
    if (value < 0) fail(name, "argument " + std::to_string(-value) + " is wrong");
    return value;
  }

  void require_success(cusolverStatus_t status, const char* name) const {
    if (outcome(status, name) > 0) fail(name, "it did not converge");
  }

 private:
  const Gpu& gpu_;
  char* memory_;
};

int potrf_size(const Gpu& gpu, int order, double* matrix) {
  int size = 0;
  check(cusolverDnDpotrf_bufferSize(gpu.solver.get(), CUBLAS_FILL_MODE_LOWER, order, matrix, order, &size),
        "potrf");
  return size;
}

int syevd_size(const Gpu& gpu, int order, const double* matrix, const double* values) {
  int size = 0;
  check(cusolverDnDsyevd_bufferSize(gpu.solver.get(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, order,
                                    matrix, order, values, &size),
        "syevd");
  return size;
}

int gesvd_size(const Gpu& gpu, int order) {
  int size = 0;
  check(cusolverDnDgesvd_bufferSize(gpu.solver.get(), order, order, &size), "gesvd");
  return size;
}

/// to = fromᵀ, both row-major.
template <class T>
void transpose(const Gpu& gpu, const Strided<T>& from, const Strided<T>& to) {
  const T one = 1;
  const T zero = 0;
  check(Routines<T>::kGeam(gpu.blas.get(), CUBLAS_OP_T, CUBLAS_OP_N, narrow(from.rows), narrow(from.cols),
                           &one, from.data, narrow(from.stride), &zero, to.data, narrow(to.stride), to.data,
                           narrow(to.stride)),
        "geam");
}

}  // namespace

template <class T>
SmallMatrix householder_qr(Workspace& workspace, Strided<T> block) {
  cusolverDnHandle_t solver = workspace.gpu.solver.get();
  const int rows = narrow(block.rows);
  const int cols = narrow(block.cols);
  const Strided<T> by_columns{workspace.tall.get<T>(narrow(block.rows * cols)), cols, rows, rows};
  T* reflectors = workspace.small_input.get<T>(cols);
  int factor_size = 0;
  int expand_size = 0;
  check(Routines<T>::kGeqrfSize(solver, rows, cols, by_columns.data, rows, &factor_size), "geqrf");
  check(Routines<T>::kOrgqrSize(solver, rows, cols, cols, by_columns.data, rows, reflectors, &expand_size),
        "orgqr");
  const int size = std::max(factor_size, expand_size);
  const SolverCall<T> call(workspace, size);

  transpose(workspace.gpu, block, by_columns);
  call.require_success(Routines<T>::kGeqrf(solver, rows, cols, by_columns.data, rows, reflectors, call.work(),
                                           size, call.info()),
                       "geqrf");
  // orgqr overwrites R, so it is copied out first.
  const Strided<T> top{workspace.small_output.get<T>(block.cols * cols), cols, cols, cols};
  transpose(workspace.gpu, {by_columns.data, cols, cols, rows}, top);
  std::vector<T> entries(block.cols * cols);
  workspace.gpu.stream.download(top.data, std::ssize(entries), entries.data());
  call.require_success(Routines<T>::kOrgqr(solver, rows, cols, cols, by_columns.data, rows, reflectors,
                                           call.work(), size, call.info()),
                       "orgqr");
  transpose(workspace.gpu, by_columns, block);

  SmallMatrix upper(cols, cols);
  std::ranges::copy(entries, upper.data());
  upper.zero_below_diagonal();
  return upper;
}

template SmallMatrix householder_qr(Workspace&, Strided<float>);
template SmallMatrix householder_qr(Workspace&, Strided<double>);

std::optional<SmallMatrix> cholesky(Workspace& workspace, const SmallMatrix& matrix) {
  const int order = narrow(matrix.rows());
  auto* staged = workspace.stage<double>(matrix.data(), matrix.size());
  const int size = potrf_size(workspace.gpu, order, staged);
  const SolverCall<double> call(workspace, size);
  const cusolverStatus_t status = cusolverDnDpotrf(workspace.gpu.solver.get(), CUBLAS_FILL_MODE_LOWER, order,
                                                   staged, order, call.work(), size, call.info());
  if (call.outcome(status, "potrf") > 0) return std::nullopt;
  SmallMatrix upper = workspace.fetch(staged, order, order);
  upper.zero_below_diagonal();
  return upper;
}

SymmetricEigen symmetric_eigen(Workspace& workspace, const SmallMatrix& matrix) {
  const int order = narrow(matrix.rows());
  auto* staged = workspace.stage<double>(matrix.data(), matrix.size());
  auto* values = workspace.small_output.get<double>(order);
  const int size = syevd_size(workspace.gpu, order, staged, values);
  const SolverCall<double> call(workspace, size);
  call.require_success(
      cusolverDnDsyevd(workspace.gpu.solver.get(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, order,
                       staged, order, values, call.work(), size, call.info()),
      "syevd");
  return SymmetricEigen::from_ascending(workspace.fetch(values, order),
                                        workspace.fetch(staged, order, order));
}

SmallSvd square_svd(Workspace& workspace, const SmallMatrix& matrix) {
  const int order = narrow(matrix.rows());
  auto* staged = workspace.stage<double>(matrix.data(), matrix.size());
  const Index square = round_up(matrix.size(), 2);
  auto* u = workspace.small_output.get<double>(2 * square + order);
  double* vt = u + square;
  double* values = vt + square;
  const int size = gesvd_size(workspace.gpu, order);
  const SolverCall<double> call(workspace, size);
  call.require_success(cusolverDnDgesvd(workspace.gpu.solver.get(), 'A', 'A', order, order, staged, order,
                                        values, u, order, vt, order, call.work(), size, nullptr, call.info()),
                       "gesvd");
  // It factored the transpose, so its U is our right factor and its Vᵀ, read by rows, our left one.
  return {workspace.fetch(vt, order, order), workspace.fetch(values, order),
          workspace.fetch(u, order, order).transposed()};
}

Index small_problem_bytes(const Gpu& gpu, Index order) {
  const int n = narrow(order);
  return SolverCall<double>::bytes(
      std::max({potrf_size(gpu, n, nullptr), syevd_size(gpu, n, nullptr, nullptr), gesvd_size(gpu, n)}));
}

}  // namespace rankfold::cuda
