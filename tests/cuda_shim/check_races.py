"""ThreadSanitizer catches what it claims to. Only `make test-races` runs this file."""

import subprocess
import sys

import pytest

from tests.cuda_shim.broken_kernels import run


@pytest.mark.parametrize(
    ("name", "grid"),
    [
        ("plain count of blocks", {"blocks": 2}),
        ("plain count of warps", {}),
        ("plain count of lanes", {"threads": 32}),
        ("plain count of jobs", {"blocks": 2, "threads": 32}),
        ("missing barrier", {}),
        ("shuffle for a warp barrier", {}),
        ("unmarked racing load", {"blocks": 2}),
    ],
)
def test_a_race_ends_the_process(name, grid):
    script = f"from tests.cuda_shim.broken_kernels import run; run({name!r}, **{grid})"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode != 0
    assert "ThreadSanitizer: data race" in result.stderr
    assert "broken_kernels.cu" in result.stderr


@pytest.mark.parametrize(
    ("name", "blocks", "first"),
    [
        ("atomic count", 20, 20 * 64),
        ("plain count of blocks", 1, 1),
        ("sound", 1, 63),
        ("warp barrier", 1, 1),
        ("marked racing load", 20, 20),
    ],
)
def test_sound_kernels_pass(name, blocks, first):
    error, out = run(name, blocks=blocks)
    assert (error, out[0]) == ("", first)
