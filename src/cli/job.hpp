#pragma once

#include <chrono>

#include "cli/commands.hpp"
#include "cli/failure.hpp"
#include "cli/terminal.hpp"

namespace rankfold::cli {

inline const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

/// The steps that the commands share, and their times.
class Job {
 public:
  explicit Job(const Arguments& arguments);

  [[nodiscard]] const Context& context() const { return context_; }
  Json& result() { return result_; }

  template <class Step>
  auto timed(const char* name, const Step& step) {
    const Clock::time_point start = Clock::now();
    auto value = step();
    seconds_[name] = std::chrono::duration<double>(Clock::now() - start).count();
    return value;
  }

  [[nodiscard]] bool input_is_matrix() const;
  Corpus read_corpus();
  Matrix read_matrix();

  /// Writes the text as shards, and adds their size to the result.
  void vectorize_to_shards();

  /// From here on this process works alone. It reads the whole text again if a report will quote it.
  void leave_group();

  /// The input as a weighted matrix, whose size it adds to the result.
  Matrix training_matrix();

  /// The text behind that matrix, if a report will quote it.
  [[nodiscard]] const Corpus& kept_corpus() const { return corpus_; }

  /// None for an empty path.
  [[nodiscard]] Model optional_model(const std::string& path) const;
  [[nodiscard]] Matrix optional_matrix(const std::string& path) const;

  /// With no handle it only checks the path, so that a typing mistake does not cost the work.
  template <class Handle>
  void save(rankfold_status (*write)(rankfold_context*, const Handle*, const char*),
            const Handle* handle = nullptr) {
    if (arguments_.output.empty()) return;
    const DeferredInterrupts deferred;
    check(write(context_.get(), handle, arguments_.output.c_str()));
  }

  /// The constructor has checked the path.
  void save_page(const Page& page) const;

  Outcome finish(int exit_status);

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] ReadOptions read_options() const;
  [[nodiscard]] TextOptions text_options() const;
  void note_shape(const rankfold_shape& shape);
  Matrix vectorized();

  const Arguments& arguments_;
  Clock::time_point start_ = Clock::now();
  Context context_;
  Corpus corpus_;
  Json result_;
  Json seconds_;
};

}  // namespace rankfold::cli
