"""Moving a mapped file to huge pages, on which reads at random seldom miss the TLB."""

import contextlib
import mmap
import sys

_MADV_COLLAPSE = 25  # From Linux 6.1 on. Python has no name for it.


def use_huge_pages(mapping: mmap.mmap) -> None:
    """Reads all of the file. It stays so in the page cache, for other processes too."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # Not every kernel and file system can.
            mapping.madvise(mmap.MADV_HUGEPAGE)
            mapping.madvise(_MADV_COLLAPSE)
