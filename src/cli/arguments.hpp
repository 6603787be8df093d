#pragma once

#include <rankfold/rankfold.h>

#include <cstdint>
#include <optional>
#include <string>

namespace rankfold::cli {

enum class Command { svd, nmf, vectorize, verify, doctor };

/// An empty string or optional was not given, and the library's default applies.
struct Arguments {
  Command command = Command::doctor;
  std::string input;
  std::string output;
  bool json = false;
  bool quiet = false;
  int threads = 0;

  std::string format;
  std::string encoding;
  std::string text_field;
  std::string id_field;
  std::string stop_words;
  rankfold_weighting weighting = RANKFOLD_TFIDF;

  std::string device;
  std::int64_t k = 0;
  rankfold_precision precision = RANKFOLD_PRECISION_AUTO;
  std::optional<double> tolerance;
  std::optional<std::int64_t> max_iterations;
  std::uint64_t seed = 0;
  std::int64_t top = 10;

  rankfold_svd_solver solver = RANKFOLD_SVD_AUTO;
  std::optional<std::int64_t> block_width;
  std::optional<std::int64_t> oversamples;
  std::optional<std::int64_t> power_iterations;
};

/// Nothing if it printed the help or the version. Throws a Failure for bad usage.
std::optional<Arguments> parse_arguments(int argc, const char* const* argv);

}  // namespace rankfold::cli
