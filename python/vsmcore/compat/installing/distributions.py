"""What `importlib.metadata` says of the packages that are replaced."""

import importlib.metadata
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# Libraries ask for the build that they happen to depend on.
_OTHER_NAMES = {
    "fasttext": ["fasttext-wheel", "fasttext-numpy2", "fasttext-numpy2-wheel", "fasttext-predict"],
    "kenlm": ["pypi-kenlm"],
}


class _Distribution(importlib.metadata.Distribution):
    def __init__(self, name: str, package: str, version: str) -> None:
        self._texts = {
            "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            f"Summary: vsmcore.compat.{package}\n",
            "top_level.txt": f"{package}\n",
        }

    def read_text(self, filename: str) -> str | None:
        return self._texts.get(filename)

    def locate_file(self, path: Any) -> Path:
        return Path(__file__).parents[1] / str(path)


def distributions_of(
    versions: Mapping[str, str], wanted: str | None
) -> list[importlib.metadata.Distribution]:
    """Those of the packages in `versions`, or the one that is named."""
    return [
        _Distribution(name, package, version)
        for package, version in versions.items()
        for name in [package, *_OTHER_NAMES.get(package, [])]
        if not wanted or name == re.sub(r"[-_.]+", "-", wanted).lower()
    ]
