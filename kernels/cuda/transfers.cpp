#include "cuda/transfers.hpp"

#include <algorithm>
#include <vector>

namespace rankfold::cuda {
namespace {

template <class From, class To>
void convert(const From* from, Index count, double scale, To* to) {
  constexpr Index kRun = Index{1} << 15;
#pragma omp parallel for if (count > 2 * kRun)
  for (Index first = 0; first < count; first += kRun) {
    const From* last = from + std::min(first + kRun, count);
    if (scale == 1) {
      std::transform(from + first, last, to + first, [](From value) { return static_cast<To>(value); });
    } else {
      std::transform(from + first, last, to + first,
                     [scale](From value) { return static_cast<To>(scale * static_cast<double>(value)); });
    }
  }
}

}  // namespace

bool Transfers::is_staged(Index bytes) {
  if (buffer_bytes_ == 0 || bytes <= buffer_bytes_) return false;
  for (Slot& slot : slots_) {
    if (slot.copied) continue;
    create(slot.memory, "cudaMallocHost",
           [&](void** memory) { return cudaMallocHost(memory, buffer_bytes_); });
    create(slot.copied, "cudaEventCreate",
           [](cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDisableTiming); });
  }
  return true;
}

void Transfers::record(const Slot& slot) const {
  check(cudaEventRecord(slot.copied.get(), stream_.get()), "cudaEventRecord");
}

void Transfers::wait_for(const Slot& slot) { check(cudaEventSynchronize(slot.copied.get()), "a transfer"); }

template <class From, class To>
void Transfers::upload(const From* host, Index count, double scale, To* device) {
  if (!is_staged(count * kBytes<To>)) {
    if constexpr (std::is_same_v<From, To>) {
      if (scale == 1) return stream_.upload(host, count, device);
    }
    std::vector<To> converted(count);
    convert(host, count, scale, converted.data());
    return stream_.upload(converted.data(), count, device);
  }
  const Index round = buffer_bytes_ / kBytes<To>;
  for (Index first = 0; first < count; first += round) {
    const Slot& slot = slots_.at(first / round % 2);
    const Index size = std::min(round, count - first);
    auto* staged = static_cast<To*>(slot.memory.get());
    wait_for(slot);
    convert(host + first, size, scale, staged);
    stream_.upload(staged, size, device + first);
    record(slot);
  }
}

template <class T>
void Transfers::download(const T* device, Index count, T* host) {
  if (!is_staged(count * kBytes<T>)) return stream_.download(device, count, host);
  const Index round = buffer_bytes_ / kBytes<T>;
  const auto slot_for = [&](Index first) -> const Slot& { return slots_.at(first / round % 2); };
  const auto request = [&](Index first) {
    check(cudaMemcpyAsync(slot_for(first).memory.get(), device + first,
                          std::min(round, count - first) * sizeof(T), cudaMemcpyDeviceToHost, stream_.get()),
          "a download");
    record(slot_for(first));
  };
  request(0);
  for (Index first = 0; first < count; first += round) {
    if (first + round < count) request(first + round);
    wait_for(slot_for(first));
    convert(static_cast<const T*>(slot_for(first).memory.get()), std::min(round, count - first), 1,
            host + first);
  }
}

template void Transfers::upload(const Index*, Index, double, int*);
template void Transfers::upload(const int*, Index, double, int*);
template void Transfers::upload(const float*, Index, double, float*);
template void Transfers::upload(const float*, Index, double, double*);
template void Transfers::upload(const double*, Index, double, float*);
template void Transfers::upload(const double*, Index, double, double*);
template void Transfers::download(const float*, Index, float*);
template void Transfers::download(const double*, Index, double*);

}  // namespace rankfold::cuda
