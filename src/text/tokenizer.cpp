#include "text/tokenizer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/corpus.hpp"
#include "text/ascii_scan.hpp"

namespace rankfold {
namespace {

/// A long text is cut into pieces that stay in the cache.
constexpr std::size_t kPieceBytes = std::size_t{1} << 14;

bool is_ascii(unsigned char byte) { return byte < 0x80; }

void check_length(std::size_t bytes) {
  if (bytes <= kLongestToken) return;
  throw Error(ErrorKind::invalid_input,
              fmt::format("a word is longer than the limit of {}", describe_bytes(kLongestToken)));
}

/// Whether no word goes on through this place. Chinese and Japanese may have no ASCII for pages.
bool ends_any_word(std::string_view rest) {
  const char first = rest.front();
  const char lower = static_cast<char>(first | ' ');
  if (is_ascii(first)) return first != '_' && (first < '0' || first > '9') && (lower < 'a' || lower > 'z');
  return rest.starts_with("。") || rest.starts_with("，") || rest.starts_with("、");
}

std::size_t piece_length(std::string_view text) {
  std::size_t end = std::min(kPieceBytes, text.size());
  for (; end < text.size() && !ends_any_word(text.substr(end)); ++end) check_length(end - kPieceBytes);
  return end;
}

}  // namespace

void Tokenizer::split(std::string_view text, const Take& take) {
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, piece_length(text));
    text.remove_prefix(piece.size());
    const auto [runs, all_ascii] = find_runs(piece);
    if (all_ascii) {
      take(runs);
      continue;
    }
    for (std::size_t i = 0; i < runs.size(); ++i) {
      std::ranges::all_of(runs[i], is_ascii) ? buffer_.add(runs[i]) : unicode_.split(runs[i], buffer_);
    }
    buffer_.flush(take);
  }
}

void Tokenizer::split_given(std::string_view tokens, const Take& take) {
  while (!tokens.empty()) {
    const std::string_view token = tokens.substr(0, tokens.find(kTokenEnd));
    tokens.remove_prefix(std::min(token.size() + 1, tokens.size()));
    check_length(token.size());
    buffer_.add(token);
    if (buffer_.is_full() || tokens.empty()) buffer_.flush(take);
  }
}

std::vector<std::string> Tokenizer::tokens(std::string_view text) {
  std::vector<std::string> found;
  split(text, [&](const TokenBatch& batch) {
    for (std::size_t i = 0; i < batch.size(); ++i) found.emplace_back(batch[i]);
  });
  return found;
}

std::pair<TokenBatch, bool> Tokenizer::find_runs(std::string_view text) {
  const std::size_t blocks = text.size() / kScanBlock + 1;
  if (word_bits_.size() <= blocks) {
    word_bits_.resize(blocks + 1);
    lowered_.resize(blocks * kScanBlock + TokenBatch::kReadableBytes);
    edges_.resize((blocks + 1) * kScanBlock);
  }
  const AsciiScan scan = scan_ascii(text, lowered_.data(), word_bits_.data(), edges_.data());
  return {{lowered_.data(), std::span(edges_).first(scan.edges)}, scan.is_ascii};
}

}  // namespace rankfold
