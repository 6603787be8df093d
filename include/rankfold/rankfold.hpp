// rankfold for C++20: owners, spans and exceptions over rankfold.h, which describes each call and option.
#pragma once

#include <rankfold/rankfold.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace rankfold {
inline namespace api {

class Error : public std::runtime_error {
 public:
  Error(rankfold_status status, const std::string& message) : std::runtime_error(message), status_(status) {}

  [[nodiscard]] rankfold_status status() const { return status_; }

 private:
  rankfold_status status_;
};

inline void check(rankfold_status status) {
  if (status != RANKFOLD_OK) throw Error(status, rankfold_last_error());
}

/// A C options struct that starts with its defaults.
template <class Struct, void (*kInit)(Struct*, std::size_t)>
struct Options : Struct {
  Options() : Struct{} { kInit(this, sizeof(Struct)); }
};

using ContextOptions = Options<rankfold_context_options, rankfold_context_options_init>;
using ReadOptions = Options<rankfold_read_options, rankfold_read_options_init>;
using TextOptions = Options<rankfold_text_options, rankfold_text_options_init>;
using TermLimits = Options<rankfold_term_limits, rankfold_term_limits_init>;
using SvdOptions = Options<rankfold_svd_options, rankfold_svd_options_init>;
using NmfOptions = Options<rankfold_nmf_options, rankfold_nmf_options_init>;

/// Owns a C handle, or none.
template <class Handle, void (*kFree)(Handle*)>
class Owner {
 public:
  Owner() = default;

  /// Calls create(arguments..., &handle).
  template <class... Parameters, class... Arguments>
  explicit Owner(rankfold_status (*create)(Parameters...), Arguments... arguments) {
    Handle* handle = nullptr;
    check(create(arguments..., &handle));
    handle_.reset(handle);
  }

  [[nodiscard]] Handle* get() const { return handle_.get(); }

 private:
  struct Free {
    void operator()(Handle* handle) const { kFree(handle); }
  };

  std::unique_ptr<Handle, Free> handle_;
};

template <class T>
requires std::is_same_v<T, float> || std::is_same_v<T, double>
inline constexpr rankfold_precision kPrecision =
    std::is_same_v<T, float> ? RANKFOLD_FLOAT32 : RANKFOLD_FLOAT64;

template <class T>
std::span<const T> typed_span(const void* values, std::int64_t count, rankfold_precision precision) {
  if (precision != kPrecision<T>)
    throw Error(RANKFOLD_INVALID_ARGUMENT, "the values are in the other precision");
  return {static_cast<const T*>(values), static_cast<std::size_t>(values != nullptr ? count : 0)};
}

using Corpus = Owner<rankfold_corpus, rankfold_corpus_free>;

class Matrix : public Owner<rankfold_matrix, rankfold_matrix_free> {
 public:
  using Owner::Owner;

  [[nodiscard]] rankfold_arrays arrays() const {
    rankfold_arrays result{};
    result.size = sizeof result;
    check(rankfold_matrix_get_arrays(get(), &result));
    return result;
  }

  [[nodiscard]] rankfold_shape shape() const {
    rankfold_shape result{};
    result.size = sizeof result;
    check(rankfold_matrix_get_shape(get(), &result));
    return result;
  }

  /// Of a transform that ran on the GPU that held its input.
  [[nodiscard]] rankfold_gpu_array gpu_array() const {
    rankfold_gpu_array result{};
    result.size = sizeof result;
    check(rankfold_weights_get_gpu_array(get(), &result));
    return result;
  }

  /// The same matrix, on which many fits share one upload.
  [[nodiscard]] Matrix prepared() const { return Matrix(rankfold_matrix_prepare, get()); }

  /// The stored entries. Those of text and of a transform are double.
  template <class T = double>
  [[nodiscard]] std::span<const T> values() const {
    const rankfold_arrays all = arrays();
    return typed_span<T>(all.values, all.nonzeros, all.precision);
  }
};

class Model : public Owner<rankfold_model, rankfold_model_free> {
 public:
  using Owner::Owner;

  [[nodiscard]] rankfold_model_info info() const {
    rankfold_model_info result{};
    result.size = sizeof result;
    check(rankfold_model_get_info(get(), &result));
    return result;
  }

  /// Of a fit that ran on the GPU that held its matrix.
  [[nodiscard]] rankfold_gpu_array gpu_array(rankfold_factor factor) const {
    rankfold_gpu_array result{};
    result.size = sizeof result;
    check(rankfold_model_get_gpu_array(get(), factor, &result));
    return result;
  }

  /// The column's number, if it has no name.
  [[nodiscard]] std::string term(std::int64_t column) const {
    const char* name = rankfold_model_term(get(), column);
    return name != nullptr ? name : std::to_string(column);
  }

  /// Empty for NMF.
  [[nodiscard]] std::span<const double> singular_values() const {
    return typed_span<double>(info().singular_values, info().k, RANKFOLD_FLOAT64);
  }

  /// Row-major. T must match info().precision, which the options can fix.
  template <class T>
  [[nodiscard]] std::span<const T> term_topics() const {
    return typed_span<T>(info().term_topics, info().terms * info().k, info().precision);
  }

  template <class T>
  [[nodiscard]] std::span<const T> document_topics() const {
    return typed_span<T>(info().document_topics, info().documents * info().k, info().precision);
  }
};

struct Term {
  std::int64_t column;
  /// The column's number, if it has no name.
  std::string text;
  double weight;
};

class Context : public Owner<rankfold_context, rankfold_context_free> {
 public:
  using Path = std::filesystem::path;

  explicit Context(const ContextOptions& options = {}) : Owner(rankfold_context_create, &options) {}

  [[nodiscard]] Corpus read_corpus(const Path& path, const ReadOptions& options = {}) const {
    return Corpus(rankfold_corpus_read, get(), path.c_str(), &options);
  }

  [[nodiscard]] Matrix read_matrix(const Path& path, const ReadOptions& options = {}) const {
    return Matrix(rankfold_matrix_read, get(), path.c_str(), &options);
  }

  [[nodiscard]] Model load(const Path& path) const { return Model(rankfold_model_load, get(), path.c_str()); }

  /// Borrows the strings, which must outlive the corpus.
  template <std::ranges::borrowed_range Strings>
  [[nodiscard]] Corpus corpus(Strings&& texts) const {
    std::vector<const char*> starts;
    std::vector<std::size_t> lengths;
    for (const std::string_view text : texts) {
      starts.push_back(text.empty() ? "" : text.data());
      lengths.push_back(text.size());
    }
    return Corpus(rankfold_corpus_from_texts, get(), starts.data(), lengths.data(), std::ssize(starts));
  }

  /// Borrows the arrays, which may be on a GPU and must outlive the matrix.
  [[nodiscard]] Matrix matrix(rankfold_arrays arrays) const {
    arrays.size = sizeof arrays;
    return Matrix(rankfold_matrix_from_arrays, get(), &arrays);
  }

  /// The same from spans in host memory. `layout` is RANKFOLD_CSR or RANKFOLD_CSC.
  template <class Offset, class Position, class T>
  [[nodiscard]] Matrix sparse(std::int64_t rows, std::int64_t cols, std::span<Offset> offsets,
                              std::span<Position> indices, std::span<T> values,
                              rankfold_layout layout = RANKFOLD_CSR) const {
    static_assert(std::is_integral_v<Offset> && std::is_integral_v<Position>);
    if (std::ssize(offsets) != (layout == RANKFOLD_CSC ? cols : rows) + 1 ||
        indices.size() != values.size()) {
      throw Error(RANKFOLD_INVALID_ARGUMENT, "the lengths of the arrays do not fit the shape");
    }
    return matrix({0, layout, rows, cols, std::ssize(values), offsets.data(), indices.data(), values.data(),
                   8 * sizeof(Offset), 8 * sizeof(Position), kPrecision<std::remove_const_t<T>>, 0, nullptr});
  }

  /// The same for RANKFOLD_ROW_MAJOR or RANKFOLD_COLUMN_MAJOR.
  template <class T>
  [[nodiscard]] Matrix dense(std::int64_t rows, std::int64_t cols, std::span<T> values,
                             rankfold_layout layout = RANKFOLD_ROW_MAJOR) const {
    return matrix({0, layout, rows, cols, std::ssize(values), nullptr, nullptr, values.data(), 0, 0,
                   kPrecision<std::remove_const_t<T>>, 0, nullptr});
  }

  [[nodiscard]] Matrix generate(rankfold_shape shape) const {
    shape.size = sizeof shape;
    return Matrix(rankfold_generate, get(), &shape);
  }

  [[nodiscard]] Matrix vectorize(const Corpus& corpus, const TextOptions& options = {}) const {
    return Matrix(rankfold_vectorize, get(), corpus.get(), &options);
  }

  rankfold_shape vectorize_to_shards(const Path& input, const Path& folder, const ReadOptions& reading = {},
                                     const TextOptions& text = {}) const {
    rankfold_shape shape{};
    shape.size = sizeof shape;
    check(rankfold_vectorize_to_shards(get(), input.c_str(), &reading, &text, folder.c_str(), &shape));
    return shape;
  }

  [[nodiscard]] Matrix join(const Matrix& own) const {
    return Matrix(rankfold_matrix_join, get(), own.get());
  }

  [[nodiscard]] Model gather(const Model& model, const Matrix& matrix = {}) const {
    return Model(rankfold_model_gather, get(), model.get(), matrix.get());
  }

  [[nodiscard]] Matrix limit_terms(const Matrix& counts, const TermLimits& limits) const {
    return Matrix(rankfold_matrix_limit_terms, get(), counts.get(), &limits);
  }

  [[nodiscard]] Matrix weigh(const Matrix& counts, rankfold_weighting weighting) const {
    return Matrix(rankfold_matrix_weigh, get(), counts.get(), weighting);
  }

  /// `k` takes the place of options.k.
  [[nodiscard]] Model svd(const Matrix& matrix, std::int64_t k, SvdOptions options = {}) const {
    options.k = k;
    return Model(rankfold_svd, get(), matrix.get(), &options);
  }

  [[nodiscard]] Model nmf(const Matrix& matrix, std::int64_t k, NmfOptions options = {}) const {
    options.k = k;
    return Model(rankfold_nmf, get(), matrix.get(), &options);
  }

  /// It takes k and the loss from the model.
  [[nodiscard]] Model update(const Model& model, const Matrix& batch, bool is_weighted = false,
                             NmfOptions options = {}) const {
    options.k = model.info().k;
    options.loss = model.info().loss_function;
    return Model(rankfold_nmf_update, get(), model.get(), batch.get(), is_weighted ? 1 : 0, &options);
  }

  /// For each topic, its strongest terms of that sign.
  [[nodiscard]] std::vector<std::vector<Term>> top_terms(const Model& model, std::int64_t count = 10,
                                                         rankfold_pole pole = RANKFOLD_POSITIVE) const {
    const rankfold_model_info info = model.info();
    count = count < info.terms ? count : info.terms;
    std::vector<std::int64_t> columns(count > 0 ? info.k * count : 1);
    std::vector<double> weights(columns.size());
    check(rankfold_model_top_terms(get(), model.get(), pole, count, columns.data(), weights.data()));
    std::vector<std::vector<Term>> topics(info.k);
    for (std::size_t at = 0; at < columns.size(); ++at) {
      if (columns[at] >= 0) topics[at / count].push_back({columns[at], model.term(columns[at]), weights[at]});
    }
    return topics;
  }

  [[nodiscard]] Matrix transform(const Model& model, const Corpus& corpus) const {
    return Matrix(rankfold_transform_corpus, get(), model.get(), corpus.get());
  }

  [[nodiscard]] Matrix transform(const Model& model, const Matrix& matrix, bool is_weighted = false) const {
    return Matrix(rankfold_transform_matrix, get(), model.get(), matrix.get(), is_weighted ? 1 : 0);
  }

  void save(const Model& model, const Path& path) const {
    check(rankfold_model_save(get(), model.get(), path.c_str()));
  }
  void save(const Matrix& matrix, const Path& path) const {
    check(rankfold_matrix_save(get(), matrix.get(), path.c_str()));
  }
  void save_weights(const Matrix& weights, const Path& path) const {
    check(rankfold_weights_save(get(), weights.get(), path.c_str()));
  }
};

}  // namespace api
}  // namespace rankfold

#include "topics.hpp"
