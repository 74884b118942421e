#!/usr/bin/env bash
# Cross-compiles the CPU's kernels for 64-bit Arm, and runs their tests under qemu.
# On Debian 12, it needs: apt-get install g++-aarch64-linux-gnu mmdebstrap qemu-user
set -euo pipefail
mkdir -p "$1"
work=$(realpath "$1") root=$(realpath "$1")/root

if [ ! -d "$root" ]; then
  mmdebstrap --variant=extract --architectures=arm64 --include=python3.11,libpython3.11-dev,libstdc++6 \
    bookworm "$root" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"}
  python -m pip install --quiet --target "$work/site" --only-binary :all: --python-version 3.11 \
    --platform manylinux2014_aarch64 --platform manylinux_2_28_aarch64 \
    click hypothesis msgspec numpy pytest scikit-learn scipy smart_open threadpoolctl tqdm usearch
fi
# Python takes this script for its own program, so that tests can start more Pythons.
cat > "$work/python" <<END
#!/bin/sh
PYTHONHOME="$root/usr" exec qemu-aarch64 -L "$root" -0 "\$0" "$root/usr/bin/python3.11" "\$@"
END
chmod +x "$work/python"

cmake -S . -B "$work/native" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DVSMCORE_CUDA=OFF \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_CXX_FLAGS="-idirafter $root/usr/include" \
  -DPython_EXECUTABLE="$work/python" -DPython_INCLUDE_DIR="$root/usr/include/python3.11" \
  -Dpybind11_DIR="$(python -m pybind11 --cmakedir)"
cmake --build "$work/native"
cp -r python/vsmcore "$work/site"
cmake --install "$work/native" --prefix "$work/site"
PYTHONPATH=$work/site "$work/python" -m pytest -q -k 'not shim and not two_to_the_31' \
  --ignore tests/backend/test_selection.py tests/backend tests/promises/test_released_files.py
