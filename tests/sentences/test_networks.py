"""Every network's mathematics: gradients, the papers' equations, and independence of the batch."""

import math

import numpy as np
import pytest

import vsmcore as vsm
from tests.backend.nn_reference import ReferenceDevice
from tests.nn.gradients import check_gradient
from tests.sentences.examples import (
    MODELS,
    NAMES,
    gradients_on,
    loss_on,
    parses,
    reviews,
    tiny,
    weights_of,
)

every_model = pytest.mark.parametrize(("kind", "settings"), MODELS, ids=NAMES)


@every_model
def test_gradients_match_finite_differences(kind, settings):
    model = tiny(kind, settings, dropout=0.2)
    gradients = gradients_on(ReferenceDevice(), model)
    network, loss = loss_on(ReferenceDevice(), model)
    for name, parameter in network.parameters.by_name.items():
        check_gradient(loss, parameter.value, gradients[name], name)


@every_model
def test_a_text_does_not_depend_on_its_batch(kind, settings):
    model = tiny(kind, settings)
    texts = [*reviews(12)[0], "", "good", "never seen words here", "so " * 70, *parses()]
    together = model.predict_proba(texts)
    np.testing.assert_allclose(together.sum(axis=1), 1)
    np.testing.assert_allclose(together, [model.predict_proba(text) for text in texts], atol=1e-5)
    np.testing.assert_allclose(model.encode(texts)[::-1], model.encode(texts[::-1]), atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "settings"), [(vsm.DCNN, {}), (vsm.DCNN, {"filters": "full"}), (vsm.RecursiveNet, {})]
)
def test_a_text_of_100_000_tokens(kind, settings):
    words = np.random.default_rng(0).choice(["good", "bad", "so"], 100_000).tolist()
    assert tiny(kind, settings).predict_proba([words]).sum() == pytest.approx(1)


@pytest.mark.parametrize("kind", [vsm.DCNN, vsm.RecursiveNet])
def test_a_tree_10_000_deep(kind):
    deep = vsm.Tree("(pos " + "(X so " * 10_000 + "good" + ")" * 10_001)
    model = kind(dim=4, epochs=1).fit([deep, *parses()])
    assert model.predict_proba(deep).sum() == pytest.approx(1)
    if kind is vsm.RecursiveNet:
        assert model.predict_tree(deep).words == deep.words


def test_dcnn_is_the_papers():
    """The paper folds adjacent rows, and the network folds halves: the rows are renumbered."""
    model = tiny(vsm.DCNN, {"dim": 4, "widths": (3, 2), "maps": (2, 3), "top_k": 2})
    weights, words = (
        weights_of(model),
        ["the", "film", "was", "not", "so", "dull", "the", "plot", "so", "bad"],
    )
    orders = {4: [0, 2, 1, 3], 2: [0, 1]}
    maps = [model.vectors[words].T[orders[4]]]
    for layer, n_maps in enumerate(model.maps):
        rows, stored = len(maps[0]), weights[f"layer{layer}.filters"]
        filters = stored.reshape(len(stored), len(maps), 2, n_maps, rows // 2)
        filters = filters.transpose(3, 1, 2, 4, 0).reshape(n_maps, len(maps), rows, -1)
        k, outputs = max(2, math.ceil((2 - (layer + 1)) * len(words) / 2)), []
        for own, bias in zip(
            filters, weights[f"layer{layer}.bias"].reshape(n_maps, -1), strict=True
        ):
            wide = sum(
                np.array(
                    [np.convolve(*pair) for pair in zip(given, each[orders[rows]], strict=True)]
                )
                for given, each in zip(maps, own, strict=True)
            )
            folded = wide[::2] + wide[1::2]
            kept = np.take_along_axis(folded, np.sort(np.argsort(-folded, 1)[:, :k], 1), 1)
            outputs.append(np.tanh(kept + bias[:, None]))
        maps = outputs
    np.testing.assert_allclose(
        model.encode([words])[0], np.transpose(maps, (2, 0, 1)).ravel(), atol=1e-6
    )


def composed(model, tree):
    """A node's vector and matrix, by recursion."""
    weights, dim = weights_of(model), model.dim
    if not tree.children:
        word = model.vocabulary[tree.words[0]]
        own = (
            weights["input.matrices"][word].reshape(dim, dim) if "input.matrices" in weights else 0
        )
        return weights["input"][word], np.eye(dim) + own / dim
    (a, big_a), (b, big_b) = (composed(model, child) for child in tree.children)
    both = np.concatenate([a @ big_b, b @ big_a])
    sums = both @ weights["compose.weights"] + weights["compose.bias"]
    if model.composition == "tensor":
        sums += np.einsum(
            "i,ijk,j", both, weights["compose.tensor"].reshape(2 * dim, -1, dim) / dim, both
        )
    if model.composition == "untied":
        pair = tuple("" if c.label in ("pos", "neg") else c.label for c in tree.children)
        row = 1 + model._fitted.network.spec.category_pairs.index(pair)
        sums += both @ weights["compose.categories"][row].reshape(-1, dim)
    if model.composition == "matrix-vector":
        mix = np.vstack([np.eye(dim)] * 2) / 2 + weights["compose.matrices"] / dim
        return np.tanh(sums), np.hstack([big_a, big_b]) @ mix
    return np.tanh(sums), np.eye(dim)


@pytest.mark.parametrize("composition", ["plain", "untied", "matrix-vector", "tensor"])
def test_compositions_are_the_papers(composition):
    model = tiny(vsm.RecursiveNet, {"composition": composition}, epochs=20, learning_rate=0.05)
    tree = parses()[2]
    np.testing.assert_allclose(model.encode(tree), composed(model, tree)[0], atol=1e-5)


def test_mean_pooling_is_over_every_node():
    model, waiting, nodes = tiny(vsm.RecursiveNet, {"pooling": "mean"}), [parses()[2]], []
    while waiting:
        nodes.append(composed(model, tree := waiting.pop())[0])
        waiting += tree.children
    np.testing.assert_allclose(model.encode(parses()[2]), np.mean(nodes, axis=0), atol=1e-6)


def test_greedy_trees_join_the_best_reconstructed_pair_first():
    model = tiny(vsm.RecursiveNet, {"trees": "greedy", "reconstruction": 0.5})
    weights, words = (
        weights_of(model),
        ["the", "film", "was", "not", "so", "dull", "zebra", "plot", "bad"],
    )
    phrases = [(word, model.vectors[word]) for word in words]

    def joined(at):
        both = np.concatenate([phrases[at][1], phrases[at + 1][1]])
        parent = np.tanh(both @ weights["compose.weights"] + weights["compose.bias"])
        parent /= np.linalg.norm(parent)
        guess = parent @ weights["decoder.weights"] + weights["decoder.bias"]
        return ((guess - both) ** 2).sum(), at, parent

    while len(phrases) > 1:
        _, at, parent = min(map(joined, range(len(phrases) - 1)))
        phrases[at : at + 2] = [((phrases[at][0], phrases[at + 1][0]), parent)]
    assert shape_of(model.predict_tree(words)) == phrases[0][0]


def shape_of(tree):
    return tuple(map(shape_of, tree.children)) or tree.words[0]


@pytest.mark.parametrize(
    ("trees", "text", "shape"),
    [
        ("left", "A b c d", ((("A", "b"), "c"), "d")),
        ("right", vsm.Tree("(S (NP a b) c)"), ("a", ("b", "c"))),
        ("parsed", "a b c", ("a", ("b", "c"))),
        ("parsed", vsm.Tree("(S (NP (X a b c)) (VP (V d)))"), (("a", ("b", "c")), "d")),
        ("parsed", "", "<unk>"),
    ],
)
def test_where_trees_come_from(trees, text, shape):
    assert shape_of(tiny(vsm.RecursiveNet, {"trees": trees}).predict_tree(text)) == shape
