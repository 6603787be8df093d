// Stand-ins for cuSPARSE. They refuse what the real one does slowly or wrongly, as well as what it refuses.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "cuda_host/libraries.hpp"

using namespace cuda_host;

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's headers name these.
struct cusparseSpMatDescr {
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t nonzeros;
  const int* offsets;
  const int* columns;
  const void* values;
  cudaDataType type;
};

struct cusparseDnMatDescr {
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t stride;
  void* values;
  cudaDataType type;
};
// NOLINTEND(readability-identifier-naming)

namespace {

std::int64_t bytes_of(cudaDataType type) {
  require(type == CUDA_R_32F || type == CUDA_R_64F, "only float32 and float64 are accurate enough");
  return type == CUDA_R_32F ? 4 : 8;
}

void require_aligned_array(const void* data, std::int64_t bytes) {
  require_device_array(static_cast<const char*>(data), bytes);
  require(reinterpret_cast<std::uintptr_t>(data) % 16 == 0, "cuSPARSE's arrays must be aligned to 16 bytes");
}

void require_valid(const cusparseSpMatDescr& s) {
  require(s.nonzeros > 0, "cuSPARSE was called with an empty matrix");
  require_aligned_array(s.offsets, (s.rows + 1) * 4);
  require_aligned_array(s.columns, s.nonzeros * 4);
  require_aligned_array(s.values, s.nonzeros * bytes_of(s.type));
}

std::size_t spmm_need(const cusparseSpMatDescr& s) { return s.nonzeros / 16 + 16; }
std::size_t transpose_need(std::int64_t nonzeros) { return 8 * nonzeros; }

template <class T>
void multiply(const void* alpha, const cusparseSpMatDescr& s, const cusparseDnMatDescr& in, const void* beta,
              const cusparseDnMatDescr& out) {
  const auto* source = static_cast<const T*>(in.values);
  auto* target = static_cast<T*>(out.values);
  Operand<T>{target, out.cols, out.rows, out.stride}.require_apart_from(
      {source, in.cols, in.rows, in.stride});
  const T scale = host_scalar(static_cast<const T*>(alpha));
  const T keep = host_scalar(static_cast<const T*>(beta));
  // The planted fault loses each row's last entry.
  const int lost = state().fault == Fault::wrong_sparse_product ? 1 : 0;
  const DeviceAccess access;
  for (std::int64_t i = 0; i < s.rows; ++i) {
    for (std::int64_t j = 0; j < in.cols; ++j) {
      T sum = 0;
      for (int at = s.offsets[i]; at < s.offsets[i + 1] - lost; ++at) {
        sum += static_cast<const T*>(s.values)[at] * source[s.columns[at] * in.stride + j];
      }
      target[i * out.stride + j] = scale * sum + keep * target[i * out.stride + j];
    }
  }
}

}  // namespace

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) { return create<cusparseStatus_t>(handle); }
cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) { return destroy<cusparseStatus_t>(handle); }
cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix) {
  return destroy<cusparseStatus_t>(matrix);
}
cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t matrix) {
  return destroy<cusparseStatus_t>(matrix);
}
cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
  return set_stream<cusparseStatus_t>(handle, stream);
}
const char* cusparseGetErrorString(cusparseStatus_t /*status*/) { return "an error of the host harness"; }

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t* matrix, int64_t rows, int64_t cols, int64_t nonzeros,
                                   void* offsets, void* columns, void* values,
                                   cusparseIndexType_t offset_type, cusparseIndexType_t column_type,
                                   cusparseIndexBase_t base, cudaDataType type) {
  require(offset_type == CUSPARSE_INDEX_32I && column_type == CUSPARSE_INDEX_32I &&
              base == CUSPARSE_INDEX_BASE_ZERO,
          "offsets and columns must both be 32-bit and start at zero");
  const cusparseSpMatDescr described{
      rows, cols, nonzeros, static_cast<int*>(offsets), static_cast<int*>(columns), values, type};
  require_valid(described);
  *matrix = new cusparseSpMatDescr(described);
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t* matrix, int64_t rows, int64_t cols, int64_t stride,
                                     void* values, cudaDataType type, cusparseOrder_t order) {
  require(order == CUSPARSE_ORDER_ROW, "SpMM is fast only on row-major blocks");
  require(cols > 1 || stride == 1, "SpMM may ignore the stride of a single column");
  require(stride >= cols, "a leading dimension is smaller than the matrix");
  require_aligned_array(values, ((rows - 1) * stride + cols) * bytes_of(type));
  *matrix = new cusparseDnMatDescr{rows, cols, stride, values, type};
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM_bufferSize(cusparseHandle_t /*handle*/, cusparseOperation_t /*op_s*/,
                                         cusparseOperation_t /*op_in*/, const void* /*alpha*/,
                                         cusparseConstSpMatDescr_t s, cusparseConstDnMatDescr_t /*in*/,
                                         const void* /*beta*/, cusparseDnMatDescr_t /*out*/,
                                         cudaDataType /*type*/, cusparseSpMMAlg_t /*algorithm*/,
                                         size_t* bytes) {
  *bytes = spmm_need(*s);
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM(cusparseHandle_t handle, cusparseOperation_t op_s, cusparseOperation_t op_in,
                              const void* alpha, cusparseConstSpMatDescr_t s, cusparseConstDnMatDescr_t in,
                              const void* beta, cusparseDnMatDescr_t out, cudaDataType type,
                              cusparseSpMMAlg_t /*algorithm*/, void* buffer) {
  require_stream(handle->stream);
  require(op_s == CUSPARSE_OPERATION_NON_TRANSPOSE && op_in == op_s, "SpMM must not be asked to transpose");
  require(s->cols == in->rows && s->rows == out->rows && in->cols == out->cols, "SpMM's shapes do not match");
  require(s->type == type && in->type == type && out->type == type, "SpMM's types do not match");
  require_valid(*s);
  require_aligned_array(buffer, static_cast<std::int64_t>(spmm_need(*s)));
  ++state().counters.sparse_products;
  (type == CUDA_R_32F ? multiply<float> : multiply<double>)(alpha, *s, *in, beta, *out);
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCsr2cscEx2_bufferSize(cusparseHandle_t /*handle*/, int /*rows*/, int /*cols*/,
                                               int nonzeros, const void* /*values*/, const int* /*offsets*/,
                                               const int* /*columns*/, void* /*new_values*/,
                                               int* /*new_offsets*/, int* /*new_columns*/,
                                               cudaDataType /*type*/, cusparseAction_t /*action*/,
                                               cusparseIndexBase_t /*base*/,
                                               cusparseCsr2CscAlg_t /*algorithm*/, size_t* bytes) {
  *bytes = transpose_need(nonzeros);
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCsr2cscEx2(cusparseHandle_t handle, int rows, int cols, int nonzeros,
                                    const void* values, const int* offsets, const int* columns,
                                    void* new_values, int* new_offsets, int* new_columns, cudaDataType type,
                                    cusparseAction_t action, cusparseIndexBase_t base,
                                    cusparseCsr2CscAlg_t /*algorithm*/, void* buffer) {
  require_stream(handle->stream);
  require(action == CUSPARSE_ACTION_NUMERIC && base == CUSPARSE_INDEX_BASE_ZERO,
          "the values must be transposed too");
  require_valid({rows, cols, nonzeros, offsets, columns, values, type});
  require_valid({cols, rows, nonzeros, new_offsets, new_columns, new_values, type});
  require_aligned_array(buffer, static_cast<std::int64_t>(transpose_need(nonzeros)));
  const DeviceAccess access;
  std::vector<std::vector<std::pair<int, int>>> by_column(cols);
  for (int row = 0; row < rows; ++row) {
    for (int at = offsets[row]; at < offsets[row + 1]; ++at) by_column.at(columns[at]).emplace_back(row, at);
  }
  const std::int64_t size = bytes_of(type);
  int slot = *new_offsets = 0;
  for (const auto& entries : by_column) {
    for (const auto& [row, at] : entries) {
      std::memcpy(static_cast<char*>(new_values) + slot * size, static_cast<const char*>(values) + at * size,
                  size);
      new_columns[slot++] = row;
    }
    *++new_offsets = slot;
  }
  return CUSPARSE_STATUS_SUCCESS;
}
