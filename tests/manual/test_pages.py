import re
import runpy
import sys

import pytest

from tests.manual.examples import ROOT, write_crawl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # Of toy text.
ELSEWHERE = {"distributed.md", "torch.md"}  # Under their own targets.
PAGES = [
    page.relative_to(ROOT)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if page.name not in ELSEWHERE
    and re.search(r"```python|```sh\n[^`]*(?<=\n)vsmcore ", page.read_text())
]


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_the_examples_run(run_page, page, request):
    if page.name == "gpu.md":
        request.getfixturevalue("shim")
    if page.name == "filtering.md":
        write_crawl()
    assert run_page(page) > 0


def test_the_example_of_items(capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["next_item.py"])
    runpy.run_path(str(ROOT / "examples/next_item.py"), run_name="__main__")
    assert float(capsys.readouterr().out.split()[-1]) > 0.3  # Chance is 0.02.
