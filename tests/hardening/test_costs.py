"""Threads and memory stay in step with the work, whatever is asked for."""

import threading
import tracemalloc

import numpy as np
import pytest

import vsmcore as vsm
from tests.samples import topic_sentences
from vsmcore.backend import cores, parallel, sparse
from vsmcore.cli.app import main
from vsmcore.text import word_index

TEXT = topic_sentences(3000)


@pytest.mark.parametrize(
    "model",
    [
        vsm.CountModel(dim=16, memory="100K", threads=64),
        vsm.NgramLM(smoothing="witten-bell", memory="100K", threads=64),
    ],
    ids=["counts", "n-grams"],
)
def test_counting_runs_no_more_threads_than_cores(model, monkeypatch):
    from concurrent import futures

    asked = []

    def noting(function, position):
        return lambda *arguments: (asked.append(arguments[position]), function(*arguments))[1]

    monkeypatch.setattr(cores, "allowed_cores", lambda: 2)
    monkeypatch.setattr(futures, "ThreadPoolExecutor", noting(futures.ThreadPoolExecutor, 0))
    monkeypatch.setattr(sparse, "sparse_product", noting(sparse.sparse_product, -1))
    model.fit(TEXT)
    assert set(asked) == {2}


@pytest.mark.parametrize("kind", [vsm.CountModel, vsm.NgramLM])
def test_a_budget_that_has_lost_its_unit_is_refused(kind):
    with pytest.raises(vsm.SettingError, match=r"memory is 4 bytes.*as in 500M or 4G"):
        kind(memory=4).fit(TEXT)


def test_python_threads_that_cannot_start_are_refused(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    with pytest.raises(vsm.DeviceError, match=r"cannot start 8 threads.*use fewer"):
        parallel.do_in_parallel(abs, range(9), 8)


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("ending", ["", "\n", " \n\n"])
def test_long_lines_are_read_alike_in_parts(monkeypatch, tmp_path, lowercase, ending):
    words = np.random.default_rng(0).choice(["a", "B", "ΟΔΟΣ", "é", "z", "", "\n"], 3000)
    (path := tmp_path / "text").write_text(" ".join(words) + " a" * 50 + ending, encoding="utf-8")
    model = vsm.NgramLM(smoothing="witten-bell", lowercase=lowercase).fit(["a B ΟΔΟΣ é a"])
    whole = model.score(path)
    monkeypatch.setattr(word_index, "_LONG_BLOCK", 100)
    monkeypatch.setattr(word_index, "_PART", 7)
    np.testing.assert_array_equal(model.score(path), whole)


@pytest.mark.parametrize("length", [65_536, 65_537, 131_071, 131_072, 131_073])
def test_a_long_sentence_scores_the_sum_of_its_tokens(length):
    words = np.random.default_rng(0).choice(list("abc"), length).tolist()
    model = vsm.NgramLM(smoothing="witten-bell").fit([words[:300]])
    sentences = [["a"], words, ["b", "c"]]
    by_token = model.score(sentences, per_token=True)
    assert model.score(sentences).tolist() == [scores.cumsum()[-1] for scores in by_token]


@pytest.mark.parametrize(
    ("model", "most_bytes_a_token"),
    [
        (vsm.NgramLM(smoothing="witten-bell", lowercase=True), 12),
        (vsm.NeuralLM(architecture="lbl", output="tree", dim=2, window=1, epochs=1), 32),
    ],
    ids=["n-grams", "neural"],
)
def test_a_long_line_costs_a_few_numbers_a_token(
    model, most_bytes_a_token, monkeypatch, tmp_path, capsys
):
    """One emoji makes Python's string of the whole line take four bytes a character."""
    n_tokens = 2_000_000
    monkeypatch.setattr(word_index, "_LONG_BLOCK", 1 << 20)
    monkeypatch.setattr(word_index, "_PART", 1 << 16)
    monkeypatch.chdir(tmp_path)
    model.fit(["cat sat", "sat cat cat"]).save("lm.vsm")
    line = "\N{CAT} " + "cat sat " * (n_tokens // 2)
    (tmp_path / "text").write_text(line, encoding="utf-8")
    (tmp_path / "short").write_text("cat")

    def score(name):
        with pytest.raises(SystemExit, match="0"):
            main(["score", "lm.vsm", name])
        return float(capsys.readouterr().out)

    score("short")  # Imports are not counted.
    tracemalloc.start()
    try:
        total = score("text")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < most_bytes_a_token * n_tokens
    scores = model.score(line[:26], per_token=True)
    assert total == pytest.approx(scores[-3:-1].sum() * n_tokens / 2, rel=1e-4)


def test_results_that_are_abandoned_wait_for_no_thread(monkeypatch):
    joined = []
    join = threading.Thread.join
    monkeypatch.setattr(threading.Thread, "join", lambda one: (joined.append(one), join(one)))
    results = parallel.in_parallel(abs, range(9), 2)
    next(results)
    results.close()
    assert not joined
    assert list(parallel.in_parallel(abs, range(-3, 0), 2)) == [3, 2, 1]
    assert joined
