"""The standard test sets, by name, in the folder that VSMCORE_DATA names."""

import os
from pathlib import Path

from vsmcore import _files
from vsmcore._errors import MissingFileError, did_you_mean
from vsmcore._files import PathLike

FILES = {
    "google": "analogy/google/questions-words.txt.gz",
    "msr": "analogy/msr/msr.txt.gz",
    "wordsim353": "similarity/wordsim353/combined.tab",
    "wordsim353-similarity": "similarity/wordsim353/wordsim_similarity_goldstandard.txt",
    "wordsim353-relatedness": "similarity/wordsim353/wordsim_relatedness_goldstandard.txt",
    "simlex999": "similarity/simlex999/SimLex-999.txt",
    "men": "similarity/men/MEN_dataset_natural_form_full",
    "men-dev": "similarity/men/MEN_dataset_lemma_form.dev",
    "men-test": "similarity/men/MEN_dataset_lemma_form.test",
    "rg65": "similarity/rg65/EN-RG-65.txt",
    "rare-words": "similarity/rare-words/EN-RW-STANFORD.txt",
}


def locate(name: PathLike) -> PathLike:
    """The file of a standard set. Anything else is taken as a path."""
    if not isinstance(name, str) or os.path.isfile(_files.local_path(name)):
        return name
    if name.lower() in FILES:
        if path := _path_of(name.lower()):
            return path
        raise MissingFileError(
            f"to use {name!r}, set VSMCORE_DATA to a folder that holds {FILES[name.lower()]}"
        )
    if name.replace("-", "").isalnum():
        known = did_you_mean(name, FILES) or f"; the sets are {', '.join(FILES)}"
        raise MissingFileError(f"{name!r} is neither a file nor a standard test set{known}")
    return name


def available() -> list[str]:
    return [name for name in FILES if _path_of(name)]


def _path_of(name: str) -> Path | None:
    if not (folder := os.environ.get("VSMCORE_DATA")):
        return None
    path = Path(folder).expanduser() / FILES[name]
    return next(
        (form for form in (path, path.with_name(path.name.removesuffix(".gz"))) if form.is_file()),
        None,
    )
