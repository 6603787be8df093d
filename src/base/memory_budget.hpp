#pragma once

#include <string_view>

#include "base/sizes.hpp"

namespace rankfold {

/// Throws unless this process can take `bytes` more: the machine and its cgroup have them to spare, and
/// they are within the calling thread's MemoryLimit. The message says that `purpose` needs them.
void require_memory(double bytes, std::string_view purpose);

}  // namespace rankfold
