#!/usr/bin/env bash
# Tries a wheel as a user would: in a fresh environment outside the checkout, with no compiler.
# Then again on an emulated processor that lacks AVX, which needs qemu-user.
set -euo pipefail
python=$1 wheel=$(realpath "$2")

test "$(stat -c %s "$wheel")" -lt 60000000
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
cd "$home"
"$python" -m venv venv
PATH=$home/venv/bin pip install --quiet --only-binary :all: "$wheel"
PATH=$home/venv/bin vsmcore info
PATH=$home/venv/bin vsmcore demo

without_avx() { qemu-x86_64 -cpu Nehalem venv/bin/python -m vsmcore "$@"; }
without_avx info --json | grep '"simd_levels":\["baseline"\]'
venv/bin/python -c 'import this' | venv/bin/python -c 'print(open(0).read() * 20)' > text
for model in word2vec counts ngram neural-lm; do
  without_avx train "$model" text -o model.vsm --quiet
done
