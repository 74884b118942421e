#include "ngram/arpa_words.h"

#include <sys/mman.h>

#include <bit>
#include <new>

namespace vsm::ngram {
namespace {

// A large array goes on huge pages, or else most look-ups would miss the TLB.
template <typename T>
T* allocate_zeros(size_t count) {
  constexpr size_t kHugePage = 2 << 20;
  const size_t alignment = count * sizeof(T) >= kHugePage ? kHugePage : 64;
  const size_t n_bytes = (count * sizeof(T) / alignment + 1) * alignment;
  void* const memory = std::aligned_alloc(alignment, n_bytes);
  if (!memory) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (alignment == kHugePage) madvise(memory, n_bytes, MADV_HUGEPAGE);
#endif
  return static_cast<T*>(std::memset(memory, 0, n_bytes));
}

}  // namespace

ArpaWords::ArpaWords(const WordTable& table)
    : table_(table),
      shift_(std::countl_zero(uint64_t{table.size()} * 2)),
      slots_(allocate_zeros<Slot>(size_t{1} << (64 - shift_))),
      spellings_(allocate_zeros<Spelling>(table.size())) {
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
