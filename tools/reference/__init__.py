"""Writes docs/reference/ from the signatures, docstrings, settings and options in the code."""
