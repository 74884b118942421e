"""`make bench` writes the tables of docs/speed.md, and the README repeats only what they show."""

import re

import pytest
from click.testing import CliRunner

from benchmarks import speed_page
from tests.manual.examples import ROOT

PAGE = """Run `make bench-a` like this:

`make bench-a ARGS="x y"`

| Old |
|---|
| 1 |

| Older |
|---|

Words.

`make bench-plot`

![A plot](plot.png)

`make bench-b`
"""
OUTPUTS = {
    'make bench-a ARGS="x y"': "python -m benchmarks.a\n\n| New |\n|---|\n| 2 |\nDone\n",
    "make bench-plot": "Drawn\n",
    "make bench-b": "| One |\n|---|\n\n| Two |\n|---|\n",
}
WRITTEN = """Run `make bench-a` like this:

`make bench-a ARGS="x y"`

| New |
|---|
| 2 |

Words.

`make bench-plot`

![A plot](plot.png)

`make bench-b`

| One |
|---|

| Two |
|---|
"""
FIGURE = re.compile(r"\d[\d,]*(?:\.\d+)?")


def test_only_the_tables_under_a_command_are_replaced():
    assert speed_page.commands_in(PAGE) == list(OUTPUTS)
    assert speed_page.with_tables(PAGE, OUTPUTS) == WRITTEN
    assert speed_page.with_tables(WRITTEN, OUTPUTS) == WRITTEN


@pytest.mark.posix
def test_a_failure_leaves_the_page_alone_and_the_run_can_go_on(tmp_path, monkeypatch):
    page = tmp_path / "speed.md"
    for name, path in {"ROOT": tmp_path, "PAGE": page, "OUTPUTS": tmp_path / "kept"}.items():
        monkeypatch.setattr(speed_page, name, path)
    page.write_text("`make bench-b`\n\n`make bench-a`\n")
    (tmp_path / "Makefile").write_text("bench-%:\n\t@cat $*.txt\n")
    (tmp_path / "a.txt").write_text("| 1 |\n")
    assert "make bench-b failed" in CliRunner().invoke(speed_page.main).output
    assert "|" not in page.read_text()

    (tmp_path / "a.txt").write_text("| 2 |\n")
    (tmp_path / "b.txt").write_text("| 3 |\n")
    CliRunner().invoke(speed_page.main, ["--resume"])
    assert FIGURE.findall(page.read_text()) == ["3", "1"]
    CliRunner().invoke(speed_page.main)
    assert FIGURE.findall(page.read_text()) == ["3", "2"]


def test_each_figure_in_the_readme_is_in_the_section_that_it_links_to():
    _, *parts = re.split(r"^#+ (.*)\n", speed_page.PAGE.read_text("utf-8"), flags=re.MULTILINE)
    anchors = [heading.lower().replace(" ", "-") for heading in parts[::2]]
    sections = dict(zip(anchors, parts[1::2], strict=True))
    readme = (ROOT / "README.md").read_text("utf-8")
    rows = re.findall(r"^\| \[.*\]\(docs/speed\.md#(.*?)\).*? \|(.*)", readme, re.MULTILINE)
    assert rows
    for anchor, cells in rows:
        assert set(FIGURE.findall(cells)) <= set(FIGURE.findall(sections[anchor])), anchor


def test_every_benchmark_that_the_manual_names_can_be_made():
    makefile = (ROOT / "Makefile").read_text().replace("\\\n", "")
    targets = {*re.search(r"BENCHMARKS := (.*)", makefile)[1].split(), "distributed"}
    manual = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/**/*.md"))
    assert set(re.findall(r"make bench-(\w+)", manual)) == targets
    assert all((ROOT / f"benchmarks/{name}.py").exists() for name in targets)
