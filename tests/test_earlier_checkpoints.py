"""Checkpoints whose settings or data were recorded as format version 1 recorded them."""

import json

import pytest

import vsmcore as vsm
from vsmcore import _storage
from vsmcore.lm.neural import model as neural_model
from vsmcore.text.settings import TokenizerSettings

LINES = ["The cat sat on the mat", "The dog sat on the cat"] * 20
SMALL = {"dim": 8, "epochs": 2, "threads": 1, "device": "cpu"}


def stop(model, epoch):
    raise StopIteration


def forget_tokenizer_settings(path):
    stored = _storage.read(path)
    settings = stored.record("settings", dict)
    for name in TokenizerSettings._declared:
        del settings[name]
    records = {
        name: json.loads(stored.metadata[name]) for name in ("run", "tokenizer", "is_checkpoint")
    }
    arrays = {name: array.copy() for name, array in stored.arrays.items() if name != "checksums"}
    _storage.write(path, stored.kind, records | {"settings": settings}, arrays)


def test_the_usual_min_count_resumes_whether_it_is_stated_or_not(tmp_path):
    path = tmp_path / "checkpoint.vsm"
    vsm.Word2Vec(min_count=5, **SMALL).fit(LINES, checkpoint=path, callbacks=[stop])
    with pytest.raises(vsm.Error, match="min_count=5, not 2"):
        vsm.Word2Vec(min_count=2, **SMALL).fit(LINES, checkpoint=path, resume=True)
    assert len(vsm.Word2Vec(**SMALL).fit(LINES, checkpoint=path, resume=True).history) == 2


def test_training_that_kept_sentence_markers_resumes_with_them(tmp_path, monkeypatch):
    path = tmp_path / "checkpoint.vsm"
    marked = [f"<s> {line} </s>" for line in LINES]
    with monkeypatch.context() as patch:
        patch.setattr(neural_model, "as_sentences", lambda corpus: corpus)
        whole = vsm.NeuralLM(**SMALL).fit(marked)
        vsm.NeuralLM(**SMALL).fit(marked, checkpoint=path, callbacks=[stop])
    resumed = vsm.NeuralLM(**SMALL).fit(marked, checkpoint=path, resume=True)
    assert resumed.score(LINES[0]) == whole.score(LINES[0])


def test_only_an_earlier_checkpoint_may_have_split_its_validation_text_otherwise(tmp_path):
    path = tmp_path / "checkpoint.vsm"
    lowered = [line.lower() for line in LINES]
    vsm.NeuralLM(**SMALL).fit(lowered, validation=LINES, checkpoint=path, callbacks=[stop])
    resuming = {"validation": lowered, "checkpoint": path, "resume": True}
    with pytest.raises(vsm.Error, match="other data"):
        vsm.NeuralLM(**SMALL).fit(lowered, **resuming)
    forget_tokenizer_settings(path)
    with pytest.raises(vsm.Error, match="other data"):
        vsm.NeuralLM(**SMALL).fit(lowered[1:], **resuming)
    assert len(vsm.NeuralLM(**SMALL).fit(lowered, **resuming).history) == 2
