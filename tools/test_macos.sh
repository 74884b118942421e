#!/usr/bin/env bash
# Checks that the native core compiles for Apple's processors. Nothing is linked or run.
# Usage: test_macos.sh FOLDER [SOURCE...]
# Zig brings Clang, libc++ and the headers of macOS's C library. Python's are this machine's.
set -euo pipefail
mkdir -p "$1"
work=$(realpath "$1")
shift
read -ra python_headers <<< "$(python -m pybind11 --includes)"
export ZIG_GLOBAL_CACHE_DIR=$work ZIG_LOCAL_CACHE_DIR=$work

# With these annotations, it is an error to call what the wheel's oldest macOS lacks.
availability=_LIBCPP_HAS_VENDOR_AVAILABILITY_ANNOTATIONS
for source in ${@:-$(find csrc -name '*.cpp' | sort)}; do
  echo "$source"
  python -m ziglang c++ -target aarch64-macos.13.3 -U$availability -D$availability=1 \
    -std=c++20 -Wall -Wextra -O0 -g0 -fno-sanitize=undefined -DVSM_LEVEL=baseline \
    -I. -Icsrc "${python_headers[@]}" -c "$source" -o "$work/object.o"
done
