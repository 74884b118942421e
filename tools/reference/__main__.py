from pathlib import Path

from tools.reference import commands, python

FOLDER = Path(__file__).parents[2] / "docs/reference"

for name, page in [("python.md", python.page()), ("commands.md", commands.page())]:
    (FOLDER / name).write_text(page, encoding="utf-8", newline="\n")
