#include "base/memory_budget.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace rankfold {

void require_memory(double bytes, std::string_view purpose) {
  const Index available = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (bytes <= static_cast<double>(available)) return;
  throw Error(ErrorKind::out_of_memory,
              fmt::format("{} needs {} of memory, but only {} is available", purpose,
                          describe_bytes(static_cast<Index>(bytes)), describe_bytes(available)));
}

}  // namespace rankfold
