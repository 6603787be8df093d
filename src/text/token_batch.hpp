#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rankfold {

/// Some tokens, as the start and the end of each in a run of bytes.
struct TokenBatch {
  /// This many bytes can be read from the start of any token, however short it is.
  static constexpr std::size_t kReadableBytes = 16;

  const char* bytes = nullptr;
  std::span<const std::uint32_t> edges;

  [[nodiscard]] std::size_t size() const { return edges.size() / 2; }
  std::string_view operator[](std::size_t i) const {
    return {bytes + edges[2 * i], edges[2 * i + 1] - edges[2 * i]};
  }
};

/// Collects tokens that are not in the text as they stand.
class TokenBuffer {
 public:
  /// A batch of about this size stays in the cache.
  [[nodiscard]] bool is_full() const { return bytes_.size() >= std::size_t{1} << 14; }

  void add(std::string_view token) {
    edges_.push_back(static_cast<std::uint32_t>(bytes_.size()));
    edges_.push_back(static_cast<std::uint32_t>(bytes_.append(token).size()));
  }

  /// Makes the last token longer.
  void extend(char separator, std::string_view more) {
    bytes_.push_back(separator);
    edges_.back() = static_cast<std::uint32_t>(bytes_.append(more).size());
  }

  /// Calls take(TokenBatch), and empties itself.
  template <class Take>
  void flush(const Take& take) {
    take(TokenBatch{bytes_.append(TokenBatch::kReadableBytes, '\0').data(), edges_});
    bytes_.clear();
    edges_.clear();
  }

 private:
  std::string bytes_;
  std::vector<std::uint32_t> edges_;
};

}  // namespace rankfold
