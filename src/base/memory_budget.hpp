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

/// All that this process may hold, and how much of that it does not hold yet.
Index memory_budget();
Index memory_room();

/// How much to handle at a time of something that is not resident. It is a power of two, so that a job is
/// cut alike, and rounds alike, from one run to the next.
Index piece_bytes();

/// Whether a result of this size should go in a file.
bool is_large_for_memory(Index bytes);

/// The most that the process has held since it began or forgot.
Index peak_memory();
void forget_peak_memory();

/// Hands the allocator's free pages back. glibc seldom reuses an aligned block that was freed between two
/// small ones, so a loop that makes and frees panels would otherwise come to hold them all.
void release_free_memory();

/// Throws unless this process can take `bytes` more. The message says that `purpose` needs them. Without a
/// MemoryLimit, small amounts are granted unchecked, because a check costs more than using them.
void require_memory(double bytes, std::string_view purpose);

}  // namespace rankfold
