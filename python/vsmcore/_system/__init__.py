"""What differs between operating systems. `posix` and `windows` define the same names."""

import sys

if sys.platform == "win32":
    from vsmcore._system import windows as system
else:
    from vsmcore._system import posix as system

__all__ = ["system"]
