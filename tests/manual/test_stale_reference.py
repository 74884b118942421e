"""The files in docs/reference/ are what `make reference` would write now."""

import importlib.util
import re
import subprocess
import sys

import pytest

from tests.manual.examples import ROOT
from tools.reference import commands, python

REMEDY = "the reference is out of date; run: make reference"
NEEDS_RAY = "vsmcore.distributed"


def lines_of(text):
    return text.strip().splitlines()


def written(name):
    return (ROOT / "docs/reference" / name).read_text(encoding="utf-8")


def written_python():
    """The page's opening, and each module's section by its name."""
    opening, *sections = re.split(r"(?m)^(?=## )", written("python.md"))
    return opening, {section.split()[1]: section for section in sections}


def test_the_commands_are_current():
    assert lines_of(written("commands.md")) == lines_of(commands.page()), REMEDY


def test_the_list_of_modules_is_current():
    opening, sections = written_python()
    assert lines_of(opening) == lines_of(python.opening()), REMEDY
    assert list(sections) == python.MODULES, REMEDY


@pytest.mark.parametrize("module", [name for name in python.MODULES if name != NEEDS_RAY])
def test_a_module_is_current(module):
    _, sections = written_python()
    assert lines_of(sections.get(module, "")) == lines_of(python.section(module)), REMEDY


@pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="Ray is not installed")
def test_the_module_of_clusters_is_current():
    """In a process of its own, since importing Ray changes `sys.path` for every later test."""
    code = f"from tools.reference import python; print(python.section({NEEDS_RAY!r}))"
    command = [sys.executable, "-X", "utf8", "-c", code]
    section = subprocess.check_output(command, cwd=ROOT, encoding="utf-8")
    _, sections = written_python()
    assert lines_of(sections[NEEDS_RAY]) == lines_of(section), REMEDY
