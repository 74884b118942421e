"""Real English that every install has: the docstrings and comments of Python and its libraries."""

import importlib.util
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

_PACKAGES = ("numpy", "scipy", "sklearn")
_SKIPPED_FOLDERS = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings"}
# Parsing thousands of modules properly would take longer than the training.
_PROSE = re.compile(r'"""(.*?)"""|\'\'\'(.*?)\'\'\'|(#[^\n]*(?:\n[ \t]*#[^\n]*)*)', re.DOTALL)
_EXAMPLE = re.compile(r"^\s*>>>.*", re.DOTALL | re.MULTILINE)
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z][a-z]|[A-Z]{2,}(?![a-z]{2})|\b[Aa]\b")
_FEWEST_WORDS = 5


def paragraphs() -> Iterator[str]:
    """Lower-case words, with examples left out. `HTTPServer` and `http_server` are two words."""
    for path in _source_files():
        source = path.read_text(encoding="utf-8", errors="ignore")
        for groups in _PROSE.findall(source):
            for paragraph in _PARAGRAPH_BREAK.split("".join(groups)):
                words = _WORD.findall(_EXAMPLE.sub("", paragraph))
                if len(words) >= _FEWEST_WORDS:
                    yield " ".join(words).lower()


def _source_files() -> Iterator[Path]:
    specs = filter(None, map(importlib.util.find_spec, _PACKAGES))
    packages = [folder for spec in specs for folder in spec.submodule_search_locations or ()]
    for root in [sysconfig.get_path("stdlib"), *packages]:
        yield from _python_files_under(Path(root))


def _python_files_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.suffix == ".py" and path.is_file():
            yield path
        elif path.is_dir() and path.name not in _SKIPPED_FOLDERS:
            yield from _python_files_under(path)
