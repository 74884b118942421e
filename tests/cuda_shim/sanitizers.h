// What the sanitizers must be told about fibers. In a build without one, its calls do nothing.
#pragma once

#ifdef SHIM_RACES
#include <sanitizer/tsan_interface.h>
#else
constexpr unsigned __tsan_switch_to_fiber_no_sync = 1;
inline void* __tsan_get_current_fiber() { return nullptr; }
inline void* __tsan_create_fiber(unsigned) { return nullptr; }
inline void __tsan_switch_to_fiber(void*, unsigned) {}
inline void __tsan_release(void*) {}
inline void __tsan_acquire(void*) {}
#endif

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_UNPOISON_MEMORY_REGION(...)
#define __sanitizer_start_switch_fiber(...)
#define __sanitizer_finish_switch_fiber(...)
#endif
