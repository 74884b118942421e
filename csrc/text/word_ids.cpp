#include "text/word_ids.h"

#include <algorithm>
#include <stdexcept>

namespace vsm {

WordIds::WordIds(std::string_view utf8, std::span<const int64_t> ends) {
  const std::string padded = std::string(utf8).append(kWordPadding, '\0');
  int64_t start = 0;
  for (const int64_t end : ends) {
    const uint32_t id = table_.size();
    if (end < start || end > std::ssize(utf8) ||
        table_.add(hash_word(&padded[start], end - start)) != id) {
      throw std::invalid_argument("the words overlap or repeat");
    }
    start = end;
  }
}

LinePositions WordIds::positions_of(std::string_view lines, const Splitter& splitter) const {
  constexpr size_t kWaiting = 16;  // Words whose slots are on their way from memory.
  const uint32_t end = table_.size(), unknown = end + 1;
  LinePositions found;
  found.tokens.reserve(lines.size() / 4), found.ages.reserve(lines.size() / 4);
  std::pair<HashedWord, size_t> waiting[kWaiting];
  size_t n_words = 0;
  const auto settle = [&](size_t number) {
    const auto& [word, place] = waiting[number % kWaiting];
    found.tokens[place] = std::min(table_.find(word), unknown);
  };
  int32_t age = 0;
  const auto add_place = [&] { found.tokens.push_back(end), found.ages.push_back(age++); };
  std::string buffer;
  splitter.split(
      lines, buffer,
      [&](const char* bytes, size_t size) {
        if (n_words >= kWaiting) settle(n_words);
        const HashedWord word = hash_word(bytes, size);
        table_.prefetch(word);
        waiting[n_words++ % kWaiting] = {word, found.tokens.size()};
        add_place();
      },
      [&] { add_place(), age = 0; });
  for (size_t number = 0; number < std::min(n_words, kWaiting); ++number) settle(number);
  return found;
}

}  // namespace vsm
