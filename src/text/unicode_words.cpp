#include "text/unicode_words.hpp"

#include <fmt/core.h>
#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <limits>

#include "base/error.hpp"

namespace rankfold {
namespace {

constexpr UChar32 kZeroWidthSpace = 0x200B;
/// No unspaced script has a character below this one.
constexpr UChar32 kFirstThai = 0xE00;

void check(UErrorCode status) {
  if (U_FAILURE(status) != 0)
    throw Error(ErrorKind::internal, fmt::format("ICU failed: {}", u_errorName(status)));
}

/// Soft hyphens, joiners, direction marks and the like, which do not end a word.
bool is_invisible(UChar32 c) {
  return c != kZeroWidthSpace && u_hasBinaryProperty(c, UCHAR_DEFAULT_IGNORABLE_CODE_POINT) != 0;
}

bool starts_word(UChar32 c) { return c == '_' || (U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_N_MASK)) != 0; }

bool continues_word(UChar32 c) { return starts_word(c) || (U_GET_GC_MASK(c) & U_GC_M_MASK) != 0; }

int script_of(UChar32 c) { return u_getIntPropertyValue(c, UCHAR_SCRIPT); }

bool is_unspaced(UChar32 c) {
  if (c < kFirstThai) return false;
  const int script = script_of(c);
  return script == USCRIPT_HAN || script == USCRIPT_HIRAGANA || script == USCRIPT_KATAKANA ||
         u_getIntPropertyValue(c, UCHAR_LINE_BREAK) == U_LB_COMPLEX_CONTEXT;
}

bool is_word_alone(UChar32 c) { return script_of(c) == USCRIPT_HAN || script_of(c) == USCRIPT_HANGUL; }

}  // namespace

class UnicodeWords::Splitter {
 public:
  const std::vector<std::string>& split(std::string_view bytes) {
    if (bytes.size() > std::numeric_limits<std::int32_t>::max() / 4) {
      throw Error(ErrorKind::invalid_input, "a document has more than 512 MiB of text without a space");
    }
    words_.clear();
    const icu::UnicodeString text = normalize(bytes);
    for (std::int32_t at = 0; at < text.length();) {
      const std::int32_t start = at;
      at = text.moveIndex32(at, 1);
      if (!starts_word(text.char32At(start))) continue;
      bool unspaced = is_unspaced(text.char32At(start));
      for (; at < text.length() && continues_word(text.char32At(at)); at = text.moveIndex32(at, 1)) {
        unspaced = unspaced || is_unspaced(text.char32At(at));
      }
      if (unspaced) {
        add_by_dictionary(text.tempSubStringBetween(start, at));
      } else {
        add(text.tempSubStringBetween(start, at));
      }
    }
    return words_;
  }

 private:
  static icu::UnicodeString normalize(std::string_view bytes) {
    const auto raw = icu::UnicodeString::fromUTF8({bytes.data(), static_cast<std::int32_t>(bytes.size())});
    icu::UnicodeString visible;
    for (std::int32_t at = 0; at < raw.length(); at = raw.moveIndex32(at, 1)) {
      if (!is_invisible(raw.char32At(at))) visible.append(raw.char32At(at));
    }
    visible.toLower(icu::Locale::getRoot());
    // Lower-casing İ leaves a second dot on the i, which no one types.
    visible.findAndReplace(u"i\u0307", u"i");
    UErrorCode status = U_ZERO_ERROR;
    const icu::Normalizer2* composer = icu::Normalizer2::getNFCInstance(status);
    check(status);
    icu::UnicodeString composed = composer->normalize(visible, status);
    check(status);
    return composed;
  }

  void add(const icu::UnicodeString& word) {
    if (word.hasMoreChar32Than(0, word.length(), 1) != 0 || is_word_alone(word.char32At(0))) {
      word.toUTF8String(words_.emplace_back());
    }
  }

  void add_by_dictionary(const icu::UnicodeString& run) {
    if (!breaks_) {
      UErrorCode status = U_ZERO_ERROR;
      breaks_.reset(icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
      check(status);
    }
    breaks_->setText(run);
    for (std::int32_t start = 0, end = breaks_->next(); end != icu::BreakIterator::DONE;
         end = breaks_->next()) {
      add(run.tempSubStringBetween(start, end));
      start = end;
    }
  }

  std::unique_ptr<icu::BreakIterator> breaks_;
  std::vector<std::string> words_;
};

UnicodeWords::UnicodeWords() : splitter_(std::make_unique<Splitter>()) {}

UnicodeWords::~UnicodeWords() = default;

const std::vector<std::string>& UnicodeWords::split(std::string_view text) { return splitter_->split(text); }

}  // namespace rankfold
