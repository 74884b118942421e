import csv
import json

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

import vsmcore as vsm
from tests.joint.examples import CPU, SEEN, UNSEEN, said, scenes
from vsmcore.joint.sentence_encoder import model as model_module

TEXTS = [f"the {animal} {verb}" for animal in ("cat", "dog", "horse") for verb in ("ran", "slept")]
PAIRS = list(zip(said(SEEN, "q"), said(SEEN, "answer"), strict=True))


def encoder(**settings):
    return vsm.SentenceEncoder(**{"dim": 64} | CPU | settings)


def cosine(model, a, b):
    return float(model.encode(a) @ model.encode(b))


@pytest.fixture(scope="module")
def plain():
    return encoder(dim=512).fit(TEXTS * 20)


def test_a_rare_word_counts_more_than_a_common_one(plain):
    assert cosine(plain, "the horse", "horse") > 2 * cosine(plain, "the horse", "the")


def test_unseen_words_match_themselves_and_their_misspellings(plain):
    assert cosine(plain, "Kilimanjaro", "the kilimanjaro") > 0.9
    assert cosine(plain, "kilimanjaro", "kilimandjaro") > 0.5
    assert abs(cosine(plain, "kilimanjaro", "popocatepetl")) < 0.25


def test_a_word_outside_the_vocabulary_has_the_vector_that_it_would_have_inside():
    few = encoder(max_vocabulary=2).fit(TEXTS)
    network = few._network
    inside = network.table.vectors()[:2]
    outside = network.table.lookup(network.words.head(2)).unseen
    np.testing.assert_allclose(inside, outside, rtol=1e-5, atol=1e-6)


def test_vectors_have_length_one_or_are_zero(plain):
    lengths = np.linalg.norm(plain.encode(["the cat", "", "!", "x " * 100_000]), axis=1)
    np.testing.assert_allclose(lengths, [1, 0, 1, 1], atol=1e-5)
    assert not encoder(subwords=0).fit(TEXTS).encode("unseen").any()


@pytest.mark.parametrize("threads", [1, 3])
def test_every_way_to_give_texts_gives_the_same_vectors(plain, tmp_path, threads):
    texts = [f"The cat, número {n % 97}, saw w{n}." for n in range(9000)] + ["ΟΔΟΣ, İ", ""]
    (tmp_path / "texts.txt").write_text("\r\n".join(texts) + "\r\n", encoding="utf-8-sig")
    plain.set_params(threads=threads)
    expected = plain.encode(texts)
    tokens = [vsm.Tokenizer("punctuation").tokenize(text) for text in texts]
    documents = [text.replace(", ", ",\n") for text in texts]
    for given in (tmp_path / "texts.txt", iter(texts), np.array(texts), tokens, documents):
        np.testing.assert_allclose(plain.encode(given), expected, atol=1e-5)
    np.testing.assert_allclose(plain.encode(texts[4100]), expected[4100], atol=1e-6)


def test_no_break_spaces_and_ligatures_change_nothing(plain):
    untidy = "the\N{NO-BREAK SPACE}\N{LATIN SMALL LIGATURE FI}rst cat"
    assert cosine(plain, untidy, "the first cat") == pytest.approx(1, abs=1e-5)


def test_a_column_of_a_data_frame_is_plain_text():
    frame = pytest.importorskip("pandas").DataFrame({"id": list("abcdef"), "text": TEXTS})
    expected = encoder().fit(TEXTS).encode(TEXTS)
    for data, options in [(frame, {"column": "text"}), (frame[["text"]], {})]:
        np.testing.assert_array_equal(
            encoder().fit(data, **options).encode(data, **options), expected
        )


def test_evaluate_takes_pairs_as_fit_does(plain, tmp_path):
    rows = [(TEXTS[n], TEXTS[n + 1], n % 4) for n in range(5)]
    expected = spearmanr([cosine(plain, a, b) for a, b, _ in rows], [row[2] for row in rows])[0]
    lines = [f"T{n},{a},{b},{score}" for n, (a, b, score) in enumerate(rows)]
    (path := tmp_path / "pairs.csv").write_text("\n".join(["id,a,b,score", *lines]))
    assert vsm.evaluate(plain, path, columns=["a", "b", "score"]).score == pytest.approx(expected)
    with_blank = vsm.evaluate(plain, [*rows, (None, "cat", 3)])
    assert (with_blank.score, with_blank.n_covered) == (pytest.approx(expected), len(rows))
    with pytest.warns(UserWarning, match="first pair is taken to be 'T0' and 'the cat ran'"):
        vsm.evaluate(plain, path)


def test_a_lone_surrogate_is_named(plain):
    with pytest.raises(vsm.DataError, match="surrogate"):
        plain.encode(["a \ud800"])


@pytest.mark.parametrize("dim", [2, 3, 256])
def test_word_vectors_bring_related_words_together(dim):
    words = vsm.Vectors(["cat", "Kitten", "dog", "horse"], [[1, 0, 0], [1, 0, 0], *np.eye(3)[1:]])
    model = encoder(dim=dim, vectors_weight=10).fit(TEXTS, vectors=words)
    assert cosine(model, "cat", "kitten") > 0.95 > cosine(model, "cat", "dog")


def test_a_large_text_gives_its_own_word_vectors(monkeypatch):
    monkeypatch.setattr(model_module, "_FEWEST_TOKENS_FOR_WORD2VEC", 1000)
    random = np.random.default_rng(0)
    topics = [["cat", "dog", "horse", "sheep"], ["red", "blue", "green", "pink"]]
    texts = [" ".join(random.choice(topics[n % 2], 8)) for n in range(2000)]
    assert cosine(encoder(dim=256, vectors_weight=1).fit(texts), "cat", "dog") > 0.3
    assert cosine(encoder(dim=256, vectors_weight=0).fit(texts), "cat", "dog") < 0.2


def test_matching_pairs_teach_retrieval():
    model = encoder(epochs=10).fit(PAIRS, validation=PAIRS[:20])
    scores = model.encode(said(UNSEEN, "q")) @ model.encode(said(UNSEEN, "answer")).T
    assert scores.argmax(axis=1).tolist() == list(range(len(UNSEEN)))
    assert model.history[-1].validation_accuracy > 0.8


def scored(seed):
    """Only the first six things count toward a score."""
    left, right = scenes(600, seed), scenes(600, seed + 1)
    scores = [len(set(a) & set(b) & set(range(6))) for a, b in zip(left, right, strict=True)]
    return list(zip(said(left, "w"), said(right, "w"), strict=True)), scores


def test_scored_pairs_teach_what_matters():
    def correlation(model):
        return spearmanr([cosine(model, *pair) for pair in pairs], scores)[0]

    pairs, scores = scored(5)
    model = encoder().fit(*scored(1), validation=(pairs, scores))
    untrained = encoder().fit([text for pair in pairs for text in pair])
    assert correlation(model) > correlation(untrained) + 0.15
    best = min(epoch.validation_loss for epoch in model.history)
    assert best == pytest.approx(1 - correlation(model), abs=5e-3)


def test_scores_are_learned_even_if_shared_words_point_the_wrong_way():
    pairs = [(f"w{n}", f"w{n + n % 2}") for n in range(0, 60, 3)] * 10
    scores = [first != second for first, second in pairs]
    history = encoder(subwords=0).fit(pairs, scores).history
    assert history[-1].loss < 0.8 * history[0].loss


def test_queries_during_training_see_the_present_weights():
    seen = []
    model = encoder(epochs=2)
    model.fit(PAIRS, callbacks=[lambda model, _: seen.append(model.encode("q1").tolist())])
    assert seen[0] != seen[1] == model.encode("q1").tolist()


def test_every_way_to_give_pairs_gives_the_same_model(tmp_path):
    pandas = pytest.importorskip("pandas")
    pairs, scores = (part[:40] for part in scored(1))
    rows = [(*pair, score / 2) for pair, score in zip(pairs, scores, strict=True)]
    names = ["a", "b", "score"]
    with open(tmp_path / "excel.csv", "w", newline="", encoding="utf-8-sig") as file:
        commas = [(a, b, str(score).replace(".", ",")) for a, b, score in rows]
        csv.writer(file, delimiter=";").writerows([names, *commas, ("", "", "")])
    (tmp_path / "bare.tsv").write_text("".join(f"{s}\t{a}\t{b}\n" for a, b, s in rows))
    records = (json.dumps(dict(zip(names, row, strict=True))) for row in rows)
    (tmp_path / "rows.jsonl").write_text("\n".join(records))
    frame = pandas.DataFrame(rows, columns=names)
    expected = encoder().fit(pairs, scores).encode("w1 w2")
    for data, options in [
        (rows, {}),
        (iter(rows), {}),
        (list(map(list, rows)), {}),
        (np.array(pairs), {"scores": np.array(scores)}),
        (frame, {}),
        (frame.assign(id=1), {"columns": names}),
        (frame[["a", "b"]], {"scores": frame["score"]}),
        (tmp_path / "excel.csv", {"columns": names}),
        (str(tmp_path / "bare.tsv"), {"columns": [2, 3, 1]}),
        (tmp_path / "rows.jsonl", {"columns": names}),
    ]:
        np.testing.assert_allclose(encoder().fit(data, **options).encode("w1 w2"), expected)


def test_lists_of_tokens_and_of_items_are_plain_text():
    assert not encoder().fit([["a", "b"], ["a", "b", "c"]]).history
    items = encoder().fit([[1, 2], [2, 3]])
    assert not items.history
    assert items.encode([[1, 99]]).tolist() == items.encode([[1]]).tolist()


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (PAIRS, {"scores": [1, 2]}, "400 pairs, but 2 scores"),
        (PAIRS[:2], {"scores": [1, 1]}, "all the scores are the same"),
        (PAIRS[:2], {"scores": [1, np.nan]}, "pair 2: the score 'nan' is not a number"),
        ([("a", "b", 1), ("a", "c")], {}, "2 pairs, but 1 scores"),
        ([("a", "b", 1)] * 2, {"scores": [1, 2]}, "scores of their own"),
        ([("a", "b"), "c"], {}, "pair 2: expected two texts"),
        ([("a", "b", "c"), ("d", "e", "f")], {}, "pair 1: the score 'c' is not a number"),
        (PAIRS[:1], {}, "two pairs or more"),
        (PAIRS, {"columns": ["a"]}, "two texts and any score"),
        (TEXTS, {"validation": PAIRS}, "validation needs pairs"),
    ],
)
def test_mistakes_in_pairs(data, options, message):
    with pytest.raises(vsm.Error, match=message):
        encoder().fit(data, **options)


def test_a_pair_with_a_blank_side_is_left_out_with_a_warning():
    with pytest.warns(UserWarning, match="2 pairs with a blank side"):
        encoder().fit([*PAIRS[:5], ("q1", " "), (None, "q1")])


def test_scores_without_pairs_get_a_warning():
    with pytest.warns(UserWarning, match="second argument is not used"):
        encoder().fit(TEXTS, range(6))


def test_a_pipeline_fits_on_its_texts_but_keeps_what_pairs_taught():
    labels = ["cat" in text for text in TEXTS]
    pipeline = make_pipeline(encoder(), RidgeClassifier(alpha=0.01)).fit(TEXTS, labels)
    assert pipeline.predict(["The cat.", "The dog."]).tolist() == [True, False]
    taught = encoder().fit(PAIRS)
    before = taught.encode(TEXTS)
    np.testing.assert_array_equal(taught.fit_transform(TEXTS, labels), before)


def test_a_saved_encoder_is_fine_tuned_and_its_file_stays(tmp_path):
    start = encoder().fit(said(SEEN, "q") + said(SEEN, "answer"))
    start.save(path := tmp_path / "start.vsm")
    tuned = vsm.SentenceEncoder(pretrained=path, **CPU).fit(PAIRS)
    assert cosine(tuned, "q1", "answer1") > cosine(start, "q1", "answer1") + 0.2
    assert vsm.load(path).encode("q1").tolist() == start.encode("q1").tolist()
    with pytest.raises(vsm.SettingError, match="dim comes from the pretrained model"):
        encoder(pretrained=path).fit(PAIRS)
    with pytest.warns(UserWarning, match="learns only from pairs"):
        vsm.SentenceEncoder(pretrained=path).fit(TEXTS)
