#include "cuda/caller_matrix.hpp"

#include <thrust/transform_reduce.h>

#include <launch.cuh>

#include "cuda/device_csr.hpp"
#include "cuda/each_index.cuh"

namespace rankfold::cuda {
namespace {

struct SurveyEntry {
  StoredEntries x;
  double scale;

  __host__ __device__ ValueSurvey operator()(Index at) const {
    const double value = x.value(at);
    return {value, value, (scale * value) * (scale * value)};
  }
};

template <class T>
DeviceArray<T> to_device(const Stream& stream, const std::vector<T>& host) {
  DeviceArray<T> device(std::ssize(host));
  stream.upload(host.data(), std::ssize(host), device.data());
  return device;
}

template <class T>
std::vector<T> to_host(const Stream& stream, const T* device, Index count) {
  std::vector<T> host(count);
  stream.download(device, count, host.data());
  return host;
}

void add_to_columns(cudaStream_t stream, StoredEntries x, Index count, ColumnTerm term, double* sums) {
  for_each_index(stream, count, [=] __device__(Index at) {
    atomicAdd(sums + x.column(at), term(x.column(at), x.value(at)));
  });
}

std::vector<MatrixEntry> fetch_entries(const Stream& stream, StoredEntries x, const IndexList& places) {
  const DeviceArray<MatrixEntry> storage(places.size);
  MatrixEntry* entries = storage.data();
  const Index* at = places.indices.data();
  for_each_index(stream.get(), places.size, [=] __host__ __device__(Index i) {
    entries[i] = {static_cast<int>(x.row(at[i])), static_cast<int>(x.column(at[i])), x.value(at[i])};
  });
  return to_host(stream, entries, places.size);
}

IndexList places_in_columns(cudaStream_t stream, StoredEntries x, Index count, const char* wanted) {
  return select_indices(stream, count,
                        [=] __host__ __device__(Index at) { return wanted[x.column(at)] != 0; });
}

/// It has a stream of its own, because it can outlive any context. Each function waits for its work.
class CallerMatrix final : public RemoteMatrix {
 public:
  /// The device must be current.
  CallerMatrix(int ordinal, const GivenArrays& given) : ordinal_(ordinal), held_{given} {}

  /// Calls change(the stream, the arrays).
  template <class Change>
  void edit(const Change& change) {
    change(stream_.get(), held_);
    check(cudaStreamSynchronize(stream_.get()), "checking a matrix");
  }

  [[nodiscard]] int ordinal() const override { return ordinal_; }
  [[nodiscard]] const GivenArrays& arrays() const override { return held_.arrays; }

  [[nodiscard]] ValueSurvey survey(double scale) const override {
    const CurrentDevice current(ordinal_);
    ValueSurvey found;
    with_thrust(stream_.get(), [&](const auto& policy) {
      found = thrust::transform_reduce(policy, Counter(0), Counter(arrays().nonzeros),
                                       SurveyEntry{stored(), scale}, found, ::cuda::std::plus<ValueSurvey>());
    });
    return found;
  }

  [[nodiscard]] std::vector<double> column_sums(ColumnTerm term) const override {
    const CurrentDevice current(ordinal_);
    const Index cols = arrays().cols;
    const DeviceArray<double> sums = to_device(stream_, std::vector<double>(cols));
    const DeviceArray<double> centers =
        to_device(stream_, std::vector(term.centers, term.centers + (term.centers != nullptr ? cols : 0)));
    term.centers = centers.data();
    add_to_columns(stream_.get(), stored(), arrays().nonzeros, term, sums.data());
    return to_host(stream_, sums.data(), cols);
  }

  [[nodiscard]] std::vector<MatrixEntry> entries_at(const std::vector<Index>& places) const override {
    const CurrentDevice current(ordinal_);
    return fetch_entries(stream_, stored(), {to_device(stream_, places), std::ssize(places)});
  }

  [[nodiscard]] std::vector<MatrixEntry> entries_in(Axis axis,
                                                    const std::vector<Index>& lines) const override {
    const CurrentDevice current(ordinal_);
    if (axis == Axis::rows) return entries_at(places_in_rows(lines));
    std::vector<char> wanted(arrays().cols);
    for (const Index col : lines) wanted[col] = 1;
    const DeviceArray<char> flags = to_device(stream_, wanted);
    return fetch_entries(stream_, stored(),
                         places_in_columns(stream_.get(), stored(), arrays().nonzeros, flags.data()));
  }

  [[nodiscard]] std::unique_ptr<RemoteMatrix> as_sparse() const override {
    require_few_enough(arrays().nonzeros);
    const CurrentDevice current(ordinal_);
    auto sparse = std::make_unique<CallerMatrix>(ordinal_, arrays());
    sparse->edit(index_every_entry);
    return sparse;
  }

  void download(const void* from, Index bytes, void* to) const override {
    download_anywhere(from, bytes, to);
  }

 private:
  [[nodiscard]] StoredEntries stored() const { return StoredEntries::of(arrays()); }

  [[nodiscard]] std::vector<Index> places_in_rows(const std::vector<Index>& rows) const {
    std::vector<Index> places;
    for (const Index row : rows) {
      Range range{row * arrays().cols, (row + 1) * arrays().cols};
      if (!arrays().is_dense) {
        const std::vector<int> ends = to_host(stream_, stored().offsets + row, 2);
        range = {ends[0], ends[1]};
      }
      for (Index at = range.begin; at < range.end; ++at) places.push_back(at);
    }
    return places;
  }

  int ordinal_;
  Stream stream_;
  HeldArrays held_;
};

int device_of(const void* array, const char* name) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, array), "cudaPointerGetAttributes");
  if (attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged)
    return attributes.device;
  throw Error(ErrorKind::invalid_argument,
              std::string("`on_gpu` is set, but the ") + name + " are not in a GPU's memory");
}

}  // namespace

std::unique_ptr<RemoteMatrix> import_matrix(const GivenArrays& given, void* stream) {
  const int ordinal =
      given.is_dense ? device_of(given.values, "values") : device_of(given.offsets, "offsets");
  if (!given.is_dense && given.nonzeros > 0) {
    require_few_enough(given.nonzeros);
    if (device_of(given.indices, "indices") != ordinal || device_of(given.values, "values") != ordinal) {
      throw Error(ErrorKind::invalid_argument, "the offsets, indices and values are not all on one GPU");
    }
  }
  const CurrentDevice current(ordinal);
  check(cudaStreamSynchronize(stream != nullptr ? static_cast<cudaStream_t>(stream) : cudaStreamLegacy),
        "waiting for the caller's stream");
  auto matrix = std::make_unique<CallerMatrix>(ordinal, given);
  bool is_valid = false;
  matrix->edit([&](cudaStream_t own, HeldArrays& held) { is_valid = make_canonical(own, held); });
  return is_valid ? std::move(matrix) : nullptr;
}

void download_anywhere(const void* from, Index bytes, void* to) {
  if (bytes == 0) return;
  const CurrentDevice current(device_of(from, "arrays"));
  Stream().download(static_cast<const char*>(from), bytes, static_cast<char*>(to));
}

}  // namespace rankfold::cuda
