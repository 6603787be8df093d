// A stand-in for libnccl.so.2, defined against NVIDIA's own declarations. The test says how ranks add up.
#pragma GCC visibility push(default)
#include <nccl.h>
#pragma GCC visibility pop

#include <algorithm>
#include <cstring>
#include <vector>

#include "cuda_host/libraries.hpp"

using namespace cuda_host;

struct ncclComm {  // NOLINT(readability-identifier-naming): NCCL's name.
  int rank;
  int device = state().current_device;
};

namespace {

constexpr char kIdByte = 42;

template <class T>
void add_up(int rank, void* values, std::size_t count) {
  require(is_device(values, count * sizeof(T)), "ncclAllReduce was given memory that is not on the device");
  std::vector<double> sums(count);
  {
    const DeviceAccess access;
    std::copy_n(static_cast<const T*>(values), count, sums.begin());
  }
  state().all_reduce(rank, sums);
  const DeviceAccess access;
  std::transform(sums.begin(), sums.end(), static_cast<T*>(values),
                 [](double sum) { return static_cast<T>(sum); });
}

}  // namespace

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  std::memset(id, kIdByte, sizeof *id);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int nranks, ncclUniqueId id, int rank) {
  require(std::ranges::count(id.internal, kIdByte) == sizeof id, "a rank does not have the root's id");
  require(rank >= 0 && rank < nranks, "a rank is out of range");
  if (!state().all_reduce) return ncclInvalidUsage;
  *comm = new ncclComm{rank};
  ++state().counters.communicators;
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* sendbuff, void* recvbuff, std::size_t count, ncclDataType_t datatype,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  require_stream(stream);
  require(sendbuff == recvbuff && op == ncclSum, "the harness knows only sums in place");
  require(comm->device == state().current_device, "a communicator was used while another device was current");
  require(datatype == ncclFloat32 || datatype == ncclFloat64, "the harness sums only float32 and float64");
  (datatype == ncclFloat32 ? add_up<float> : add_up<double>)(comm->rank, recvbuff, count);
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  delete comm;
  --state().counters.communicators;
  return ncclSuccess;
}

const char* ncclGetErrorString(ncclResult_t /*result*/) { return "an error of the host harness"; }
