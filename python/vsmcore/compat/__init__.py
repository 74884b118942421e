"""Other libraries' interfaces over vsmcore's models. See docs/migrating.md."""

from vsmcore.compat.installing import install

__all__ = ["install"]
