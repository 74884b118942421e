import functools
import pickle

import numpy as np
import pytest
from PIL import Image

import vsmcore as vsm
from tests.joint.examples import CPU, SEEN, UNSEEN, pictured, said
from tests.lm.examples import assert_same_weights
from vsmcore._ragged import Ragged
from vsmcore.joint.images import pictures
from vsmcore.joint.images.network import CaptionExamples
from vsmcore.nn.layers import Context

FEATURES, CAPTIONS = pictured(SEEN), said(SEEN, "en")
TEST = pictured(UNSEEN), said(UNSEEN, "en")
NAMES = [f"{row}.jpg" for row in range(len(SEEN))]


def tiny(**settings):
    usual = {
        "dim": 16,
        "word_dim": 16,
        "batch_size": 32,
        "dropout": 0,
        "captioner": False,
        "learning_rate": 0.02,
    }
    return vsm.ImageTextModel(**usual | CPU | settings)


@functools.cache
def trained(**settings):
    return tiny(**settings).fit(FEATURES, CAPTIONS)


@pytest.mark.parametrize("encoder", ["sum", "convolution", "lstm"])
def test_images_and_sentences_find_each_other(encoder):
    model = trained(encoder=encoder)
    assert [part.score for part in vsm.evaluate(model, TEST).sections.values()] == [1] * 6
    assert (
        model.find_images(TEST[1][2], TEST[0], 1)[0][0]
        == model.find_texts(TEST[0][2], TEST[1], 1)[0][0]
        == 2
    )
    assert model.score(*TEST)[3] == pytest.approx(
        model.encode_images(TEST[0][3]) @ model.encode(TEST[1][3]), abs=1e-5
    )


def test_an_image_minus_one_word_plus_another():
    model, images = (
        trained(),
        vsm.Vectors(["same", "changed", "other"], pictured([[0, 4, 8], [0, 4, 9], [1, 5, 9]])),
    )
    query = model.encode_images(images["same"]) - model.encode("en8") + model.encode("en9")
    assert model.find_images(query, images)[0][0] == "changed"


def test_other_captions_of_an_image_are_never_noise():
    network, lines = (
        trained(margin=5)._fitted.network,
        Ragged.from_lengths(np.int32([0, 1, 2]), [1, 1, 1]),
    )
    losses = [
        network.losses(CaptionExamples(FEATURES, lines, np.array(owners)), np.arange(3), Context())
        for owners in ([7, 7, 7], [7, 7, 8])
    ]
    assert losses[0].tolist() == [0, 0, 0]
    assert losses[1].min() > 0


def test_captions_from_pairs_or_from_text_alone(tmp_path):
    model = tiny(captioner=True).fit(FEATURES, CAPTIONS)
    model.save(tmp_path / "model.vsm")
    assert pickle.loads(pickle.dumps(vsm.load(tmp_path / "model.vsm"))).caption(TEST[0]) == TEST[1]
    with pytest.raises(vsm.NotFittedError, match="no captioner"):
        model.set_params(captioner=False).fit(FEATURES, CAPTIONS).caption(TEST[0])
    assert (
        model.fit_captioner(CAPTIONS, dim=32, epochs=10, dropout=0, learning_rate=0.02).caption(
            TEST[0][1]
        )
        == TEST[1][1]
    )


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("captions.tsv", "", "{}\t{}\n"),
        ("Flickr8k.token.txt", "", "{}#0\t{}\r\n"),
        ("captions.txt", "\ufeffimage,caption\n", '{},"{}"\n'),
        ("results.csv", "Flickr\nimage_name| comment_number| comment\n||\n", "{}| 0| {}\n"),
        ("captions.csv", "Caption;Image\n", "{1};{0}\n"),
        ("captions.jsonl", "", '{{"caption": "{1}", "image": "{0}"}}\n'),
    ],
)
def test_caption_files(tmp_path, name, header, row):
    (tmp_path / name).write_bytes((header + "".join(map(row.format, NAMES, CAPTIONS))).encode())
    np.save(tmp_path / "a.features.npy", FEATURES)
    (tmp_path / "a.images.txt").write_text("\r\n".join(NAMES))
    assert_same_weights(
        tiny(epochs=1).fit(tmp_path / "a.features.npy", tmp_path / name), trained(epochs=1)
    )


@pytest.mark.parametrize(
    ("images", "captions", "message"),
    [
        (FEATURES, CAPTIONS[1:], "images has 400, captions has 399"),
        (vsm.Vectors(NAMES, FEATURES), {"400.jpg": "a"}, "is named '400.jpg'"),
        (FEATURES, {"0.jpg": "a"}, "name the rows"),
        (np.where(np.arange(400)[:, None] == 6, np.nan, FEATURES), CAPTIONS, "row 7 holds NaN"),
        (FEATURES[:1], [["a", "b"]], "two images or more"),
    ],
)
def test_bad_data(images, captions, message):
    with pytest.raises(vsm.DataError, match=message):
        tiny().fit(images, captions)


def test_a_features_file_with_a_damaged_header(tmp_path):
    np.save(path := tmp_path / "a.npy", FEATURES)
    path.write_bytes(path.read_bytes().replace(b"}", b"(", 1))
    with pytest.raises(vsm.DataError, match=r"a\.npy: expected a matrix of numbers"):
        tiny().fit(path, CAPTIONS)


def test_features_of_the_wrong_width():
    with pytest.raises(vsm.DataError, match="features of 16 numbers, not 15"):
        trained().encode_images(FEATURES[:, 1:])


@pytest.fixture
def encoded(monkeypatch, tmp_path):
    """In place of a pretrained network, a picture's four corners. It lists what it is given."""
    seen = []

    def corners(batch):
        seen.extend(batch)
        return np.array(
            [np.asarray(one)[[0, 0, -1, -1], [0, -1, 0, -1]].ravel() for one in batch], "f4"
        )

    monkeypatch.setattr(pictures, "load_encoder", lambda name: corners)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return seen


def test_grey_transparent_and_rotated_pictures(tmp_path, encoded):
    grey = np.array([[0, 50, 100], [150, 200, 255]], np.uint8)
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.fromarray(grey).convert("RGB").save(tmp_path / "0.png")
    Image.fromarray(grey).save(tmp_path / "1.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "2.png")
    Image.fromarray(np.rot90(grey)).save(tmp_path / "3.png", exif=turned)
    Image.fromarray(np.dstack([grey * (grey < 255)] * 3 + [np.uint8(255) * (grey < 255)])).save(
        tmp_path / "4.png"
    )
    found = pictures.features_of(sorted(tmp_path.glob("*.png")), "any", False)
    assert found.tolist() == [np.repeat([0, 100, 150, 255], 3).tolist()] * 5


def test_a_folder_is_encoded_once_and_the_encoder_is_recorded(tmp_path, encoded):
    (folder := tmp_path / "pictures" / "2024").mkdir(parents=True)
    for colour in ("red", "blue", "green"):
        Image.new("RGB", (4, 3), colour).save(folder / f"{colour}.PNG")
    (folder / "notes.txt").write_text("not a picture")
    captions = {"red.PNG": ["a red one"], "2024/blue.PNG": ["a blue one"]}
    tiny(min_count=1, epochs=30).fit(folder.parent, captions).save(tmp_path / "model.vsm")
    model = vsm.load(tmp_path / "model.vsm")
    assert model.image_encoder is None  # The setting stays as it was given.
    assert (model._network.image_encoder, len(encoded)) == ("timm/resnet18.a1_in1k", 2)
    assert (model.find_images("a red one", folder)[0][0], len(encoded)) == ("red.PNG", 3)
    (folder / "red.PNG").write_bytes((folder / "red.PNG").read_bytes()[:30])
    with pytest.raises(vsm.DataError, match=r"red\.PNG is not a picture"):
        model.encode_images(folder)
    with pytest.raises(vsm.SettingError, match="set image_encoder"):
        trained().encode_images(folder)


def test_batches_that_were_saved_to_one_file_are_refused(tmp_path):
    with open(path := tmp_path / "a.npy", "wb") as file:
        np.save(file, FEATURES)
        np.save(file, FEATURES)
    with pytest.raises(vsm.DataError, match=r"a\.npy goes on after its matrix"):
        trained(epochs=1).encode_images(path)


def test_a_picture_with_a_tag_of_the_wrong_type(tmp_path, encoded):
    Image.new("RGB", (4, 3), "red").save(path := tmp_path / "a.tif")
    offsets_as_integer, offsets_as_fraction = b"\x11\x01\x04\x00", b"\x11\x01\x05\x00"
    path.write_bytes(path.read_bytes().replace(offsets_as_integer, offsets_as_fraction))
    with pytest.raises(vsm.DataError, match=r"a\.tif is not a picture"):
        pictures.features_of([path], "any", False)
