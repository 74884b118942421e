// An allocator for tables that are read at random. On small pages most reads would miss the TLB.
#pragma once

#include <cstddef>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace vsm {

template <typename T>
struct HugePageAllocator {
  using value_type = T;

  HugePageAllocator() = default;
  template <typename Other>
  HugePageAllocator(const HugePageAllocator<Other>&) {}
  bool operator==(const HugePageAllocator&) const = default;

  T* allocate(size_t count) {
    void* const memory = ::operator new(count * sizeof(T), alignment_for(count));
#ifdef MADV_HUGEPAGE
    if (count * sizeof(T) >= kHugePage) madvise(memory, count * sizeof(T), MADV_HUGEPAGE);
#endif
    return static_cast<T*>(memory);
  }

  void deallocate(T* memory, size_t count) { ::operator delete(memory, alignment_for(count)); }

 private:
  static constexpr size_t kHugePage = 2 << 20;

  static std::align_val_t alignment_for(size_t count) {
    return std::align_val_t{count * sizeof(T) >= kHugePage ? kHugePage : 64};
  }
};

}  // namespace vsm
