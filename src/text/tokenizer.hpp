#pragma once

#include <functional>

#include "base/sizes.hpp"
#include "text/token_batch.hpp"
#include "text/unicode_words.hpp"

namespace rankfold {

/// The most bytes of letters and digits without a break. No language needs a thousandth of it.
inline constexpr Index kLongestToken = Index{16} << 20;

/// Lower-cased runs of two or more letters, digits or underscores, as scikit-learn finds them. Beyond ASCII
/// it also composes accents, keeps marks inside their word and breaks unspaced scripts by dictionary.
class Tokenizer {
 public:
  using Take = std::function<void(const TokenBatch&)>;

  explicit Tokenizer(bool strip_accents = false) : unicode_(strip_accents) {}

  /// Hands over the tokens of the UTF-8 text, in order.
  void split(std::string_view text, const Take& take);

  /// The same for a document that is already tokens.
  void split_given(std::string_view tokens, const Take& take);

  /// For short texts.
  std::vector<std::string> tokens(std::string_view text);

 private:
  /// The runs of two or more word bytes, in lower case, and whether all the text is ASCII.
  std::pair<TokenBatch, bool> find_runs(std::string_view text);

  std::string lowered_;
  std::vector<std::uint64_t> word_bits_;
  std::vector<std::uint32_t> edges_;
  UnicodeWords unicode_;
  TokenBuffer buffer_;
};

}  // namespace rankfold
