// Linux grants any request for memory and kills the process later, so large steps ask here first.
#pragma once

#include <filesystem>
#include <string_view>

#include "base/sizes.hpp"

namespace rankfold {

/// Caps what the process may hold, as seen by checks on the calling thread, until the end of the scope.
class MemoryLimit {
 public:
  /// Zero sets no cap.
  explicit MemoryLimit(Index bytes);
  ~MemoryLimit();
  MemoryLimit(const MemoryLimit&) = delete;
  MemoryLimit& operator=(const MemoryLimit&) = delete;

 private:
  Index previous_;
};

/// What the machine, and every cgroup of this process, can still give. /proc and /sys are under `root`.
Index spare_memory(const std::filesystem::path& root = "/");

/// The most that the process has held since it began or forgot.
Index peak_memory();
void forget_peak_memory();

/// Throws unless this process can take `bytes` more. The message says that `purpose` needs them. Without a
/// MemoryLimit, small amounts are granted unchecked, because a check costs more than using them.
void require_memory(double bytes, std::string_view purpose);

}  // namespace rankfold
