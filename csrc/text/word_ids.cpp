#include "text/word_ids.h"

#include <algorithm>
#include <stdexcept>

namespace vsm {

WordIds::WordIds(std::string_view utf8, std::span<const int64_t> ends) {
  const std::string padded = std::string(utf8).append(kWordPadding, '\0');
  table_.reserve(ends.size());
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
  table_.reserve(hashes.size());
  for (const uint64_t hash : hashes) {
    const uint64_t padded[2] = {hash, 0};
    const uint32_t id = table_.size();
    if (table_.add(hash_word(reinterpret_cast<const char*>(padded), 8)) != id) {
      throw std::invalid_argument("the hashes repeat");
    }
  }
}

template <typename IdFor>
LineIds WordIds::look_up(std::string_view lines, const Splitter& splitter, IdFor id_for) const {
  constexpr size_t kWaiting = 256;  // Words whose slots are on their way from memory.
  LineIds found = {{}, {0}};
  found.ids.reserve(lines.size() / 4);
  HashedWord waiting[kWaiting];
  size_t n_waiting = 0;
  const auto look_up_all = [&] {
    int32_t ids[kWaiting];
    for (size_t i = 0; i < n_waiting; ++i) ids[i] = id_for(waiting[i], table_.find(waiting[i]));
    found.ids.insert(found.ids.end(), ids, ids + n_waiting);
    n_waiting = 0;
  };
  std::string buffer;
  splitter.split(
      lines, buffer,
      [&](const char* bytes, size_t size) {
        waiting[n_waiting] = key_of(bytes, size);
        table_.prefetch(waiting[n_waiting]);
        if (++n_waiting == kWaiting) look_up_all();
      },
      [&] { found.offsets.push_back(found.ids.size() + n_waiting); });
  look_up_all();
  return found;
}

LineIds WordIds::ids_of(std::string_view lines, const Splitter& splitter, uint32_t unknown) const {
  return look_up(lines, splitter,
                 [=](const HashedWord&, uint32_t id) { return std::min(id, unknown); });
}

LineIds WordIds::ids_of(std::string_view lines, const Splitter& splitter, uint32_t first_unseen,
                        WordTable& unseen) const {
  if (hasher_) throw std::invalid_argument("words that are known by their hashes cannot be listed");
  return look_up(lines, splitter, [&](const HashedWord& word, uint32_t id) {
    return id == WordTable::kAbsent ? first_unseen + unseen.add(word) : id;
  });
}

}  // namespace vsm
