"""The same calls, through KenLM and through vsmcore."""

import copy
import itertools
import pickle

import numpy as np
import pytest

import vsmcore as vsm
from tests.ngram.reference import fitted, zipf_text
from tests.ngram.test_arpa import CLEAN
from vsmcore.compat import kenlm as compat

kenlm = pytest.importorskip("kenlm")

LINES = [*map(" ".join, zipf_text(40, seed=1)), "", "  strange\tcafé ", "<s> </s> <unk>"]
MARKS = list(itertools.product([True, False], repeat=2))


@pytest.fixture(
    scope="module",
    params=[{"order": 2}, {"order": 5}, {"order": 4, "prune_counts": (0, 1)}],
    ids=str,
)
def both(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("kenlm") / "model.arpa"
    fitted(zipf_text(2000), **request.param).save(path)
    return kenlm.Model(str(path)), compat.Model(path)


def test_sentences(both):
    theirs, ours = both
    assert ours.order == theirs.order
    for line, marks in itertools.product(LINES, MARKS):
        if "<s>" in line:
            continue
        assert ours.score(line, *marks) == pytest.approx(theirs.score(line, *marks), abs=1e-4)
        wanted, found = (np.array(list(model.full_scores(line, *marks))) for model in both)
        np.testing.assert_allclose(found, wanted, atol=1e-5)
        assert ours.perplexity(line) == pytest.approx(theirs.perplexity(line), rel=1e-4)
    assert ours.score(LINES[0].encode(), eos=False) == ours.score(sentence=LINES[0], eos=False)


@pytest.mark.parametrize("start", ["BeginSentenceWrite", "NullContextWrite"])
def test_word_by_word(both, start):
    def walked(model, module):
        before, after = module.State(), module.State()
        for line in LINES[:-1]:
            getattr(model, start)(before)
            for word in [*line.split(), "</s>"]:
                full = model.BaseFullScore(before, word, after)
                yield (
                    model.BaseScore(before, word, after),
                    full.log_prob,
                    full.ngram_length,
                    full.oov,
                )
                before, after = copy.copy(after), before

    np.testing.assert_allclose(
        list(walked(both[1], compat)), list(walked(both[0], kenlm)), atol=1e-5
    )


def test_membership(both):
    words = [*LINES[0].split(), "strange", "<s>", "</s>", "<unk>", ""]
    assert [word in both[1] for word in words] == [word in both[0] for word in words]


def test_equal_states_merge(both):
    model, states = both[1], [compat.State() for _ in range(4)]
    model.BeginSentenceWrite(states[0])
    model.BaseScore(states[0], "strange", states[1])
    model.BaseScore(states[0], "odd", states[2])
    model.BaseScore(states[0], LINES[0].split()[0], states[3])
    assert states[1] == states[2] == copy.deepcopy(states[2]) != states[3]
    assert len(set(states[1:])) == 2


def test_vsm_files_and_pickles(both, tmp_path):
    vsm.load(both[1].path.decode()).converted(store="trie", bits=32).save(tmp_path / "m.vsm")
    copied = pickle.loads(pickle.dumps(compat.Model(tmp_path / "m.vsm")))
    assert copied.score(LINES[0]) == pytest.approx(both[0].score(LINES[0]), abs=1e-4)


def test_bad_arguments(both, tmp_path):
    (tmp_path / "lm.bin").write_bytes(b"mmap lm http://kheafield.com/code format version 5\n\0")
    with pytest.raises(OSError, match="KenLM binary"):
        compat.Model(tmp_path / "lm.bin")
    model, state = both[1], compat.State()
    for call in (
        lambda: model.score(None),
        lambda: model.score("a", start=True),
        lambda: model.BaseScore(state, "a"),
        lambda: model.BaseScore(None, "a", state),
        lambda: model.BaseScore(state, 1, state),
        lambda: model.BeginSentenceWrite(kenlm.State()),
    ):
        with pytest.raises(TypeError):
            call()


@pytest.mark.parametrize("name", ["Config", "LoadMethod", "ARPALoadComplain"])
def test_options_have_kenlm_s_names_and_values(name):
    theirs, ours = (getattr(module, name) for module in (kenlm, compat))
    if name == "Config":
        theirs, ours = theirs(), ours()
    names = [name for name in dir(theirs) if not name.startswith("_")]
    assert names
    assert [getattr(ours, name) for name in names] == [getattr(theirs, name) for name in names]


@pytest.mark.parametrize("store", ["hash", "trie"])
def test_a_binary_opens_with_a_config(tmp_path, store):
    fitted(zipf_text(500), order=3, store=store).save(path := tmp_path / "lm.binary")
    config = compat.Config()
    config.load_method = compat.LoadMethod.LAZY
    config.show_progress = False
    ours, theirs = compat.Model(path, config), kenlm.Model(str(path))
    assert [*map(ours.score, LINES)] == pytest.approx([*map(theirs.score, LINES)], abs=1e-4)
    with pytest.raises(TypeError, match="must be a Config"):
        compat.Model(path, {"load_method": 0})


@pytest.mark.filterwarnings("ignore:.*it has no <unk>")
def test_a_missing_unknown_word_and_the_start_s_own_probability(tmp_path):
    path = tmp_path / "lm.arpa"
    path.write_text(CLEAN.replace("<unk>", "other").replace("-99", "0"), encoding="utf-8")
    ours, theirs = compat.Model(path), kenlm.Model(str(path))
    assert ours.score("zebra", False, False) == theirs.score("zebra", False, False) == -100
    assert ours.score("<s> a", bos=False) == pytest.approx(theirs.score("<s> a", bos=False))
