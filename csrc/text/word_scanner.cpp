#include "text/word_scanner.h"

#include <algorithm>
#include <cstring>

#include "text/ascii.h"

namespace vsm {
namespace {

using enum CharacterClass;

constexpr char32_t kApostrophe = 0x2019;
constexpr char32_t kArabicDecimalSeparator = 0x66B;
constexpr char32_t kArabicThousandsSeparator = 0x66C;
constexpr char32_t kZeroWidthJoiner = 0x200D;

// An address has at most this many runs on each side of its `@`. Without a limit, text such as
// a.b.c.d... would be read again from every run.
constexpr int kMostAddressRuns = 16;

// A host with one of these endings is a URL even with no scheme and no path.
constexpr std::string_view kCommonDomains[] = {"com", "edu", "gov", "io", "net", "org", "uk"};

// Language models read these as the unknown word and the bounds of a sentence.
constexpr std::string_view kReservedWords[] = {"<unk>", "<s>", "</s>"};

bool is_ascii(char byte) { return static_cast<uint8_t>(byte) < 0x80; }
bool is_ascii_digit(char byte) { return byte >= '0' && byte <= '9'; }
char to_ascii_lower(char byte) { return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte; }
bool is_ascii_letter(char byte) {
  return to_ascii_lower(byte) >= 'a' && to_ascii_lower(byte) <= 'z';
}
bool is_one_of(char byte, std::string_view bytes) {
  return std::ranges::any_of(bytes, [byte](char other) { return other == byte; });
}
bool has_prefix(const char* at, std::string_view prefix) {
  return std::memcmp(at, prefix.data(), prefix.size()) == 0;
}
bool equals_in_any_case(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, {}, to_ascii_lower);
}

bool is_alphanumeric(CharacterClass type) { return type == kLetter || type == kDigit; }
bool is_combining(CharacterClass type) { return type == kMark || type == kInvisible; }
bool is_skin_tone(char32_t code) { return code >= 0x1F3FB && code <= 0x1F3FF; }
bool is_regional_indicator(char32_t code) { return code >= 0x1F1E6 && code <= 0x1F1FF; }

// A digit, `#` or `*`, then perhaps U+FE0F, then U+20E3.
bool is_keycap(const char* at) {
  if (is_ascii(at[1]) || !(is_ascii_digit(*at) || *at == '#' || *at == '*')) return false;
  return has_prefix(at + 1, "\xE2\x83\xA3") || has_prefix(at + 1, "\xEF\xB8\x8F\xE2\x83\xA3");
}

}  // namespace

inline WordScanner::Character WordScanner::character_at(const char* at) const {
  const auto byte = [at](int index) -> char32_t { return static_cast<uint8_t>(at[index]); };
  if (byte(0) < 0x80) return {byte(0), classes_[byte(0)], at + 1};
  char32_t code = (byte(0) & 0x1F) << 6 | (byte(1) & 0x3F);
  if (byte(0) < 0xE0) return {code, classes_[code], at + 2};
  code = code << 6 | (byte(2) & 0x3F);
  if (byte(0) < 0xF0) return {code, classes_[code], at + 3};
  code = std::min<char32_t>((code & 0x7FFF) << 6 | (byte(3) & 0x3F), kLastCode);
  return {code, classes_[code], at + 4};
}

inline WordScanner::Character WordScanner::character_before(const char* at) const {
  if (at == begin_) return {' ', kSpace, at};
  do {
    --at;
  } while (at > begin_ && (*at & 0xC0) == 0x80);
  return character_at(at);
}

inline bool WordScanner::starts_run(const char* at) const {
  return is_alphanumeric(character_at(at).type) && !is_keycap(at);
}

inline const char* WordScanner::past_marks(const char* at) const {
  for (Character next = character_at(at); is_combining(next.type); next = character_at(at)) {
    at = next.end;
  }
  return at;
}

// Letters and digits, with their marks.
inline const char* WordScanner::past_run(const char* at) const {
  while (true) {
    const Character next = character_at(at);
    const bool continues =
        next.type == kLetter || is_combining(next.type) || (next.type == kDigit && !is_keycap(at));
    if (!continues) return at;
    at = next.end;
  }
}

// Runs, joined by apostrophes and by the separators inside numbers.
const char* WordScanner::past_word(const char* run_end) const {
  while (true) {
    const auto [code, type, after] = character_at(run_end);
    if (type != kPunctuation || !starts_run(after)) return run_end;
    const bool is_separator = code == '.' || code == ',' || code == kArabicDecimalSeparator ||
                              code == kArabicThousandsSeparator;
    const bool is_in_number = is_separator && character_at(after).type == kDigit &&
                              character_before(run_end).type == kDigit;
    if (!is_in_number && code != '\'' && code != kApostrophe) return run_end;
    run_end = past_run(after);
  }
}

// Runs joined by dots and hyphens, up to the last one after a dot that `is_last_label` accepts.
template <typename IsLastLabel>
const char* WordScanner::past_host(const char* run_end, IsLastLabel is_last_label) const {
  const char* host_end = nullptr;
  for (int runs = 1; runs < kMostAddressRuns; ++runs) {
    const char joiner = *run_end;
    const char* label = run_end + 1;
    if ((joiner != '.' && joiner != '-') || !starts_run(label)) break;
    run_end = past_run(label);
    if (joiner == '.' && is_last_label(std::string_view(label, run_end))) host_end = run_end;
  }
  return host_end;
}

const char* WordScanner::past_email(const char* run_end) const {
  for (int runs = 1; runs < kMostAddressRuns; ++runs) {
    if (!is_one_of(*run_end, ".+-%'") || !starts_run(run_end + 1)) break;
    run_end = past_run(run_end + 1);
  }
  if (*run_end != '@' || !starts_run(run_end + 1)) return nullptr;
  return past_host(past_run(run_end + 1), [this](std::string_view label) {
    return character_at(label.data()).type == kLetter;
  });
}

// As much as a URL can hold, less the punctuation and the brackets of the sentence around it.
const char* WordScanner::past_url_tail(const char* at) const {
  const char* url_end = nullptr;
  int open_brackets = 0;
  while (true) {
    const auto [code, type, after] = character_at(at);
    if (type == kSpace || is_one_of(*at, "<>\"`{}")) break;
    if (!is_ascii(*at) && (type == kPunctuation || type == kSymbol)) break;
    // Such a script may name a page, but it may also go on with the sentence, without a space.
    if (type == kUnspaced && (is_ascii_letter(at[-1]) || is_ascii_digit(at[-1]))) break;
    if (code == '(' || code == '[') ++open_brackets;
    if ((code == ')' || code == ']') && open_brackets-- == 0) break;
    if (!is_one_of(*at, ".,;:!?'*([")) url_end = after;
    at = after;
  }
  return url_end;
}

const char* WordScanner::past_url(const char* at, const char* run_end) const {
  const std::string_view run(at, run_end);
  if (has_prefix(run_end, "://") && std::ranges::all_of(run, is_ascii_letter)) {
    return past_url_tail(run_end + 3);
  }
  const bool is_www = equals_in_any_case(run, "www");
  if (is_www && *run_end == '.' && starts_run(run_end + 1)) return past_url_tail(run_end + 1);
  const char* host_end = past_host(run_end, [](std::string_view label) {
    const bool has_path = label.data()[label.size()] == '/';
    const bool is_short = label.size() == 2 || label.size() == 3;
    const auto is_label = [label](std::string_view domain) {
      return equals_in_any_case(label, domain);
    };
    return is_short && std::ranges::all_of(label, is_ascii_letter) &&
           (has_path || std::ranges::any_of(kCommonDomains, is_label));
  });
  return host_end && *host_end == '/' ? past_url_tail(host_end) : host_end;
}

inline const char* WordScanner::past_word_or_address(const char* at) const {
  const char* run_end = past_run(at);
  if (is_space(run_end[0]) || is_space(run_end[1])) return run_end;  // As most words end.
  if (is_one_of(*run_end, ".+-%'@:")) {
    if (const char* end = past_email(run_end)) return end;
    if (const char* end = past_url(at, run_end)) return end;
  }
  return past_word(run_end);
}

// Or a mention. In the midst of an unspaced script, nothing would show where it ends.
const char* WordScanner::past_hashtag(const char* at) const {
  const char* name = at + 1;
  const bool takes_unspaced = character_before(at).type != kUnspaced;
  const char* end = name;
  while (true) {
    if (starts_run(end)) end = past_word(past_run(end));
    const Character next = character_at(end);
    if (!takes_unspaced || next.type != kUnspaced) break;
    end = past_marks(next.end);
  }
  return end == name ? nullptr : end;
}

// Or any other symbol.
const char* WordScanner::past_emoji(Character first) const {
  Character last = first;
  if (is_regional_indicator(first.code)) {
    const Character second = character_at(first.end);
    if (is_regional_indicator(second.code)) last = second;
  }
  while (true) {
    const Character next = character_at(last.end);
    const bool is_joined = last.code == kZeroWidthJoiner && next.type == kSymbol;
    if (!is_joined && !is_combining(next.type) && !is_skin_tone(next.code)) return last.end;
    last = next;
  }
}

inline const char* WordScanner::past_token(const char* at, Character first) const {
  if (is_keycap(at)) return past_marks(first.end);
  if (is_alphanumeric(first.type)) return past_word_or_address(at);
  if (first.code == '#' || first.code == '@') {
    if (const char* end = past_hashtag(at)) return end;
  }
  if (first.code == '.' && character_at(first.end).type == kDigit && starts_run(first.end) &&
      character_before(at).type == kSpace) {
    return past_word(past_run(first.end));
  }
  if (first.code == '<') {
    for (const std::string_view word : kReservedWords) {
      if (equals_in_any_case({at, word.size()}, word)) return at + word.size();
    }
  }
  return first.type == kSymbol ? past_emoji(first) : past_marks(first.end);
}

std::string_view WordScanner::next() {
  while (at_ < end_) {
    const char* start = at_;
    const Character first = character_at(start);
    if (first.type == kSpace || first.type == kInvisible) {
      at_ = first.end;
      continue;
    }
    at_ = past_token(start, first);
    return {start, at_};
  }
  return {};
}

}  // namespace vsm
