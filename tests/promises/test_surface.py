"""A program that was written against a release keeps working."""

import subprocess
import sys

import pytest

from tests.promises import surface


def test_no_public_name_or_argument_has_gone():
    found = [pair for suffix in surface.MODULES for pair in surface.names_in(suffix)]
    assert surface.broken_promises("python", found) == []


def test_no_command_or_flag_has_gone():
    assert surface.broken_promises("commands", surface.flags_in()) == []


@pytest.mark.parametrize(
    ("later", "is_compatible"),
    [
        (lambda a, b=1, *, c=2: 0, True),
        (lambda a=0, b=1, c=2, *, d=3: 0, True),
        (lambda z, b=1, *, c=2: 0, False),
        (lambda a, b=5, *, c=2: 0, False),
        (lambda a, *, b=1, c=2: 0, False),
        (lambda a, b=1: 0, False),
        (lambda a, b=1, *, c=2, d: 0, False),
    ],
)
def test_what_counts_as_a_break(later, is_compatible):
    released = surface.arguments_of(lambda a, b=1, *, c=2: 0)
    assert (not surface.breaks(released, surface.arguments_of(later))) == is_compatible


def test_families_load_on_first_use():
    script = "import sys, vsmcore; vsmcore.Word2Vec; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "vsmcore.words" in loaded
    assert not {"vsmcore.lm", "scipy", "sklearn", "click", "ray", "torch"} & set(loaded)
