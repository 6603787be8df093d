#pragma once

#include "base/group.hpp"
#include "cuda/stream.hpp"

namespace rankfold::cuda {

/// The GPUs of a group's processes, joined by NCCL, which is loaded only now.
class Peers {
 public:
  /// The device must be current. It stays unjoined, on every process, if any lacks NCCL or NCCL refuses, as
  /// it does when two share a GPU.
  explicit Peers(const Group& group);
  ~Peers();
  Peers(const Peers&) = delete;
  Peers& operator=(const Peers&) = delete;

  /// Queues the sum in place, or returns false if the GPUs are not joined.
  template <class T>
  bool sum(const Group& group, T* values, Index count, const Stream& stream) const;

 private:
  void* communicator_ = nullptr;
};

}  // namespace rankfold::cuda
