"""Images and their captions, in the forms that people have them."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files
from vsmcore._errors import DataError, MissingFileError, SettingError, quoted
from vsmcore._files import PathLike
from vsmcore.joint import features, texts
from vsmcore.joint.images import pictures
from vsmcore.text import sources
from vsmcore.text.delimited import numbered_lines
from vsmcore.text.file_options import FileOptions
from vsmcore.text.tables import Table
from vsmcore.vectors import Vectors

_HEADINGS = (
    re.compile(r"(?i)(image|file|picture)s?(_?(name|id))?|name"),
    re.compile(r"(?i)(caption|comment|text|sentence|description)s?"),
)


class Images(NamedTuple):
    """Either `features` or `paths`. The images of a bare matrix are named by their rows."""

    names: list[Any]
    features: NDArray[np.float32] | None
    paths: list[PathLike]

    def features_of(
        self, rows: Any, encoder: str | None, progress: bool | None
    ) -> NDArray[np.float32]:
        if self.features is not None:
            return self.features[rows]  # type: ignore[no-any-return]
        if encoder is None:
            raise SettingError(
                "this model learned from features; set image_encoder to what made them"
            )
        return pictures.features_of([self.paths[row] for row in rows], encoder, progress)


class Captioned(NamedTuple):
    """Caption i is of the image `rows[owners[i]]`."""

    images: Images
    rows: NDArray[np.intp]
    captions: list[Any]
    owners: NDArray[np.intp]


def is_one_image(images: Any) -> bool:
    if isinstance(images, str | os.PathLike):
        return _files.suffix_of(images) in pictures.SUFFIXES and os.path.isfile(
            _files.local_path(images)
        )
    return features.are_features(images) and np.ndim(images) == 1


def images_in(source: Any, encoding: str = "utf-8") -> Images:
    if isinstance(source, Vectors):
        return Images(list(source.keys), source._on_host(), [])
    if features.are_features(source):
        matrix = features.read([source] if is_one_image(source) else source)
        return Images(_names_beside(source, len(matrix), encoding), matrix, [])
    try:
        files = sources.find_files(source)
    except SettingError:
        raise SettingError(
            "images are a matrix of floats, Vectors, a .npy file or pictures"
        ) from None
    root = _files.local_path(source) if isinstance(source, str | os.PathLike) else ""
    if is_folder := os.path.isdir(root):
        files = [path for path in files if _files.suffix_of(path) in pictures.SUFFIXES]
    if not files:
        raise MissingFileError(f"there are no pictures in {source}")
    names = [Path(one).relative_to(root).as_posix() if is_folder else str(one) for one in files]
    return Images(names, None, files)


def captioned(source: Any, captions: Any, encoding: str = "utf-8") -> Captioned:
    """Images that have no caption are left out."""
    images = images_in(source, encoding)
    if isinstance(captions, str | os.PathLike | Mapping):
        named = (
            [("the captions", name, one) for name in captions for one in _own(captions[name])]
            if isinstance(captions, Mapping)
            else _caption_rows(captions, encoding)
        )
        listed = [
            (row, caption)
            for row, (*_, caption) in zip(_rows_of(images, named), named, strict=True)
        ]
    else:
        groups = list(map(_own, captions))
        texts.require_aligned({"images": len(images.names), "captions": len(groups)})
        listed = [(row, caption) for row, own in enumerate(groups) for caption in own]
    if not listed:
        raise DataError(f"{texts.name_of(captions, 'the captions')}: there are no captions")
    rows, owners = np.unique([row for row, _ in listed], return_inverse=True)
    return Captioned(images, rows, [caption for _, caption in listed], owners)


def _own(captions: Any) -> list[Any]:
    if not isinstance(captions, Iterable):
        raise DataError(f"expected a caption or a list of them, not {captions!r}")
    return [captions] if isinstance(captions, str) else list(captions)


def _rows_of(images: Images, named: list[tuple[str, Any, Any]]) -> list[int]:
    """A picture may be named without its folders, if no other has that name."""
    rows: dict[str, int | None] = {}
    for row, name in enumerate(map(str, images.names)):
        short = os.path.basename(name)
        rows[short] = None if short in rows else row
    rows |= {str(name): row for row, name in enumerate(images.names)}
    found = []
    for place, name, _ in named:
        if (own := rows.get(str(name), rows.get(re.sub(r"#\d+$", "", str(name))))) is None:
            is_bare = not isinstance(images.names[0], str)
            hint = "; name the rows, by Vectors or a .txt beside the .npy" if is_bare else ""
            raise DataError(
                f"{place}: no image, or more than one, is named {quoted(str(name))}{hint}"
            )
        found.append(own)
    return found


def _caption_rows(path: PathLike, encoding: str) -> list[tuple[str, Any, Any]]:
    """The columns are found by their headings, or else are the first two."""
    table = Table(path, FileOptions(encoding=encoding))
    if table.format in ("jsonl", "parquet"):
        columns = ["image", "caption"]
    else:
        columns = table.find_headings(_HEADINGS) or ["1", "2"]
    found = []
    for place, (name, value), _ in table.rows(columns):
        caption = table.text_of(value, place, "caption")
        if str(name).strip() or str(caption).strip():
            found.append((place, str(name).strip(), caption))
    return found


def _names_beside(source: Any, count: int, encoding: str) -> list[Any]:
    """For a.npy or a.features.npy, the lines of a.images.txt or a.txt."""
    if isinstance(source, str | os.PathLike):
        stem = re.sub(r"(?i)(\.features)?\.npy(\.\w+)?$", "", _files.local_path(source))
        for path in filter(os.path.isfile, [f"{stem}.images.txt", f"{stem}.txt"]):
            names = [line.strip() for _, line in numbered_lines(path, encoding)]
            texts.require_aligned({os.fspath(source): count, path: len(names)})
            return names
    return list(range(count))
