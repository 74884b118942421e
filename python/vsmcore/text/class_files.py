"""Labels from the names of files: a file for each class, or a folder for each."""

import collections
import os
import re

from vsmcore import _files
from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore.text.labelled_lines import Example

_SEPARATOR = re.compile(r"([\W_]+)")
_SPLIT_NAMES = {"train", "training", "dev", "val", "valid", "validation", "test", "testing"}


def labelled_by_name(
    files: list[tuple[PathLike, list[Example]]], format: str | None
) -> list[Example]:
    """A class's file has a text on each line, and a class's folder has a text in each file."""
    if len(files) < 2:
        raise DataError(
            f"{_files.display_name(files[0][0])} has no labels that can be recognised; give its "
            "--format, or its --column and --label-column (format=, column=, label_column=), or "
            "give a file for each class"
        )
    paths = [os.path.abspath(_files.uncompressed_name(path)) for path, _ in files]
    folders = [os.path.basename(os.path.dirname(path)) for path in paths]
    names = [os.path.basename(path) for path in paths]
    n_folders = len(set(folders))
    is_by_folder = format == "folders" or n_folders > 1
    is_text_a_file = format == "folders" or 1 < n_folders < len(files)
    labels = folders if is_by_folder else _differing_parts(names)
    has_long_file = any(len(lines) > 1 for _, lines in files)
    if format != "folders" and is_text_a_file and has_long_file and _are_shared(names):
        raise DataError(
            f"{_files.display_name(files[0][0])} may hold a text on each line, of the class that "
            f"the file names, or be one text of the class {folders[0]!r}; for the first, name the "
            "files of one folder, and for the second, give --format folders (format='folders')"
        )
    if format is None and {label.lower() for label in labels} <= _SPLIT_NAMES:
        raise DataError(
            f"the names would make {' and '.join(map(repr, sorted(set(labels))))} the classes, "
            "but those look like parts of a data set; name the files of one part, or, if they are "
            f"classes, give --format {'folders' if is_text_a_file else 'lines'} (format=)"
        )
    examples = []
    for (path, lines), label in zip(files, labels, strict=True):
        texts = [str(line.text) for line in lines]
        if is_text_a_file:
            texts = [" ".join(texts)]
        examples += [Example(_files.display_name(path), text, label) for text in texts]
    return examples


def _are_shared(names: list[str]) -> bool:
    """Whether most names recur in other folders and are words, as those of classes would be."""
    counts = collections.Counter(names)
    n_shared = sum(counts[name] > 1 and not re.search(r"\d", name) for name in names)
    return 2 * n_shared > len(names)


def _differing_parts(names: list[str]) -> list[str]:
    """pos and neg, for reviews.pos and reviews.neg."""
    parts = [_SEPARATOR.split(name) for name in names]
    for end in (0, -1):
        while all(len(one) > 1 and one[end] == parts[0][end] for one in parts):
            for one in parts:
                del one[end]
    return ["".join(one) for one in parts]
