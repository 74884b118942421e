"""Each measurement of `make gpu-check` on the emulator, with only the files that it asks for."""

import importlib
import re

import pytest

from benchmarks.gpu import steps
from benchmarks.gpu.card import Card

pytest.importorskip("torch")

MEASUREMENTS = [step for step in steps.chosen([]) if step.prints_markdown]


@pytest.mark.filterwarnings("ignore::UserWarning")  # Of toy text.
@pytest.mark.parametrize("step", MEASUREMENTS, ids=lambda step: step.name)
def test_it_prints_whole_tables(step, shim, real_data, tmp_path, monkeypatch, capsys):
    for name in step.data:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).symlink_to(real_data / name)
    monkeypatch.setenv("VSMCORE_DATA", str(tmp_path))
    importlib.import_module(f"benchmarks.gpu.{step.name}").main(Card(is_emulated=True))
    tables = re.findall(r"(?m)(?:^\|.*\n)+", capsys.readouterr().out)
    assert tables
    for table in tables:
        widths = [row.count("|") for row in table.splitlines()]
        assert len(widths) > 3
        assert len(set(widths)) == 1
