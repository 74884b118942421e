import pickle

import numpy as np
import pytest

import vsmcore as vsm
from tests.joint.examples import CPU, N_THINGS, SEEN, UNSEEN, parallel, said, scenes
from tests.lm.examples import assert_same_weights
from vsmcore.joint import retrieval

DATA, TEST = parallel(SEEN, "en", "de"), parallel(UNSEEN, "en", "de")


def fitted(data=DATA, extras=None, **settings):
    return vsm.BilingualModel(**{"dim": 16, "epochs": 8} | CPU | settings).fit(data, **extras or {})


def n_translated(model, source, target):
    found = model.translate([f"{source}{thing}" for thing in range(N_THINGS)], source, target, 1)
    return sum(best[0][0] == f"{target}{thing}" for thing, best in enumerate(found))


@pytest.mark.parametrize("composition", ["add", "bi"])
def test_it_learns_to_translate_and_survives_a_file(composition, tmp_path):
    fitted(composition=composition).save(tmp_path / "model.vsm")
    model = pickle.loads(pickle.dumps(vsm.load(tmp_path / "model.vsm")))
    assert (n_translated(model, "en", "de"), vsm.evaluate(model, TEST).score) == (N_THINGS, 1)
    assert model.retrieve("EN1, en5 en9 zebra", TEST["de"], "en", "de")[0][0] == 1
    scores = model.score({"en": TEST["en"], "de": [*TEST["de"][:3], "de0 de1 de2", ""]})
    assert scores[:3].min() > 0.9 > 0.5 > scores[3:].max()


def test_shuffled_translations_teach_nothing():
    assert (
        n_translated(fitted({"en": DATA["en"], "de": DATA["de"][::-1]}), "en", "de") < N_THINGS / 2
    )


def test_languages_meet_through_a_pivot():
    separate = fitted([DATA, parallel(scenes(400, 1), "en", "fr")])
    assert (separate.languages, n_translated(separate, "de", "fr")) == (
        ["en", "de", "fr"],
        N_THINGS,
    )
    wrong_directly = {
        "en": DATA["en"] * 2,
        "de": DATA["de"] + [""] * 400,
        "fr": [""] * 400 + said(SEEN, "fr"),
    }
    with pytest.warns(UserWarning, match="400 pairs with a blank side"):
        assert n_translated(fitted(wrong_directly, pivot="en"), "de", "fr") == N_THINGS


def test_composition_worked_by_hand():
    model = fitted(composition="bi", subwords=0, epochs=1)
    a, b, c = model.word_vectors("en")[["en1", "en2", "en3"]]
    first, second = np.tanh(a) + np.tanh(a + b), np.tanh(c)
    found = model.encode(["en1 zebra en2", "en1 en2\n\nen3", ""], "en")
    np.testing.assert_allclose(
        found, [first, np.tanh(first) + np.tanh(first + second), 0 * a], atol=1e-5
    )


def test_documents_teach_what_their_sentences_cannot():
    """Within a document, no line is beside its translation."""
    words = [
        [f"{language}{thing}" for scene in SEEN for thing in np.roll(scene, step)]
        for language, step in [("en", 0), ("de", 1)]
    ]
    data = {"en": words[0], "de": words[1]}
    with_documents = fitted(data | {"document": np.arange(1200) // 3}, negatives=10)
    assert (
        n_translated(with_documents, "en", "de")
        > n_translated(fitted(data, negatives=10), "en", "de") + 2
    )


@pytest.mark.parametrize("composition", ["add", "bi"])
def test_an_unseen_word_is_made_from_its_subwords(composition):
    words = {"en": ["walking", "talking", "singing"], "de": ["gehend", "redend", "singend"]}
    model = vsm.BilingualModel(composition=composition, epochs=100, **CPU).fit(words)
    found = model.retrieve(["walks", "talks", "sings"], ["gehen", "reden", "singen"], "en", "de", 1)
    assert [matches[0][0] for matches in found] == [0, 1, 2]
    assert model.translate("Walks", "en", "de")[0][0] == "gehend"
    with pytest.raises(vsm.UnknownKeyError):
        model.translate("zzz", "en", "de")
    assert not model.set_params(subwords=0).fit(words).encode("walks", "en").any()


def test_a_setting_of_the_margin_loss_chooses_that_loss():
    def trained(**settings):
        model = vsm.BilingualModel(dim=4, epochs=1, **settings, **CPU)
        return model.fit(parallel(SEEN, "en", "de")).encode("en1 en77", "en").tolist()

    assert trained(margin=16) == trained(negatives=50) == trained(loss="margin") != trained()
    with pytest.raises(vsm.SettingError, match="softmax has no margin"):
        trained(loss="softmax", margin=1)


def test_a_checkpoint_resumes_with_its_former_defaults(tmp_path):
    def stop(*_):
        raise StopIteration

    data, small = parallel(SEEN, "en", "de"), {"dim": 4, "epochs": 2, **CPU}
    former = vsm.BilingualModel(margin=16, negatives=50, batch_size=128, **small)
    former.fit(data, checkpoint=tmp_path / "run.vsm", callbacks=[stop])
    resumed = vsm.BilingualModel(**small).fit(data, checkpoint=tmp_path / "run.vsm", resume=True)
    np.testing.assert_array_equal(resumed.encode("en1", "en"), former.fit(data).encode("en1", "en"))


def test_a_frozen_side_keeps_its_vectors():
    known = vsm.Vectors([f"en{thing}" for thing in range(N_THINGS)], 3 * np.eye(N_THINGS, 16))
    model = fitted(extras={"vectors": {"en": known}}, frozen_language="en")
    np.testing.assert_array_equal(model.word_vectors("en")[known.keys], known.matrix)
    assert n_translated(model, "de", "en") == N_THINGS


def test_files_tables_and_blank_lines_give_the_clean_result(tmp_path):
    clean = fitted(epochs=1)
    (tmp_path / "en.txt").write_text(
        "\ufeff" + "\r\n".join([*DATA["en"][:9], " ", *DATA["en"][9:]]), "utf-8", newline=""
    )
    (tmp_path / "de.txt").write_text("\n".join([*DATA["de"][:9], "", *DATA["de"][9:]]) + "\n")
    with pytest.warns(UserWarning, match="1 pairs with a blank side are left out, from line 10"):
        assert_same_weights(clean, fitted({one: tmp_path / f"{one}.txt" for one in DATA}, epochs=1))
    rows = [f'{n};"{de}";{en}\n' for n, (en, de) in enumerate(zip(*DATA.values(), strict=True))]
    (tmp_path / "pairs.csv").write_text("id;DE;en\n" + "".join(rows))
    assert_same_weights(
        clean, fitted(tmp_path / "pairs.csv", {"languages": ["en", "de"]}, epochs=1)
    )


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    def stop(model, epoch):
        raise StopIteration

    extras = {"checkpoint": tmp_path / "run.vsm", "resume": True, "validation": TEST}
    fitted(extras=extras | {"callbacks": [stop]}, epochs=3)
    assert_same_weights(
        fitted(extras=extras, epochs=3), fitted(extras={"validation": TEST}, epochs=3)
    )


def test_csls_worked_by_hand():
    """With fewer than ten rows, all are neighbours."""
    left, right = np.array([[1.0, 0], [0.6, 0.8]]), np.array([[0.8, 0.6], [0, 2.0]])
    assert retrieval.nearest(left, right, 1)[1] == [(0, pytest.approx(0.96))]
    assert retrieval.nearest(left, right, 2, "csls")[1] == [
        (1, pytest.approx(1.6 - 0.88 - 0.4)),
        (0, pytest.approx(1.92 - 0.88 - 0.88)),
    ]
    assert retrieval.paired_scores(left, right, "csls")[1] == pytest.approx(0.32)
    assert retrieval.ranks(left, np.ones((2, 2)), np.arange(2), np.arange(2)).tolist() == [2, 2]


def test_word_translation_is_scored_with_its_coverage(tmp_path):
    (tmp_path / "words.txt").write_text('en1 de2\n"en1"\t"DE1"\nen2;de3\nzebra de1\nen4 Zebra\n')
    result = vsm.evaluate(
        fitted(), tmp_path / "words.txt", task="dictionary", languages=["en", "de"]
    )
    assert (result.score, result.n_covered, result.n_items) == (0.5, 2, 4)


@pytest.mark.parametrize(
    ("label_of", "metric"), [(lambda scene: scene[0] == 0, "accuracy"), (set, "f1")]
)
def test_labels_transfer(label_of, metric):
    test = scenes(100, 1)
    data = {
        "en": (DATA["en"], list(map(label_of, SEEN))),
        "de": (said(test, "de"), list(map(label_of, test))),
    }
    result = vsm.evaluate(fitted(), data, task="transfer")
    assert result.metric == metric
    assert result.score > 0.95 > 0.85 > result.sections["majority class"].score


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (
            lambda: fitted({"en": ["a", "b"], "de": ["c"]}),
            r"en \(a list\) has 2, de \(a list\) has 1",
        ),
        (lambda: fitted({"en": ["a"]}), "texts by language"),
        (lambda: fitted({"en": ["a", ""], "de": ["", "b"]}), "no line has text on both sides"),
        (lambda: fitted(pivot="fr"), "pivot 'fr' is not among en, de"),
        (lambda: fitted(frozen_language="fr"), "no language 'fr'; it has en, de"),
        (lambda: fitted("pairs.tsv"), "name the columns"),
        (lambda: fitted(epochs=1).encode("a", "ger"), "no language 'ger'"),
        (lambda: fitted(epochs=1).score({"en": ["a"], "de": ["a", "b"]}), "en has 1, de has 2"),
    ],
)
def test_errors(use, message):
    with pytest.raises(vsm.Error, match=message):
        use()
