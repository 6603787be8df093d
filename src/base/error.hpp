#pragma once

#include <stdexcept>
#include <string>

namespace rankfold {

/// The C interface has one status for each of these.
enum class ErrorKind {
  invalid_argument,
  invalid_input,
  io,
  out_of_memory,
  device_unavailable,
  device_failure,
  cancelled,
  internal,
};

/// Visible across shared objects, because the CUDA module throws it and the library catches it.
class __attribute__((visibility("default"))) Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace rankfold
