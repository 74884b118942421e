"""What a newcomer gets wrong."""

import pytest

import vsmcore as vsm

TEXTS = ["a fine film", "a dull film", "fine but dull"] * 4


@pytest.fixture
def model():
    return vsm.LinearClassifier().fit(TEXTS, ["good", "bad", "good"] * 4)


def test_quantize_refuses_an_unknown_argument_and_changes_nothing(model):
    with pytest.raises(vsm.SettingError, match=r"no argument 'cutoff'.*max_rows"):
        model.quantize(cutoff=5)
    assert model.quantize(max_rows=20) is model


def test_an_unknown_argument_is_not_blamed_on_a_private_class(model):
    with pytest.raises(vsm.SettingError, match=r"no argument 'k'; for several, use top_labels"):
        model.predict("fine", k=2)
    with pytest.raises(vsm.SettingError, match=r"no argument 'epochs'.*constructor"):
        model.fit(TEXTS, ["good", "bad"] * 6, epochs=2)


@pytest.mark.parametrize("separator", [",", ";", "|"])
def test_cells_of_several_labels_are_noticed_and_can_be_split(separator, tmp_path):
    labels = ["good", "bad", f"good{separator} bad"] * 4
    rows = (f"{text}\t{label}\n" for text, label in zip(TEXTS, labels, strict=True))
    (tmp_path / "data.tsv").write_text("text\tlabel\n" + "".join(rows))
    for data in [(TEXTS, labels), (tmp_path / "data.tsv",)]:
        with pytest.warns(UserWarning, match=rf"label_separator='\{separator}'"):
            vsm.LinearClassifier().fit(*data)
        split = vsm.LinearClassifier().fit(*data, label_separator=separator)
        assert split.classes_.tolist() == ["bad", "good"]


def test_labels_that_differ_by_spaces_are_noticed():
    with pytest.warns(UserWarning, match="' good ' and 'good' are different classes"):
        vsm.LinearClassifier().fit(TEXTS, ["good", "bad", " good "] * 4)
