"""What a path or a URL says about its file, and how messages name it."""

import contextlib
import os
import posixpath
import re
from collections.abc import Iterator

from vsmcore._errors import FileError, MissingFileError

PathLike = str | os.PathLike[str]

STANDARD_INPUT = "-"
HUB_PREFIX = "hf://"  # Before the name of a model on Hugging Face.
_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
# In an object store's URL, any other "?" or "#" is part of the name.
_URL_WITH_QUERY = re.compile(r"(?is)(https?://[^?#]*|s3[anu]?://.*(?=\?versionId=))([?#].*)")
# After one of these, as in get.php?file=a.txt.gz, it is the query that names the file.
_SCRIPT_SUFFIXES = ("", ".asp", ".aspx", ".cgi", ".jsp", ".php")


class Span(str):
    """The name of a plain file, which reads as the lines that start in a range of its bytes."""

    start: int
    stop: int

    def __new__(cls, path: str, start: int = 0, stop: int = 0) -> "Span":
        span = super().__new__(cls, path)
        span.start = start
        span.stop = stop
        return span


def is_remote(path: PathLike) -> bool:
    """One letter is a drive, as in `C://data`, and not a URL's scheme."""
    return isinstance(path, str) and "://" in path and path.find("://") != 1


def is_on_hub(path: PathLike) -> bool:
    return os.fspath(path).startswith(HUB_PREFIX)


def is_folder(path: PathLike) -> bool:
    """One that exists, or a name that ends in a slash."""
    return os.fspath(path).endswith(("/", os.sep)) or os.path.isdir(local_path(path))


def local_path(path: PathLike) -> str:
    return os.path.expanduser(os.fspath(path))


def joined(folder: str, relative: str) -> str:
    """A URL has forward slashes on every system."""
    if is_remote(folder):
        return posixpath.join(folder, relative.replace(os.sep, "/"))
    return os.path.join(folder, relative)


def absolute_path(path: str) -> str:
    """A name that means the same in any working folder."""
    return path if is_remote(path) else os.path.abspath(local_path(path))


def display_name(path: PathLike) -> str:
    if isinstance(path, Span) and path.start:
        return f"{path} from byte {path.start:,}"
    return "standard input" if path == STANDARD_INPUT else os.fspath(path)


def compression_of(path: PathLike) -> str | None:
    """`.gz` for `wiki.vec.gz`, and for `https://host/wiki.vec.gz?download=1`."""
    name, _ = _split_query(path)
    suffix = os.path.splitext(name)[1].lower()
    return suffix if suffix in _COMPRESSIONS else None


def uncompressed_name(path: PathLike) -> str:
    """The path without a URL's query and without the suffix of its compression."""
    name, _ = _split_query(path)
    return os.path.splitext(name)[0] if compression_of(path) else name


def suffix_of(path: PathLike) -> str:
    """The suffix that names the format: `.vec` for `wiki.vec.gz`."""
    return os.path.splitext(uncompressed_name(path))[1].lower()


def with_suffix(path: PathLike, suffix: str) -> str:
    """A companion file: `counts.rows` for `counts.sm.gz` and `.rows`. A URL keeps its query."""
    _, query = _split_query(path)
    return os.path.splitext(uncompressed_name(path))[0] + suffix + query


def _split_query(path: PathLike) -> tuple[str, str]:
    name = os.fspath(path)
    url = _URL_WITH_QUERY.fullmatch(name)
    if url is None:
        return name, ""
    _, _, file = url[1].partition("://")[2].partition("/")
    if os.path.splitext(file)[1].lower() in _SCRIPT_SUFFIXES:
        return name, ""
    return url[1], url[2]


@contextlib.contextmanager
def file_errors(verb: str, path: PathLike) -> Iterator[None]:
    """Restates the system's errors as "cannot <verb> <path>: <reason>"."""
    try:
        yield
    except (FileError, BrokenPipeError):
        raise
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else FileError
        restated = kind(f"cannot {verb} {display_name(path)}: {error.strerror or error}")
        restated.errno = error.errno
        raise restated from error
