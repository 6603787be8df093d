#include "cuda/peers.hpp"

#include <dlfcn.h>

#include <array>

namespace rankfold::cuda {
namespace {

/// The part of NCCL 2's interface that we use. Declaring it spares builds the header, which the toolkit
/// lacks.
struct Nccl {
  struct UniqueId {
    std::array<char, 128> bytes;
  };

  static constexpr int kSuccess = 0;
  static constexpr int kSum = 0;
  static constexpr int kFloat32 = 7;
  static constexpr int kFloat64 = 8;

  template <class Function>
  Function* find(const char* name) {
    void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
    is_whole = is_whole && symbol != nullptr;
    return reinterpret_cast<Function*>(symbol);
  }

  void* library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
  bool is_whole = true;
  int (*get_unique_id)(UniqueId*) = find<int(UniqueId*)>("ncclGetUniqueId");
  int (*init_rank)(void**, int, UniqueId, int) = find<int(void**, int, UniqueId, int)>("ncclCommInitRank");
  int (*all_reduce)(const void*, void*, std::size_t, int, int, void*, cudaStream_t) =
      find<int(const void*, void*, std::size_t, int, int, void*, cudaStream_t)>("ncclAllReduce");
  /// Unlike ncclCommDestroy, it does not wait for processes that may have failed.
  int (*abort)(void*) = find<int(void*)>("ncclCommAbort");
  const char* (*error_string)(int) = find<const char*(int)>("ncclGetErrorString");
};

const Nccl& nccl() {
  static const Nccl kLoaded;
  return kLoaded;
}

}  // namespace

Peers::Peers(const Group& group) {
  Nccl::UniqueId id{};
  if (!group.all(nccl().is_whole && (!group.is_root() || nccl().get_unique_id(&id) == Nccl::kSuccess)))
    return;
  group.broadcast(std::as_writable_bytes(std::span(id.bytes)), 0);
  void* communicator = nullptr;
  const bool joined = nccl().init_rank(&communicator, group.size(), id, group.rank()) == Nccl::kSuccess;
  if (group.all(joined)) {
    communicator_ = communicator;
  } else if (joined) {
    nccl().abort(communicator);
  }
}

Peers::~Peers() {
  if (communicator_ != nullptr) nccl().abort(communicator_);
}

template <class T>
bool Peers::sum(const Group& group, T* values, Index count, const Stream& stream) const {
  if (communicator_ == nullptr) return false;
  // NCCL would wait for ever for a process that has failed, and the group's own calls do not.
  group.meet();
  const int type = std::is_same_v<T, float> ? Nccl::kFloat32 : Nccl::kFloat64;
  const int status = nccl().all_reduce(values, values, count, type, Nccl::kSum, communicator_, stream.get());
  if (status != Nccl::kSuccess) fail("ncclAllReduce", nccl().error_string(status));
  group.meet();
  return true;
}

template bool Peers::sum(const Group&, float*, Index, const Stream&) const;
template bool Peers::sum(const Group&, double*, Index, const Stream&) const;

}  // namespace rankfold::cuda
