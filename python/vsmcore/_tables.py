"""Tables for terminals, notebooks and web pages. Every cell is text, whatever it holds."""

import html
from collections.abc import Iterable, Sequence

_STYLE = """
body { font: 15px system-ui, sans-serif; margin: 2em auto; max-width: 62em; padding: 0 1em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 2em 0; width: 100% }
caption { font-weight: 600; padding: .4em .6em }
td, th { border-top: 1px solid #8884; padding: .35em .6em; text-align: right }
"""
_LEFT = ' style="text-align: left"'


def as_lines(rows: Sequence[Sequence[str]], left_columns: int = 1, indent: str = "") -> list[str]:
    """The first columns are aligned left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligners = [str.ljust] * left_columns + [str.rjust] * len(widths)
    cells = (zip(aligners, row, widths, strict=False) for row in rows)
    return [indent + "  ".join(pad(cell, n) for pad, cell, n in row).rstrip() for row in cells]


def as_html(caption: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """The classes keep Jupyter's MathJax from reading `$` as mathematics."""
    lines = [_row("td", row) for row in rows]
    if header:
        lines.insert(0, _row("th", header))
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption{_LEFT}>{html.escape(caption)}'
        f"</caption>{''.join(lines)}</table>"
    )


def as_page(title: str, introduction: str, tables: Iterable[str]) -> str:
    """It needs no other file."""
    title = html.escape(title)
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>{title}</title><style>{_STYLE}</style>\n<h1>{title}</h1>"
        f"<p>{html.escape(introduction)}</p>\n{''.join(tables)}</html>\n"
    )


def _row(tag: str, cells: Sequence[object]) -> str:
    elements = (
        f"<{tag}{'' if column else _LEFT}>{html.escape(str(cell))}</{tag}>"
        for column, cell in enumerate(cells)
    )
    return f"<tr>{''.join(elements)}</tr>\n"
