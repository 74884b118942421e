"""Markdown that reads the same in a checkout, on GitHub and on the built site."""

import re
from collections.abc import Iterable, Sequence

NOTICE = "<!-- Written by `make reference`. Change the code, and run that again. -->"


def joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def escaped(text: str) -> str:
    """Outside code, <unk> would be taken for a tag, and __label__ or a * for emphasis."""

    def replacement(found: re.Match[str]) -> str:
        if found["code"]:
            return found["code"]
        if found["name"]:
            return f"`{found['name']}`"
        return "\\*"

    return re.sub(
        r"(?P<code>`[^`]*`)|(?P<name></?\w+>|\b__\w+)|(?<! )\*|\*(?! )", replacement, text
    )


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """No cell may hold a bar in code, since GitHub and MkDocs escape it in different ways."""

    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)])


def link_to(heading: str) -> str:
    anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    return f"[`{heading}`](#{anchor})"
