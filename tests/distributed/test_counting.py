import gzip

import numpy as np
import pytest

import vsmcore as vsm
from tests.ngram.reference import zipf_text
from tests.samples import as_text
from vsmcore.distributed import corpus

pytestmark = [
    pytest.mark.usefixtures("cluster"),
    pytest.mark.filterwarnings("ignore:the text is too small"),
]
LINES = [*zipf_text(1500), [], ["<unk>", "Café", "CAFÉ", "</s>"], [], *zipf_text(500, seed=1)]


@pytest.fixture
def paths(tmp_path, monkeypatch):
    """One to be cut into ranges of bytes, an empty one and a compressed one, in several pieces."""
    monkeypatch.setattr(corpus, "PIECE_TOKENS", 2500)
    (tmp_path / "a.txt").write_text(as_text(LINES[:1600]).rstrip())
    (tmp_path / "b.txt").touch()
    (tmp_path / "c.txt.gz").write_bytes(gzip.compress(as_text(LINES[1600:]).encode()))
    return sorted(tmp_path.iterdir())


def assert_same_counts(spread, whole):
    assert spread.vocabulary.keys == whole.vocabulary.keys
    assert spread.contexts == whole.contexts
    np.testing.assert_array_equal(spread.matrix.toarray(), whole.matrix.toarray())


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"directional": True, "sample": 0.002, "max_vocabulary": 40},
        {"context": "document"},
        {"context": "pattern", "min_count": 3},
    ],
    ids=str,
)
def test_cooccurrences_equal_those_of_one_machine(paths, settings):
    model = vsm.CountModel(reduction="none", **settings)
    whole = model.count(paths)
    assert_same_counts(vsm.distributed.fit(model, paths, workers=3).counts, whole)


def test_dependency_counts_equal_those_of_one_machine(tmp_path):
    for name, relations in {"a": ["amod", "nsubj"], "b": ["obj", "amod"]}.items():
        sentence = "1|{}|_|_|_|_|2|{}|_|_\n2|{}|_|_|_|_|0|root|_|_\n\n".replace("|", "\t")
        pairs = (one for one in LINES[:400] if len(one) > 1)
        rows = [sentence.format(a, relations[n % 2], b) for n, (a, b, *_) in enumerate(pairs)]
        (tmp_path / f"{name}.conllu").write_text("".join(rows))
    model = vsm.CountModel(context="dependency", reduction="none", min_count=2)
    whole = model.count(tmp_path)
    assert_same_counts(vsm.distributed.fit(model, tmp_path, workers=2).counts, whole)


@pytest.mark.parametrize(
    ("settings", "vocabulary"),
    [
        ({"order": 1}, None),
        ({"order": 4, "prune_counts": (0, 0, 1), "min_count": 2}, None),
        ({"order": 6, "characters": True, "store": "trie"}, None),
        ({"order": 3}, [*LINES[0], "unseen"]),
    ],
    ids=str,
)
def test_ngram_models_equal_those_of_one_machine(paths, tmp_path, settings, vocabulary):
    text = vsm.Corpus.from_text(paths, lowercase=True)
    vsm.NgramLM(**settings).fit(text, vocabulary=vocabulary).save(tmp_path / "whole.vsm")
    given = {"workers": 3, "lowercase": True, "vocabulary": vocabulary}
    vsm.distributed.fit(vsm.NgramLM(**settings), paths, **given).save(tmp_path / "spread.vsm")
    assert (tmp_path / "spread.vsm").read_bytes() == (tmp_path / "whole.vsm").read_bytes()


def test_bad_text_is_the_same_error_as_on_one_machine(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"a b\n" * 100 + b"caf\xe9\n")
    with pytest.raises(vsm.DataError, match=r"a.txt from byte 202, line 50: not utf-8"):
        vsm.distributed.fit(vsm.NgramLM(), path, workers=2)
    path.write_text("\n\n")
    with pytest.raises(vsm.DataError, match="no tokens"):
        vsm.distributed.fit(vsm.NgramLM(), path, workers=2)


@pytest.mark.parametrize(
    ("model", "workers", "message"),
    [
        (vsm.NgramLM(), 5, "5 workers need 1 CPU each, but the cluster's nodes have 4 CPUs"),
        (vsm.NgramLM(threads=3), 1, "need 3 CPUs each"),
        (vsm.Word2Vec(device="cuda"), 3, "and a GPU each"),
    ],
)
def test_asking_for_more_than_there_is(paths, model, workers, message):
    with pytest.raises(vsm.DeviceError, match=message):
        vsm.distributed.fit(model, paths, workers=workers)


@pytest.mark.parametrize(
    ("model", "given", "message"),
    [
        (vsm.NeuralLM(), {}, "not NeuralLM"),
        (vsm.NgramLM(), {"callbacks": [print]}, "no epochs"),
        (vsm.NgramLM(), {"workers": 0}, "at least 1"),
        (vsm.NgramLM(), {"paths": "-"}, "is a pipe"),
        (vsm.Word2Vec(device="cuda:1"), {}, "Ray chooses"),
    ],
)
def test_refusals(paths, model, given, message):
    with pytest.raises(vsm.SettingError, match=message):
        vsm.distributed.fit(model, **{"paths": paths, "workers": 2} | given)


def test_the_models_tokenizer_is_used_and_markers_are_dropped(tmp_path):
    lines = [f"<s> {' '.join(line).upper()}, isn't it? </s>\n" for line in LINES]
    (path := tmp_path / "wrapped.txt").write_text("".join(lines))
    model = vsm.NgramLM(order=3, tokenizer=vsm.Tokenizer("words", lowercase=True))
    model.fit(path).save(tmp_path / "whole.vsm")
    vsm.distributed.fit(model, path, workers=2).save(tmp_path / "spread.vsm")
    assert "isn't" in model.vocabulary.keys
    assert (tmp_path / "spread.vsm").read_bytes() == (tmp_path / "whole.vsm").read_bytes()
