"""Real English that every install has: the prose in the docstrings of Python and its libraries."""

import importlib.util
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

_PACKAGES = ("numpy", "scipy", "sklearn")
_SKIPPED_FOLDERS = {"site-packages", "dist-packages", "test", "tests", "idle_test"}
_EXAMPLE = re.compile(r"^\s*>>>.*", re.DOTALL | re.MULTILINE)
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_WORD = re.compile(r"[a-z]{2,}|\ba\b")
_FEWEST_WORDS = 5


def paragraphs() -> Iterator[str]:
    """Lower-case words, with examples left out."""
    for path in _source_files():
        source = path.read_text(encoding="utf-8", errors="ignore")
        # Parsing thousands of modules properly would take longer than the training.
        for docstring in source.split('"""')[1::2]:
            for paragraph in _PARAGRAPH_BREAK.split(docstring):
                words = _WORD.findall(_EXAMPLE.sub("", paragraph).lower())
                if len(words) >= _FEWEST_WORDS:
                    yield " ".join(words)


def _source_files() -> Iterator[Path]:
    specs = filter(None, map(importlib.util.find_spec, _PACKAGES))
    packages = [folder for spec in specs for folder in spec.submodule_search_locations or ()]
    for root in [sysconfig.get_path("stdlib"), *packages]:
        yield from _python_files_under(Path(root))


def _python_files_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.suffix == ".py":
            yield path
        elif path.is_dir() and path.name not in _SKIPPED_FOLDERS:
            yield from _python_files_under(path)
