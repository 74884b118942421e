"""A step of training follows the gradient of the float64 reference's loss."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vsmcore as vsm
from tests.sentences.linear import reference
from tests.sentences.linear.examples import AS_FASTTEXT, LOSSES, ODD_TEXTS
from vsmcore.sentences.linear.descent import Descent
from vsmcore.sentences.linear.examples import BucketCounts, Examples, split_at_nul
from vsmcore.sentences.linear.start import start_for
from vsmcore.text.labelled_corpus import labelled_corpus

RATE = 0.5
TEXT = "the cat the café"


class Problem:
    """Random weights, and the means to train them on `texts`."""

    def __init__(self, texts, labels, keeps_output=False, **settings):
        settings = vsm.LinearClassifier(**AS_FASTTEXT, buckets=101, **settings)
        data = split_at_nul(labelled_corpus(texts, labels, vsm.Tokenizer(), {}))
        self.fitted, self.tables, _ = start_for(data, settings, None, seed=1)
        self.model = self.fitted.model
        self.dim = self.model.arguments.dim
        generator = np.random.default_rng(0)
        for table in self.tables:
            table[:, : self.dim] = generator.standard_normal((len(table), self.dim))
        self.tables.output[:] /= np.sqrt(self.dim)
        ngrams = BucketCounts(data.corpus, self.model.arguments)
        self.examples = Examples.of(data, ngrams, self.fitted, settings, threads=1)
        self.descent = Descent.of(self.examples, self.tables, settings, 1, keeps_output)

    def weights(self):
        return [table[:, : self.dim].astype(np.float64) for table in self.tables]

    def uses_of(self, text):
        """How often the text has each of the rows that are stored."""
        rows = self.model.input.sources[reference.rows_of(text, self.model)]
        assert rows.min() >= 0
        return np.bincount(rows, minlength=len(self.tables.input))

    def step(self, text=0, key=0):
        """The loss, and the change to each table."""
        before = self.weights()
        loss, _ = self.descent.train(np.array([text]), key, RATE, RATE)
        assert not any(table[:, self.dim :].any() for table in self.tables)
        return loss, *(new - old for new, old in zip(self.weights(), before, strict=True))


def problem_of(own_labels, n_labels, **settings):
    """Text 0 is TEXT. Label i is the i-th most frequent, and five make only one Huffman tree."""
    counts = [23, 17, 12, 9, 5][:n_labels] + [1] * (n_labels - 5)
    labels = [
        [label] for label, count in enumerate(counts) for _ in range(count - (label in own_labels))
    ]
    texts = [f"the w{label}" for [label] in labels]
    return Problem([TEXT, *texts], [own_labels, *labels], **settings)


def check_step(problem, labels, weight=1.0):
    inputs, output = problem.weights()
    uses = problem.uses_of(TEXT)
    mean = uses @ inputs / uses.sum()
    how = labels, problem.model.arguments.loss, problem.model.dictionary.label_counts.tolist()
    of_mean = reference.gradient_of(lambda x: reference.loss_of(x, output, *how), mean)
    of_output = reference.gradient_of(lambda x: reference.loss_of(mean, x, *how), output)
    of_inputs = np.outer(uses / uses.sum(), of_mean)
    if (rates := problem.descent.row_rates) is not None:
        # The mean moves by its gradient over an output row's mean square, whatever the text.
        of_inputs *= rates[:, None] * uses.sum() ** 2 / (uses @ rates)
        of_inputs /= np.square(output).sum(axis=1).mean()
        of_output *= problem.descent.output_scale / (1 + mean @ mean)

    loss, input_change, output_change = problem.step()
    assert loss == pytest.approx(weight * reference.loss_of(mean, output, *how), rel=1e-4)
    assert_allclose(input_change, -RATE * weight * of_inputs, rtol=1e-3, atol=1e-5)
    assert_allclose(output_change, -RATE * weight * of_output, rtol=1e-3, atol=1e-6)


both_optimizers = pytest.mark.parametrize("optimizer", ["sgd", "preconditioned"])


@both_optimizers
@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss(level, loss, optimizer):
    if loss == "ns":  # Of two labels, every draw is the other.
        check_step(
            problem_of([1], 2, loss=loss, negatives=3, dim=5, optimizer=optimizer), [1, 0, 0, 0]
        )
    else:
        check_step(problem_of([3], 5, loss=loss, dim=5, optimizer=optimizer), [3])


@pytest.mark.parametrize("dim", [1, 3, 10, 16, 17, 100, 150, 300])
def test_every_width(level, dim):
    check_step(problem_of([1], 2, loss="softmax", dim=dim, optimizer="sgd"), [1])


@pytest.mark.parametrize("loss", ["softmax", "ova"])
@pytest.mark.parametrize("n_labels", [16, 17, 35])
def test_several_of_many_labels(level, loss, n_labels):
    check_step(problem_of([1, n_labels - 1], n_labels, loss=loss, dim=3), [1, n_labels - 1])


def test_a_text_with_no_label_trains_only_one_vs_all():
    check_step(problem_of([], 3, loss="ova", dim=3), [])
    for loss in ("softmax", "hs", "ns"):
        assert not any(np.any(part) for part in problem_of([], 3, loss=loss, dim=3).step())


@both_optimizers
def test_class_weights_have_a_mean_of_one(optimizer):
    problem = problem_of([1], 2, loss="softmax", class_weight={"1": 3}, optimizer=optimizer)
    check_step(problem, [1], weight=3 * (23 + 17) / (23 + 3 * 17))


def test_the_output_stays_if_the_rows_can_give_any_scores():
    problem = problem_of([1], 3, loss="softmax", keeps_output=True)
    check_step(problem, [1])
    assert not problem.step()[2].any()


def test_negatives_are_drawn_by_the_root_of_their_counts():
    problem = problem_of([0], 5, loss="ns", negatives=10_000, dim=1, optimizer="sgd")
    problem.tables.output[:] = 0  # So each draw changes its row alike.
    changes = problem.step()[2][:, 0]
    draws = -changes[1:] / changes[0]
    roots = np.sqrt([17, 12, 9, 5])
    assert_allclose(draws, 10_000 * roots / roots.sum(), rtol=0.08)


def test_a_tree_takes_each_of_several_labels_in_turn():
    problem = problem_of([0, 4], 5, loss="hs", dim=3, optimizer="sgd")
    paths = reference.paths_of([23, 17, 12, 9, 5])
    trained = {tuple(np.flatnonzero(problem.step(key=key)[2][:, 0])) for key in range(12)}
    assert trained == {tuple(row for row, _ in paths[label]) for label in (0, 4)}


@pytest.mark.parametrize(
    "settings", [{}, {"subwords": None}, {"word_ngrams": 1, "min_count": 2}], ids=str
)
def test_training_reads_the_rows_that_scoring_does(settings):
    texts = [text for text in ODD_TEXTS if not text.startswith("\ufeff")]
    problem = Problem(texts, np.arange(len(texts)) % 2, optimizer="sgd", **settings)
    for number, text in enumerate(texts):
        counts = np.zeros((len(problem.tables.input), 2), np.float32)
        problem.examples.trainer.count_labels(np.array([number]), counts)
        assert_array_equal(counts.sum(axis=1), problem.uses_of(text))
