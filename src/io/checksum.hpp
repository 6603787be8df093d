#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/mapped_memory.hpp"

namespace rankfold {

/// XXH3 with 64 bits, of bytes that come in pieces.
class Checksum {
 public:
  Checksum() { XXH3_64bits_reset(&state_); }

  void add(std::string_view bytes) {
    visit_bytes(bytes, [&](std::string_view some) { XXH3_64bits_update(&state_, some.data(), some.size()); });
  }

  [[nodiscard]] std::uint64_t value() const { return XXH3_64bits_digest(&state_); }

 private:
  XXH3_state_t state_{};
};

}  // namespace rankfold
