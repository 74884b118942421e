"""The command line. Results go to standard output, and progress to standard error."""

from vsmcore.cli.app import main

__all__ = ["main"]
