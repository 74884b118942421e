"""The objects that a folder or a glob names in a store such as S3."""

import fnmatch
import re

from vsmcore._errors import MissingFileError, import_extra
from vsmcore._files.names import file_errors


def objects_named_by(url: str) -> list[str]:
    """In order. As in an object store's own tools, `*` matches `/` too.

    A folder ends in `/`. As on a disk, its hidden files are left out.
    """
    if url.startswith("http") or not re.search(r"[*?[]|/$", url):
        return [url]
    fs = import_extra("pyarrow.fs", "parquet")
    folder = re.split(r"[*?[]", url)[0].rpartition("/")[0]
    with file_errors("list", folder):
        store, root = fs.FileSystem.from_uri(folder)
        entries = store.get_file_info(fs.FileSelector(root, recursive=True))
    below = (one.path[len(root) :] for one in entries if one.is_file)
    shows_hidden = "/." in url[len(folder) :]
    names = sorted(folder + name for name in below if shows_hidden or "/." not in name)
    if found := fnmatch.filter(names, url + "*" * url.endswith("/")):
        return found
    raise MissingFileError(f"no file matches {url}")
