"""The race with PyTorch that `make gpu-check` runs, rehearsed on the emulator."""

import pytest

from benchmarks.gpu import race
from benchmarks.gpu.card import Card


@pytest.mark.parametrize(
    ("name", "ratio", "verdict"),
    [
        ("dcnn", 1.99, "floor of 2x MISSED"),
        ("lstm", 1, "floor of 1x met"),
        ("lbl-nce", 10, "goal of 10x met"),
        ("lbl-tree", 0.1, ""),
    ],
)
def test_verdicts(name, ratio, verdict):
    assert race.verdict(name, ratio) == verdict


def test_all_are_raced_and_an_h100_must_reach_the_floors(shim, real_data, monkeypatch, capsys):
    monkeypatch.setattr(race, "allow_fastest_arithmetic", lambda: None)
    monkeypatch.setattr(race, "is_h100", lambda: True)
    monkeypatch.setattr(race, "TARGETS", {"lstm": race.Target(1e9, 1e9), "dcnn": race.Target(0, 0)})
    with pytest.raises(SystemExit, match=r"below the floor: lstm$"):
        race.main(Card(is_emulated=True))
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines()[-4:]]
    assert [row[0] for row in rows] == ["| lbl-nce", "| lbl-tree", "| lstm", "| dcnn"]
    for row in rows:
        ours, sparse, dense = (float(cell.replace(",", "")) for cell in row[1:4])
        assert float(row[5].rstrip("x")) == pytest.approx(ours / max(sparse, dense), abs=0.01)
