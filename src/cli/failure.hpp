#pragma once

#include <rankfold/rankfold.hpp>

namespace rankfold::cli {

// Exit statuses.
inline constexpr int kSuccess = 0;
inline constexpr int kOtherFailure = 1;
inline constexpr int kBadUsage = 2;
inline constexpr int kNotAccurate = 3;

inline Error bad_usage(const std::string& message) { return {RANKFOLD_INVALID_ARGUMENT, message}; }

inline int exit_status_of(const Error& error) {
  const rankfold_status status = error.status();
  const bool users_to_mend = status == RANKFOLD_INVALID_ARGUMENT || status == RANKFOLD_INVALID_INPUT ||
                             status == RANKFOLD_DEVICE_UNAVAILABLE;
  return users_to_mend ? kBadUsage : kOtherFailure;
}

}  // namespace rankfold::cli
