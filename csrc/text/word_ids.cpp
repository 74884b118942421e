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

WordIds::WordIds(std::span<const uint64_t> hashes, Hasher hasher) : hasher_(hasher) {
  for (const uint64_t& hash : hashes) {
    const uint32_t id = table_.size();
    if (table_.add(hash_word(reinterpret_cast<const char*>(&hash), sizeof hash)) != id) {
      throw std::invalid_argument("the hashes repeat");
    }
  }
}

LineIds WordIds::ids_of(std::string_view lines, const Splitter& splitter, uint32_t unknown) const {
  constexpr int kWaiting = 16;  // Words whose slots are on their way from memory.
  LineIds found = {{}, {0}};
  found.ids.reserve(lines.size() / 4);
  HashedWord waiting[kWaiting];
  int64_t n_words = 0;
  const auto look_up_oldest = [&] {
    found.ids.push_back(std::min(table_.find(waiting[found.ids.size() % kWaiting]), unknown));
  };
  std::string buffer;
  splitter.split(
      lines, buffer,
      [&](const char* bytes, size_t size) {
        if (n_words >= kWaiting) look_up_oldest();
        const HashedWord word = key_of(bytes, size);
        table_.prefetch(word);
        waiting[n_words++ % kWaiting] = word;
      },
      [&] { found.offsets.push_back(n_words); });
  while (std::ssize(found.ids) < n_words) look_up_oldest();
  return found;
}

}  // namespace vsm
