import shutil

import pytest

from tests.manual.examples import ROOT
from tests.manual.matching import matches
from tests.manual.transcripts import run_tutorial

needs_unix_tools = pytest.mark.skipif(not shutil.which("tr"), reason="there are no Unix tools")


@needs_unix_tools
@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/tutorials/*.md")), ids=lambda one: one.stem)
def test_a_tutorial_prints_what_it_shows(page, request, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    data = tmp_path
    if "$ curl " in text or "vsm.datasets" in text:
        data = request.getfixturevalue("real_data").resolve()
    monkeypatch.setenv("VSMCORE_DATA", str(data))
    monkeypatch.chdir(tmp_path)
    if report := run_tutorial(page, data):
        pytest.fail(report, pytrace=False)


@needs_unix_tools
def test_other_output_is_reported(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```console\n$ printf 'a b' | tr a c\na b\n$ printf d\nd\n```\n"
        "```python\n>>> 1 + 1\n3\n>>> 0.501\n0.5\n```\n"
    )
    report = run_tutorial(page, tmp_path)
    assert "Shown:\na b\nPrinted:\nc b\n" in report
    assert "1 + 1" in report
    assert "printf d" not in report
    assert "0.501" not in report


@pytest.mark.parametrize(
    ("shown", "printed", "is_match"),
    [
        ("cat  0.759", "cat 0.751", True),
        ("cat  0.759", "cat 0.72", False),
        ("cat  0.759", "cat -0.759", False),
        ("cat  0.759", "cat nan", False),
        ("cat  0.759", "dog 0.759", False),
        ("perplexity 45.26", "perplexity 45.6", True),
        ("perplexity 45.26", "perplexity 46.0", False),
        ("0.171..0.312", "0.172..0.314", True),
        ("0.171..0.312", "0.172..0.412", False),
        ("[0.53..., 1]", "[0.5339571, 1]", True),
        ("[0.53..., 1]", "[0.6339571, 1]", False),
        ("18,077 kept", "18,078 kept", True),
        ("18,077 kept", "18,080 kept", False),
        ("6 classes", "7 classes", False),
        ("t1000.vsm", "t1001.vsm", False),
        ("loss 2.5, 5.1 million words/s", "loss 2.5, 912,057 words/s", True),
        ("loss 2.5, 5.1 million words/s", "loss 2.9, 5.1 million words/s", False),
        ("9 words, in 0.7 s", "9 words, in 1,031.2 s", True),
        ("a\n...\nd", "a\nb\nc\nd", True),
        ("a\n...\nd", "a\nb\nc", False),
        ("a ... 0.5", "a b c 0.5", True),
        ("a ... 0.5", "a b c 10.5", False),
        ("a", "a\nwarning: b", False),
        ("a\nb", "b\na", False),
    ],
)
def test_what_counts_as_the_same_output(shown, printed, is_match):
    assert matches(shown, printed) == is_match
