"""The peers that stay out of the environment, because their names or their NumPy would clash."""

import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "build/peers"
# What pip installs in each one's folder.
REQUIREMENTS = {
    "fasttext": ["fasttext-wheel", "numpy<2"],  # Its `predict` fails on NumPy 2.
    "fasttext-new": ["--no-deps", "fasttext-new"],
    "fasttext-turbo": ["fasttext-turbo", "numpy<2"],
    "model2vec": ["model2vec"],
    "pecanpy": ["--no-deps", "pecanpy", "numba", "llvmlite", "numba-progress"],
    "wordllama": ["--no-deps", "wordllama"],  # Only its model is read.
}
PROGRAMS = {"fasttext": "fastText", "lmplz": "KenLM", "build_binary": "KenLM", "query": "KenLM"}


def folder_of(peer: str) -> Path:
    """The folder to import it from. It is installed on first use."""
    folder = FOLDER / peer
    if not folder.exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-warn-conflicts"]
        subprocess.run([*install, "--target", folder, *REQUIREMENTS[peer]], check=True)
    return folder


def program(name: str) -> Path:
    if not (path := shutil.which(name)):
        raise SystemExit(
            f"put {PROGRAMS[name]}'s program {name} on the PATH, built for this processor"
        )
    return Path(path)
