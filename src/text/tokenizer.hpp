#pragma once

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "base/corpus.hpp"
#include "text/ascii_scan.hpp"
#include "text/unicode_words.hpp"

namespace rankfold {

/// Lower-cased runs of two or more letters, digits or underscores, as scikit-learn finds them. Beyond ASCII
/// it also composes accents, keeps marks inside their word and breaks unspaced scripts by dictionary.
class Tokenizer {
 public:
  /// This many bytes can be read from the start of any token, however short it is.
  static constexpr std::size_t kReadableBytes = 16;

  /// Calls emit(std::string_view) for each token of the UTF-8 text, in order.
  template <class Emit>
  void for_each_token(std::string_view text, const Emit& emit) {
    while (!text.empty()) {
      const std::string_view piece = text.substr(0, piece_length(text));
      text.remove_prefix(piece.size());
      const bool ascii = find_runs(piece);
      for (std::size_t i = 0; i < edge_count_; i += 2) {
        const std::string_view run(lowered_.data() + edges_[i], edges_[i + 1] - edges_[i]);
        if (ascii || std::ranges::all_of(run, [](unsigned char byte) { return byte < 0x80; })) {
          if (run.size() >= 2) emit(run);
          continue;
        }
        for (const std::string& word : unicode_.split(run)) {
          padded_.assign(word).append(kReadableBytes, '\0');
          emit(std::string_view(padded_.data(), word.size()));
        }
      }
    }
  }

  /// The same for a document that is already tokens.
  template <class Emit>
  void for_each_given_token(std::string_view tokens, const Emit& emit) {
    padded_.assign(tokens).append(kReadableBytes, kTokenEnd);
    for (std::size_t start = 0, end = 0; start < tokens.size(); start = end + 1) {
      end = padded_.find(kTokenEnd, start);
      emit(std::string_view(padded_).substr(start, end - start));
    }
  }

 private:
  /// A long text is cut at white space into pieces that stay in the cache.
  static std::size_t piece_length(std::string_view text) {
    return text.find_first_of(" \n", std::size_t{1} << 14);
  }

  /// Fills lowered_, and edges_ with the start and end of each run of word bytes. True if all is ASCII.
  bool find_runs(std::string_view text) {
    const std::size_t blocks = text.size() / kScanBlock + 1;
    if (word_bits_.size() < blocks) {
      word_bits_.resize(blocks);
      lowered_.resize(blocks * kScanBlock + kReadableBytes);
    }
    const bool ascii = scan_ascii(text, lowered_.data(), word_bits_.data());
    std::size_t count = 0;
    std::uint64_t carry = 0;
    for (std::size_t block = 0; block < blocks; ++block) {
      if (edges_.size() < count + kScanBlock) edges_.resize(2 * (count + kScanBlock));
      const std::uint64_t bits = word_bits_[block];
      std::size_t* edges = edges_.data();
      for (std::uint64_t changes = bits ^ (bits << 1 | carry); changes != 0; changes &= changes - 1) {
        edges[count++] = block * kScanBlock + std::countr_zero(changes);
      }
      carry = bits >> (kScanBlock - 1);
    }
    edge_count_ = count;
    return ascii;
  }

  std::string lowered_;
  std::vector<std::uint64_t> word_bits_;
  std::vector<std::size_t> edges_;
  std::size_t edge_count_ = 0;
  UnicodeWords unicode_;
  std::string padded_;
};

}  // namespace rankfold
