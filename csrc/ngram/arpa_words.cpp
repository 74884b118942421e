#include "ngram/arpa_words.h"

#include <bit>

namespace vsm::ngram {

ArpaWords::ArpaWords(const WordTable& table)
    : table_(table),
      shift_(std::countl_zero(uint64_t{table.size()} * 2)),
      slots_(size_t{1} << (64 - shift_)),
      spellings_(table.size()) {
  for (uint32_t id = 0; id < table.size(); ++id) {
    const std::string_view word = table.word(id);
    longest_size_ = std::max(longest_size_, word.size());
    Spelling& spelling = spellings_[id];
    word.copy(spelling.bytes, sizeof spelling.bytes);
    spelling.size = std::min(word.size(), sizeof spelling);
    if (word.size() > kMostKeyBytes) continue;
    const Key key = key_of({spelling.bytes, word.size()});
    slots_[probe(key, home_of(key))] = {key.head, key.tail, id + 1};
  }
}

}  // namespace vsm::ngram
