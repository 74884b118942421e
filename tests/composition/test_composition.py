import itertools

import numpy as np
import pytest

import vsmcore as vsm
from vsmcore import composition as c
from vsmcore.backend import memory
from vsmcore.composition.ridge import RidgeSettings, regress

RANDOM = np.random.default_rng(0)
NOUNS, ADJECTIVES = [f"n{i}" for i in range(30)], ["red", "old"]
WORDS = vsm.Vectors([*NOUNS, *ADJECTIVES, "eat"], RANDOM.standard_normal((33, 4)))
SMALL = vsm.Vectors(["u", "v", "w"], [[1, 2], [3, -1], [0, 1]])
MATRICES, TENSOR = RANDOM.standard_normal((2, 4, 4)), RANDOM.standard_normal((4, 4, 4))
PAIRS, UNSEEN = (list(itertools.product(ADJECTIVES, nouns)) for nouns in (NOUNS[:24], NOUNS[24:]))


def observed(rule, phrases):
    return vsm.Vectors([" ".join(words) for words in phrases], [rule(*words) for words in phrases])


def assert_recovers(model, rule, seen=PAIRS, unseen=UNSEEN):
    found = model.fit(WORDS, observed(rule, seen)).encode(unseen)
    np.testing.assert_allclose(found, observed(rule, unseen).matrix, atol=2e-3)


def by_matrix(adjective, noun):
    return MATRICES[ADJECTIVES.index(adjective)] @ WORDS[noun]


@pytest.mark.parametrize(
    ("model", "phrase", "vector"),
    [
        (c.Additive(), "u v", [4, 1]),
        (c.Additive(), "U, zebra v w!", [4, 2]),
        (c.Additive(), "", [0, 0]),
        (c.Additive(normalize=True), "u w", [1 / 5**0.5, 1 + 2 / 5**0.5]),
        (c.Multiplicative(), "u v", [3, -2]),
        (c.WeightedAdditive(left=2, right=1), "u v", [5, 3]),
        (c.Combined(left=1, right=0, product=2), "u v", [7, -2]),
        (c.Dilation(stretch=3), "u v", [5 * 3 + 2 * 1, 5 * -1 + 2 * 2]),
        (c.Kronecker(), "v u w", [0, 6, 0, -4]),
    ],
)
def test_models_worked_by_hand(model, phrase, vector):
    assert model.fit(SMALL).encode(phrase) == pytest.approx(np.array(vector))


def test_a_relational_verb_worked_by_hand():
    model = c.Relational().fit(SMALL, ["u chase v", "w chase w"])
    assert model.encode("v chase u").tolist() == [3 * 3, -1 * 6, 6 * -1, -1 * -2]


@pytest.mark.parametrize(
    ("planted", "weights"),
    [
        (c.WeightedAdditive, {"left": 0.2, "right": 1.5}),
        (c.Combined, {"left": 1, "right": -2, "product": 3}),
        (c.Dilation, {"stretch": 4}),
    ],
)
def test_planted_weights_are_recovered(planted, weights):
    source = planted(**weights).fit(WORDS)
    model = planted().fit(WORDS, observed(lambda *words: source.encode([words])[0], PAIRS))
    assert model.weights == pytest.approx(weights, abs=1e-4)


def test_planted_matrices_are_recovered():
    assert_recovers(c.LexicalFunction(), by_matrix)
    pairs = list(itertools.permutations(NOUNS[:8], 2))
    assert_recovers(
        c.FullAdditive(), lambda u, v: MATRICES[0] @ WORDS[u] + MATRICES[1] @ WORDS[v], pairs
    )


@pytest.mark.parametrize("rank", [None, 2])
def test_a_planted_tensor_is_recovered(rank):
    a, b, d = RANDOM.standard_normal((3, 4, 2))
    tensor = np.einsum("ir,jr,kr->ijk", a, b, d) if rank else TENSOR
    seen, unseen = (
        list(itertools.product(nouns, ["eat"], nouns)) for nouns in (NOUNS[:12], NOUNS[24:])
    )
    assert_recovers(
        c.LexicalFunction(rank=rank), lambda s, _, o: tensor @ WORDS[o] @ WORDS[s], seen, unseen
    )


def test_a_tensor_of_three_arguments_is_recovered():
    tensor = RANDOM.standard_normal((4,) * 4)
    seen, unseen = (
        list(itertools.product(nouns, ["give"], nouns, nouns)) for nouns in (NOUNS[:8], NOUNS[28:])
    )
    assert_recovers(
        c.LexicalFunction(),
        lambda s, _, i, o: tensor @ WORDS[o] @ WORDS[i] @ WORDS[s],
        seen,
        unseen,
    )


def test_an_affix_needs_no_vector_of_its_own():
    derived = vsm.Vectors([f"re{noun}" for noun in NOUNS[:24]], WORDS[NOUNS[:24]] @ MATRICES[0])
    model = c.LexicalFunction().fit(
        WORDS, derived, parts={key: ("re-", key[2:]) for key in derived.keys}
    )
    assert model.functions == ["re-"]
    assert model.encode([("re-", "n29")])[0] == pytest.approx(WORDS["n29"] @ MATRICES[0], abs=1e-3)
    with pytest.raises(vsm.UnknownKeyError, match="un-"):
        model.encode([("un-", "n29")])


def test_the_ridge_has_the_least_generalised_cross_validation_error():
    inputs = RANDOM.standard_normal((40, 25))
    targets = inputs @ RANDOM.standard_normal((25, 3)) + 4 * RANDOM.standard_normal((40, 3))

    def error_of(ridge):
        hat = inputs @ np.linalg.solve(inputs.T @ inputs + ridge * np.eye(25), inputs.T)
        return ((targets - hat @ targets) ** 2).sum() / (40 - np.trace(hat)) ** 2

    best = min(np.logspace(-2, 4, 200), key=error_of)
    chosen, given = (
        regress(inputs, targets, RidgeSettings(ridge=r, intercept=False)) for r in (None, best)
    )
    assert given[:-1] == pytest.approx(
        np.linalg.solve(inputs.T @ inputs + best * np.eye(25), inputs.T @ targets), abs=1e-5
    )
    assert np.linalg.norm(chosen - given) < 0.1 * np.linalg.norm(given)


def test_a_phrase_is_decomposed_into_words_of_either_language(tmp_path):
    def rule(u, v):
        return np.concatenate([WORDS[u] + WORDS[v], WORDS[u] - 2 * WORDS[v]])

    phrases = observed(rule, list(itertools.permutations(NOUNS[:8], 2)))
    foreign = vsm.Vectors([key.upper() + "_de" for key in WORDS.keys], WORDS.matrix @ MATRICES[0])
    (tmp_path / "pairs.txt").write_text(
        "".join(f"{noun} {noun.upper()}_de\r\n" for noun in NOUNS[:20])
    )
    c.Decomposition().fit(WORDS, phrases, into=foreign, dictionary=tmp_path / "pairs.txt").save(
        tmp_path / "de.vsm"
    )
    models = c.Decomposition().fit(WORDS, phrases), vsm.load(tmp_path / "de.vsm")
    found = [[words[0][0] for words in model.decompose(rule("red", "n29"), 1)] for model in models]
    assert found == [["red", "n29"], ["RED_de", "N29_de"]]


@pytest.mark.parametrize("name", sorted(set(c.__all__) - {"Decomposition"}))
def test_every_model_is_fitted_applied_and_saved_alike(name, tmp_path):
    phrases = (
        list(itertools.product(NOUNS[:5], ["eat"], NOUNS[:5]))
        if name in ("Kronecker", "Relational")
        else PAIRS
    )
    model = getattr(c, name)().fit(
        WORDS, None if name == "Kronecker" else observed(lambda *words: WORDS[words[-1]], phrases)
    )
    model.save(tmp_path / "model.vsm")
    loaded, texts = vsm.load(tmp_path / "model.vsm"), [" ".join(words) for words in phrases]
    np.testing.assert_array_equal(loaded.encode(texts), model.encode(phrases))
    np.testing.assert_allclose(loaded.encode(texts[3]), model.encode(phrases)[3], atol=1e-5)
    with pytest.raises(vsm.NotFittedError):
        type(model)().encode(texts)


def test_phrases_that_are_left_out_are_counted():
    phrases = observed(lambda *_: np.ones(4), [*PAIRS, ("red", "zebra")])
    with pytest.warns(UserWarning, match="1 phrases are left out.*'red zebra'"):
        c.LexicalFunction().fit(WORDS, phrases)


def test_tensors_too_large_for_memory_are_refused(monkeypatch):
    monkeypatch.setattr(memory, "allowed_memory", lambda: 100)
    with pytest.raises(vsm.DeviceError, match="2 tensors of 5 by 4 would take"):
        c.LexicalFunction().fit(WORDS, observed(by_matrix, PAIRS))


@pytest.mark.parametrize("settings", [{}, {"normalize": True}, {"tokenizer": "words"}])
def test_adding_many_texts_at_once_is_adding_each(settings):
    keys = ["red", "car", "Paris", "u.s.", "-", "don't"]
    words = vsm.Vectors(keys, np.random.default_rng(0).normal(size=(6, 4)))
    model = vsm.composition.Additive(**settings).fit(words)
    texts = ["Red car, red-car!", "", "paris Paris u.s. don't", "unknown ...", "red\ncar"] * 4
    np.testing.assert_allclose(model.encode(texts), list(map(model.encode, texts)), atol=1e-6)
    assert not model.encode(["unknown"] * 20).any()


def test_one_tree_gets_one_vector():
    assert c.Additive().fit(SMALL).encode(vsm.Tree("(1 (1 u) (1 v))")).tolist() == [4, 1]


@pytest.mark.parametrize("phrases", ["u v", ["u v"], ["u v"] * 100])
def test_an_unknown_keyword_is_refused(phrases):
    with pytest.raises(vsm.SettingError, match="no argument 'colum'"):
        c.Additive().fit(SMALL).encode(phrases, colum="text")
