// Corpora, and the matrices made from them or from the caller's arrays.
#include <fmt/format.h>

#include "base/parallel.hpp"
#include "capi/boundary.hpp"
#include "io/corpus_reader.hpp"
#include "io/decode.hpp"
#include "io/save.hpp"
#include "text/vectorize.hpp"

namespace rankfold::capi {
namespace {

constexpr rankfold_read_options kReadDefaults{.size = sizeof kReadDefaults};
constexpr rankfold_text_options kTextDefaults{sizeof kTextDefaults, RANKFOLD_TFIDF, "english"};

std::string or_empty(const char* text) { return text != nullptr ? text : ""; }

std::string stop_word_list(const std::string& choice, const Monitor& monitor) {
  if (choice == "english") return std::string(english_stop_words());
  if (choice == "none") return {};
  if (std::error_code ignored; !std::filesystem::exists(choice, ignored)) {
    throw Error(
        ErrorKind::invalid_argument,
        fmt::format("--stop-words must be english, none or a file, and there is no file \"{}\"", choice));
  }
  const FileBytes list = read_bytes(choice, monitor);
  require_utf8_text(list.view(), choice, "save the stop words as UTF-8");
  return std::string(without_byte_order_mark(list.view()));
}

template <class T>
CsrView<T> view_of(const rankfold_csr& csr) {
  return {csr.rows, csr.cols, csr.offsets, csr.columns, static_cast<const T*>(csr.values)};
}

}  // namespace

}  // namespace rankfold::capi

using namespace rankfold;
using namespace rankfold::capi;

void rankfold_read_options_init(rankfold_read_options* options, size_t size) {
  write_struct(kReadDefaults, options, size);
}

rankfold_status rankfold_corpus_read(rankfold_context* context, const char* path,
                                     const rankfold_read_options* options, rankfold_corpus** corpus) {
  return guard(context, [&](const Monitor& monitor) {
    rankfold_corpus*& result = output(corpus, "corpus");
    const rankfold_read_options given = read_struct(options, kReadDefaults);
    const ReadOptions reading{or_empty(given.format), or_empty(given.encoding), or_empty(given.text_field),
                              or_empty(given.id_field)};
    result = new rankfold_corpus{read_corpus(require(path, "path"), reading, monitor)};
  });
}

rankfold_status rankfold_corpus_from_texts(rankfold_context* context, const char* const* texts,
                                           const size_t* lengths, int64_t count, rankfold_corpus** corpus) {
  return guard(context, [&](const Monitor& /*monitor*/) {
    rankfold_corpus*& result = output(corpus, "corpus");
    require(texts, "texts");
    Corpus borrowed{
        "the corpus", std::vector<std::string_view>(at_least(count, 1, "the number of texts")), {}, {}};
    parallel_ranges(count, 256, [&](Range share) {
      for (Index i = share.begin; i < share.end; ++i) {
        require(texts[i], "an element of texts");
        borrowed.texts[i] = {texts[i], lengths != nullptr ? lengths[i] : std::strlen(texts[i])};
        if (!is_utf8(borrowed.texts[i])) {
          throw Error(ErrorKind::invalid_input, fmt::format("texts[{}] is not valid UTF-8", i));
        }
      }
    });
    for (Index i = 1; i <= count; ++i) borrowed.ids.push_back(fmt::format_int(i).c_str());
    result = new rankfold_corpus{std::move(borrowed)};
  });
}

void rankfold_corpus_free(rankfold_corpus* corpus) { delete corpus; }

void rankfold_text_options_init(rankfold_text_options* options, size_t size) {
  write_struct(kTextDefaults, options, size);
}

rankfold_status rankfold_vectorize(rankfold_context* context, const rankfold_corpus* corpus,
                                   const rankfold_text_options* options, rankfold_matrix** matrix) {
  return guard(context, [&](const Monitor& monitor) {
    rankfold_matrix*& result = output(matrix, "matrix");
    const rankfold_text_options given = read_struct(options, kTextDefaults);
    const std::string stop_words =
        stop_word_list(given.stop_words != nullptr ? given.stop_words : kTextDefaults.stop_words, monitor);
    const auto weighting = static_cast<Weighting>(enumerator(given.weighting, RANKFOLD_COUNT, "weighting"));
    result = new rankfold_matrix{vectorize(*require(corpus, "corpus"), {weighting, stop_words}, monitor)};
  });
}

rankfold_status rankfold_matrix_from_csr(rankfold_context* context, const rankfold_csr* csr,
                                         rankfold_matrix** matrix) {
  return guard(context, [&](const Monitor& /*monitor*/) {
    rankfold_matrix*& result = output(matrix, "matrix");
    const rankfold_csr given = read_struct(require(csr, "csr"), {});
    if (enumerator(given.precision, RANKFOLD_FLOAT64, "precision") == RANKFOLD_PRECISION_AUTO) {
      throw Error(ErrorKind::invalid_argument,
                  "`precision` must say whether the values are float32 or float64");
    }
    const Index last_offset =
        require(given.offsets, "offsets")[at_least(given.rows, 1, "the number of rows")];
    if (last_offset != given.nonzeros) {
      throw Error(
          ErrorKind::invalid_input,
          fmt::format("the last row offset is {}, but there are {} nonzeros", last_offset, given.nonzeros));
    }
    if (given.nonzeros > 0) {
      require(given.columns, "columns");
      require(given.values, "values");
    }
    const AnyCsrView view =
        given.precision == RANKFOLD_FLOAT32 ? AnyCsrView(view_of<float>(given)) : view_of<double>(given);
    result = new rankfold_matrix{{SparseMatrix(view), nullptr}};
  });
}

rankfold_status rankfold_matrix_csr(const rankfold_matrix* matrix, rankfold_csr* csr) {
  return guard([&] {
    std::visit(
        [&]<class T>(const CsrView<T>& view) {
          fill_struct<rankfold_csr>(
              {0, view.rows, view.cols, view.nonzeros(), view.offsets, view.columns, view.values,
               std::is_same_v<T, float> ? RANKFOLD_FLOAT32 : RANKFOLD_FLOAT64},
              csr, "csr");
        },
        require(matrix, "matrix")->matrix.view());
  });
}

const char* rankfold_matrix_term(const rankfold_matrix* matrix, int64_t column) {
  return matrix != nullptr ? term_of(matrix->labels.get(), column) : nullptr;
}

rankfold_status rankfold_matrix_save(rankfold_context* context, const rankfold_matrix* matrix,
                                     const char* path) {
  return guard(context, [&](const Monitor& monitor) {
    require(path, "path");
    matrix != nullptr ? save_matrix(*matrix, path, monitor) : check_matrix_path(path);
  });
}

void rankfold_matrix_free(rankfold_matrix* matrix) { delete matrix; }
