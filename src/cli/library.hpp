// The C interface with exceptions and owners.
#pragma once

#include <rankfold/rankfold.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace rankfold::cli {

// Exit statuses.
inline constexpr int kSuccess = 0;
inline constexpr int kOtherFailure = 1;
inline constexpr int kBadUsage = 2;
inline constexpr int kNotAccurate = 3;

class Failure : public std::runtime_error {
 public:
  Failure(int exit_status, const std::string& message)
      : std::runtime_error(message), exit_status_(exit_status) {}

  [[nodiscard]] int exit_status() const { return exit_status_; }

 private:
  int exit_status_;
};

inline void check(rankfold_status status) {
  if (status == RANKFOLD_OK) return;
  const bool bad_usage = status == RANKFOLD_INVALID_ARGUMENT || status == RANKFOLD_INVALID_INPUT ||
                         status == RANKFOLD_DEVICE_UNAVAILABLE;
  throw Failure(bad_usage ? kBadUsage : kOtherFailure, rankfold_last_error());
}

template <class Handle>
using Owner = std::unique_ptr<Handle, void (*)(Handle*)>;

/// Calls create(arguments..., &handle) and owns the result.
template <class Handle, class Create, class... Arguments>
Owner<Handle> make(void (*release)(Handle*), Create create, Arguments... arguments) {
  Handle* handle = nullptr;
  check(create(arguments..., &handle));
  return {handle, release};
}

template <class Options>
Options defaults(void (*init)(Options*, size_t)) {
  Options options{};
  init(&options, sizeof options);
  return options;
}

}  // namespace rankfold::cli
