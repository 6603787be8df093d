#include "cli/job.hpp"

#include <fmt/core.h>

namespace rankfold::cli {
namespace {

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

Owner<rankfold_context> make_context(const Arguments& arguments) {
  rankfold_context_options options = defaults(rankfold_context_options_init);
  options.device = or_null(arguments.device);
  options.threads = arguments.threads;
  options.on_progress = [](void* /*user*/, const char* /*phase*/, int64_t /*done*/, int64_t /*total*/) {
    return interrupted() ? 1 : 0;
  };
  if (!arguments.quiet) {
    options.on_progress = [](void* /*user*/, const char* phase, int64_t done, int64_t total) {
      show_progress(phase, done, total);
      return interrupted() ? 1 : 0;
    };
    options.on_warning = [](void* /*user*/, const char* message) {
      print_message(fmt::format("warning: {}", message));
    };
  }
  return make(rankfold_context_free, rankfold_context_create, &options);
}

}  // namespace

Job::Job(const Arguments& arguments) : arguments_(arguments), context_(make_context(arguments)) {}

bool Job::input_is_matrix() const {
  return rankfold_names_matrix(arguments_.input.c_str(), or_null(arguments_.format)) != 0;
}

rankfold_read_options Job::read_options() const {
  return {sizeof(rankfold_read_options),  or_null(arguments_.format),   or_null(arguments_.encoding),
          or_null(arguments_.text_field), or_null(arguments_.id_field), or_null(arguments_.vocabulary),
          arguments_.transpose ? 1 : 0};
}

Owner<rankfold_corpus> Job::read_corpus() {
  const rankfold_read_options options = read_options();
  return timed("read", [&] {
    return make(rankfold_corpus_free, rankfold_corpus_read, context(), arguments_.input.c_str(), &options);
  });
}

Owner<rankfold_matrix> Job::read_matrix() {
  const rankfold_read_options options = read_options();
  return timed("read", [&] {
    return make(rankfold_matrix_free, rankfold_matrix_read, context(), arguments_.input.c_str(), &options);
  });
}

Owner<rankfold_matrix> Job::training_matrix() {
  Owner<rankfold_matrix> matrix(nullptr, rankfold_matrix_free);
  if (input_is_matrix()) {
    matrix = read_matrix();
    if (const auto weighting = arguments_.weighting) {
      matrix = timed("vectorize", [&] {
        return make(rankfold_matrix_free, rankfold_matrix_weigh, context(), matrix.get(), *weighting);
      });
    }
  } else {
    const auto corpus = read_corpus();
    const rankfold_text_options text{sizeof text, arguments_.weighting.value_or(RANKFOLD_TFIDF),
                                     or_null(arguments_.stop_words)};
    matrix = timed("vectorize", [&] {
      return make(rankfold_matrix_free, rankfold_vectorize, context(), corpus.get(), &text);
    });
  }
  const rankfold_arrays arrays = arrays_of(matrix.get());
  result_ = {{"documents", arrays.rows}, {"terms", arrays.cols}, {"nonzeros", arrays.nonzeros}};
  return matrix;
}

Owner<rankfold_matrix> Job::optional_matrix(const std::string& path) const {
  if (path.empty()) return {nullptr, rankfold_matrix_free};
  return make(rankfold_matrix_free, rankfold_matrix_read, context(), path.c_str(), nullptr);
}

Outcome Job::finish(int exit_status) {
  seconds_["total"] = std::chrono::duration<double>(Clock::now() - start_).count();
  result_["seconds"] = seconds_;
  return {std::move(result_), exit_status};
}

}  // namespace rankfold::cli
