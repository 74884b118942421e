#!/usr/bin/env bash
# Cross-compiles the native core for Windows, and runs tests and the demo there, under Wine.
# Usage: test_windows.sh FOLDER [PYTEST_ARGUMENT...]. By default, the tests of windows_tests.txt run.
# It needs micromamba, and on Debian 12: apt-get install g++-mingw-w64-x86-64-posix wine wine64
set -euo pipefail
mkdir -p "$1"
work=$(realpath "$1") root=$(realpath "$1")/root site=$(realpath "$1")/root/Lib/site-packages
shift
# CMake asks this machine's Python about the other, so their versions must agree.
version=$(python -c 'import sys; print("%d.%d" % sys.version_info[:2])')

if [ ! -d "$site/numpy" ]; then
  CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --prefix "$root" --platform win-64 \
    --override-channels --channel conda-forge "python=$version"
  # pip reads markers for this machine, so colorama and tzdata, which Windows needs, are named.
  python -m pip install --quiet --no-compile --target "$site" --only-binary :all: \
    --python-version "$version" --platform win_amd64 colorama tzdata \
    click msgspec numpy pooch sacrebleu scikit-learn scipy 'smart_open[zst]' threadpoolctl tomli tqdm \
    fasttext-wheel gensim hypothesis matplotlib Morfessor pandas pillow pyarrow pytest safetensors \
    sentencepiece tokenizers usearch
fi

cmake -S . -B "$work/native" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
  -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=AMD64 \
  -DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++-posix -DCMAKE_CXX_FLAGS=-Wstack-usage=131072 \
  -DPython_EXECUTABLE="$(command -v python)" -DPython_INCLUDE_DIR="$root/include" \
  -DPython_LIBRARY="$root/libs/python${version/./}.lib" \
  -DPYTHON_MODULE_EXTENSION=.pyd \
  -Dpybind11_DIR="$(python -m pybind11 --cmakedir)"
cmake --build "$work/native"
rm -rf "$site/vsmcore"
cp -r python/vsmcore "$site"
cmake --install "$work/native" --prefix "$site"

# Microsoft's own C library comes with that Python. Wine's lacks functions that NumPy calls.
export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml='
[ -d "$WINEPREFIX" ] || wine winecfg -v win10
# Libraries in Rust, such as tokenizers, draw random bytes from a DLL that Wine 8 lacks.
x86_64-w64-mingw32-g++-posix -shared -static -o "$root/bcryptprimitives.dll" -x c - <<'END'
unsigned char SystemFunction036(void* bytes, unsigned long count);  // RtlGenRandom
int ProcessPrng(void* bytes, unsigned long long count) { return SystemFunction036(bytes, count); }
END
# Under Wine, Python cannot start with a plain file for a standard stream.
windows_python() { wine "$root/python.exe" "$@" < /dev/null 2>&1 | cat; }
windows_python -X utf8 -m pytest -q "${@:-@tools/windows_tests.txt}"
(cd "$work" && windows_python -m vsmcore demo)
