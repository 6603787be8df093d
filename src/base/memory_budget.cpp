#include "base/memory_budget.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <optional>
#include <utility>

namespace rankfold {
namespace {

namespace fs = std::filesystem;

constexpr Index kUnlimited = std::numeric_limits<Index>::max() / 4;
constexpr double kLeastChecked = 64 << 20;
constexpr double kLeastCheckedUnderLimit = 1 << 20;

thread_local Index limit = 0;

/// The number after the word `key` in a file, or with no key the file's first word.
std::optional<Index> read_number(const fs::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  Index number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

struct CgroupFiles {
  const char* mount;
  const char* limit;
  const char* usage;
  /// In memory.stat: the page cache, which the kernel drops before it kills.
  std::array<const char*, 2> cache;
};

constexpr CgroupFiles kVersion2{
    "sys/fs/cgroup", "memory.max", "memory.current", {"active_file", "inactive_file"}};
constexpr CgroupFiles kVersion1{"sys/fs/cgroup/memory",
                                "memory.limit_in_bytes",
                                "memory.usage_in_bytes",
                                {"total_active_file", "total_inactive_file"}};

Index spare_in_cgroup(const fs::path& root, const CgroupFiles& files, fs::path group) {
  Index spare = kUnlimited;
  for (;; group = group.parent_path()) {
    const fs::path folder = root / files.mount / group;
    if (const Index most = read_number(folder / files.limit).value_or(kUnlimited); most < kUnlimited) {
      Index used = read_number(folder / files.usage).value_or(0);
      for (const char* key : files.cache) used -= read_number(folder / "memory.stat", key).value_or(0);
      spare = std::min(spare, most - used);
    }
    if (group.empty()) return spare;
  }
}

Index status_bytes(std::string_view key) { return 1024 * read_number("/proc/self/status", key).value_or(0); }

std::string describe(double bytes) {
  return describe_bytes(static_cast<Index>(std::clamp(bytes, 0.0, static_cast<double>(kUnlimited))));
}

}  // namespace

MemoryLimit::MemoryLimit(Index bytes) : previous_(std::exchange(limit, bytes)) {}

MemoryLimit::~MemoryLimit() { limit = previous_; }

Index spare_memory(const fs::path& root) {
  const std::optional<Index> available = read_number(root / "proc/meminfo", "MemAvailable:");
  Index spare = available ? 1024 * (*available + read_number(root / "proc/meminfo", "SwapFree:").value_or(0))
                          : kUnlimited;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_version_2 = line.starts_with("0::");
    if (!is_version_2 && line.find(":memory:") == std::string::npos) continue;
    const fs::path group = line.substr(line.find(":/") + 1);
    spare =
        std::min(spare, spare_in_cgroup(root, is_version_2 ? kVersion2 : kVersion1, group.relative_path()));
  }
  return spare;
}

Index memory_budget() {
  return std::min(limit > 0 ? limit : kUnlimited, status_bytes("RssAnon:") + spare_memory());
}

Index memory_room() {
  return std::min(limit > 0 ? limit - status_bytes("VmRSS:") : kUnlimited, spare_memory());
}

Index piece_bytes() {
  return std::clamp<Index>(static_cast<Index>(std::bit_floor<std::uint64_t>(memory_budget() / 16)), 1 << 20,
                           1 << 26);
}

bool is_large_for_memory(Index bytes) {
  return static_cast<double>(bytes) >= (limit > 0 ? kLeastCheckedUnderLimit : kLeastChecked) &&
         bytes > memory_room() / 3;
}

Index peak_memory() { return status_bytes("VmHWM:"); }

void forget_peak_memory() { std::ofstream("/proc/self/clear_refs") << 5; }

void release_free_memory() { malloc_trim(0); }

void require_memory(double bytes, std::string_view purpose) {
  if (bytes < (limit > 0 ? kLeastCheckedUnderLimit : kLeastChecked)) return;
  release_free_memory();
  const auto held = static_cast<double>(status_bytes("RssAnon:"));
  const bool passes_limit = limit > 0 && held + bytes > static_cast<double>(limit);
  const double most = passes_limit ? static_cast<double>(limit) : held + static_cast<double>(spare_memory());
  if (held + bytes <= most) return;
  throw Error(ErrorKind::out_of_memory,
              fmt::format("out of memory: {} needs about {}, which makes {} in all, but {} {}", purpose,
                          describe(bytes), describe(held + bytes),
                          passes_limit ? "--memory allows" : "this machine has room for", describe(most)));
}

}  // namespace rankfold
