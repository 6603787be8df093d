// Part of simd.cpp: register tiles, from which every kernel is built.

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
constexpr Index kLanes = static_cast<Index>(hn::MaxLanes(D()));

constexpr Index kCacheLine = 64;

constexpr bool kHas32Registers = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64;

/// Up to kVectors vectors of neighbouring columns, which a kernel keeps in registers.
template <class D, int kVectorCount>
struct Strip {
  using Tag = D;
  using Lane = hn::TFromD<D>;
  static constexpr int kVectors = kVectorCount;
  static constexpr Index kStep = kLanes<D>;
  /// How many such strips fit in the registers, with enough independent sums to hide their latency.
  static constexpr int kHeight = kVectors <= (kHas32Registers ? 2 : 1) ? 8 : 4;

  /// Not std::array, which would drop the attributes of the vector type.
  struct Vectors {
    hn::Vec<D> at[kVectors];  // NOLINT(modernize-avoid-c-arrays)
  };

  static HWY_INLINE Vectors zeros() {
    Vectors result;
    for (int v = 0; v < kVectors; ++v) result.at[v] = hn::Zero(D());
    return result;
  }

  template <class Stored>
  static HWY_INLINE Vectors load(const Stored* from) {
    Vectors result;
    for (int v = 0; v < kVectors; ++v) {
      if constexpr (std::is_same_v<Stored, Lane>) {
        result.at[v] = hn::LoadU(D(), from + v * kStep);
      } else {
        result.at[v] = hn::PromoteTo(D(), hn::LoadU(hn::Rebind<Stored, D>(), from + v * kStep));
      }
    }
    return result;
  }

  static HWY_INLINE void store(const Vectors& values, Lane* to) {
    for (int v = 0; v < kVectors; ++v) hn::StoreU(values.at[v], D(), to + v * kStep);
  }

  /// Stores the first `count` elements, of which the last vector holds at least one.
  static HWY_INLINE void store_leading(const Vectors& values, Index count, Lane* to) {
    if (count >= kVectors * kStep) return store(values, to);
    constexpr int kLast = kVectors - 1;
    for (int v = 0; v < kLast; ++v) hn::StoreU(values.at[v], D(), to + v * kStep);
    hn::BlendedStore(values.at[kLast], hn::FirstN(D(), count - kLast * kStep), D(), to + kLast * kStep);
  }

  /// sums += factor · values.
  static HWY_INLINE void add_scaled(Lane factor, const Vectors& values, Vectors& sums) {
    const auto broadcast = hn::Set(D(), factor);
    for (int v = 0; v < kVectors; ++v) sums.at[v] = hn::MulAdd(broadcast, values.at[v], sums.at[v]);
  }

  static HWY_INLINE void add(const Vectors& values, Vectors& sums) {
    for (int v = 0; v < kVectors; ++v) sums.at[v] = hn::Add(values.at[v], sums.at[v]);
  }
};

/// Covers `width` columns by calling visit(strip, first column) with strips of at most kMostVectors vectors.
template <class T, int kMostVectors, class Visit>
HWY_INLINE void for_each_strip(Index width, const Visit& visit) {
  using D = hn::ScalableTag<T>;
  if constexpr (kLanes<D> * sizeof(T) == 64) {
    // A full vector would straddle two cache lines in every other row.
    if (2 * width <= kLanes<D>) return visit(Strip<hn::Half<D>, 1>(), 0);
  }
  for (Index first = 0; first < width; first += kMostVectors * kLanes<D>) {
    const Index vectors = divide_up(width - first, kLanes<D>);
    [&]<int... kFewer>(std::integer_sequence<int, kFewer...> /*counts*/) HWY_ATTR {
      std::ignore = ((vectors == kFewer + 1 && (visit(Strip<D, kFewer + 1>(), first), true)) || ...) ||
                    (visit(Strip<D, kMostVectors>(), first), true);
    }
    (std::make_integer_sequence<int, kMostVectors - 1>());
  }
}

/// Copies the first `to.cols` elements of `rows` rows, and leaves the padding of `to` alone.
template <class T>
HWY_INLINE void copy_panel(const Strided<T> from, const Strided<T> to, Index rows) {
  for_each_strip<T, 4>(to.cols, [&]<class S>(S /*strip*/, Index first) HWY_ATTR {
    for (Index i = 0; i < rows; ++i)
      S::store_leading(S::load(from.row(i) + first), to.cols - first, to.row(i) + first);
  });
}

/// Fetches rows that are about to be needed a few lines at a time, between steps of arithmetic. The
/// processor's own prefetcher runs only while they are being read, so memory and arithmetic would take turns.
class RowFetcher {
 public:
  /// It will be done after `steps` calls.
  template <class T>
  RowFetcher(const Strided<T>& block, Range rows, Index steps)
      : row_(reinterpret_cast<const char*>(block.row(rows.begin))),
        row_bytes_(block.cols * kBytes<T>),
        stride_(block.stride * kBytes<T>),
        rows_left_(std::min(rows.end, block.rows) - rows.begin),
        rows_per_step_(divide_up(rows.size(), steps)) {}

  HWY_INLINE void step() {
    for (Index i = std::min(rows_per_step_, rows_left_); i > 0; --i, --rows_left_, row_ += stride_) {
      for (Index at = 0; at < row_bytes_; at += kCacheLine) __builtin_prefetch(row_ + at, 0, 2);
    }
  }

 private:
  const char* row_;
  Index row_bytes_;
  Index stride_;
  Index rows_left_;
  Index rows_per_step_;
};

/// The matrix-product kernel: tile[i] = Σ over t < steps of scalars[i · item_stride + t · step_stride] times
/// the strip at vectors + t · vector_stride.
template <class S, int kHeight, class T>
HWY_INLINE std::array<typename S::Vectors, kHeight> multiply_tile(const T* scalars, Index item_stride,
                                                                  Index step_stride, const T* vectors,
                                                                  Index vector_stride, Index steps) {
  std::array<typename S::Vectors, kHeight> tile;
#pragma GCC unroll 8
  for (int i = 0; i < kHeight; ++i) tile[i] = S::zeros();
  for (Index t = 0; t < steps; ++t) {
    const typename S::Vectors loaded = S::load(vectors + t * vector_stride);
#pragma GCC unroll 8
    for (int i = 0; i < kHeight; ++i)
      S::add_scaled(scalars[i * item_stride + t * step_stride], loaded, tile[i]);
  }
  return tile;
}
