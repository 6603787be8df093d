#include "cli/job.hpp"

#include <fmt/core.h>

namespace rankfold::cli {
namespace {

ContextOptions context_options(const Arguments& arguments) {
  ContextOptions options;
  options.device = or_null(arguments.device);
  options.threads = arguments.threads;
  options.memory = arguments.memory;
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
  return options;
}

}  // namespace

Job::Job(const Arguments& arguments) : arguments_(arguments), context_(context_options(arguments)) {
  save_page({});
}

void Job::save_page(const Page& page) const {
  if (arguments_.page.empty()) return;
  const DeferredInterrupts deferred;
  page.save(context_, arguments_.page);
}

bool Job::input_is_matrix() const {
  return rankfold_names_matrix(arguments_.input.c_str(), or_null(arguments_.format)) != 0;
}

ReadOptions Job::read_options() const {
  ReadOptions options;
  options.format = or_null(arguments_.format);
  options.encoding = or_null(arguments_.encoding);
  options.text_field = or_null(arguments_.text_field);
  options.id_field = or_null(arguments_.id_field);
  options.group_field = or_null(arguments_.group_field);
  options.vocabulary = input_is_matrix() ? or_null(arguments_.vocabulary) : nullptr;
  options.transpose = arguments_.transpose ? 1 : 0;
  return options;
}

Corpus Job::read_corpus() {
  return timed("read", [&] { return context_.read_corpus(arguments_.input, read_options()); });
}

Matrix Job::read_matrix() {
  return timed("read", [&] { return context_.read_matrix(arguments_.input, read_options()); });
}

Matrix Job::training_matrix() {
  Matrix matrix;
  if (input_is_matrix()) {
    matrix = read_matrix();
    if (arguments_.limits) matrix = context_.limit_terms(matrix, *arguments_.limits);
    if (const auto weighting = arguments_.weighting)
      matrix = timed("vectorize", [&] { return context_.weigh(matrix, *weighting); });
  } else {
    Corpus corpus = read_corpus();
    TextOptions options;
    options.weighting = arguments_.weighting.value_or(options.weighting);
    options.stop_words = or_null(arguments_.stop_words);
    std::tie(options.shortest_ngram, options.longest_ngram) = arguments_.ngrams.value_or(std::pair(1, 1));
    options.strip_accents = arguments_.strip_accents ? 1 : 0;
    options.stem = or_null(arguments_.stem);
    options.vocabulary = or_null(arguments_.vocabulary);
    options.limits = arguments_.limits ? &*arguments_.limits : nullptr;
    matrix = timed("vectorize", [&] { return context_.vectorize(corpus, options); });
    if (!arguments_.page.empty()) corpus_ = std::move(corpus);
  }
  const rankfold_arrays arrays = matrix.arrays();
  result_ = {{"documents", arrays.rows}, {"terms", arrays.cols}, {"nonzeros", arrays.nonzeros}};
  return matrix;
}

Matrix Job::optional_matrix(const std::string& path) const {
  return path.empty() ? Matrix() : context_.read_matrix(path);
}

Outcome Job::finish(int exit_status) {
  seconds_["total"] = std::chrono::duration<double>(Clock::now() - start_).count();
  result_["seconds"] = seconds_;
  return {std::move(result_), exit_status};
}

}  // namespace rankfold::cli
