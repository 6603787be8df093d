#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <thread>

#include "base/error.hpp"
#include "base/sizes.hpp"

namespace rankfold {

/// Carries progress and warnings to the caller, and the caller's wish to stop back.
class Monitor {
 public:
  /// Returns false to cancel. `total` is zero when it is not known.
  using OnProgress = std::function<bool(const char* phase, Index done, Index total)>;
  using OnWarning = std::function<void(const std::string& message)>;

  Monitor() = default;
  Monitor(OnProgress on_progress, OnWarning on_warning)
      : on_progress_(std::move(on_progress)), on_warning_(std::move(on_warning)) {}

  /// Throws once the caller has cancelled. Any thread may call it; the caller hears only from its own.
  void progress(const char* phase, Index done, Index total) const {
    if (on_progress_ && std::this_thread::get_id() == owner_ && !on_progress_(phase, done, total))
      cancelled_ = true;
    if (cancelled_) throw Error(ErrorKind::cancelled, "cancelled");
  }

  [[nodiscard]] Monitor without_warnings() const { return {on_progress_, nullptr}; }

  void warn(const std::string& message) const {
    if (on_warning_) on_warning_(message);
  }

 private:
  OnProgress on_progress_;
  OnWarning on_warning_;
  std::thread::id owner_ = std::this_thread::get_id();
  mutable std::atomic<bool> cancelled_ = false;
};

}  // namespace rankfold
