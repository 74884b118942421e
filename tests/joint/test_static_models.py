"""Folders in the layouts of model2vec and sentence-transformers."""

import json
import os

import numpy as np
import pytest

import vsmcore as vsm
from tests.joint.examples import CPU

tokenizers = pytest.importorskip("tokenizers")
safetensors = pytest.importorskip("safetensors.numpy")

PIECES = ["[UNK]", "[CLS]", "cat", "dog", "##s", "ran", "."]
MATRIX = np.random.default_rng(0).normal(size=(7, 6)).astype(np.float32)
MATRIX[1] = 0
TEXTS = ["Cats ran.", "dog zebra", "", "dog\n" * 600]
IDS = [[2, 4, 5, 6], [3, 0], [], [3] * 600]


def write_folder(folder, tensors, normalize=True, modules=None, subfolder=""):
    (folder / subfolder).mkdir(parents=True)
    ids = {piece: number for number, piece in enumerate(PIECES)}
    made = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids, unk_token="[UNK]"))
    made.normalizer = tokenizers.normalizers.BertNormalizer()
    made.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    made.save(str(folder / subfolder / "tokenizer.json"))
    safetensors.save_file(tensors, folder / subfolder / "model.safetensors")
    if modules:
        listed = [{"type": f"sentence_transformers.models.{name}"} for name in modules]
        (folder / "modules.json").write_text(json.dumps(listed))
    else:
        (folder / "config.json").write_text(json.dumps({"normalize": normalize}))
    return folder


def pooled(matrix, normalize, without=None):
    kept = [[piece for piece in ids if piece != without] for ids in IDS]
    means = np.array([matrix[ids].sum(axis=0, dtype="f8") / max(len(ids), 1) for ids in kept])
    return means / (np.linalg.norm(means, axis=1, keepdims=True) + 1e-30) if normalize else means


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "model", {"embeddings": MATRIX})


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1"])
def test_model2vecs_layout(tmp_path, dtype, normalize):
    matrix = (MATRIX * 20).astype(dtype)
    model = vsm.load(write_folder(tmp_path / "model", {"embeddings": matrix}, normalize))
    np.testing.assert_allclose(model.encode(TEXTS), pooled(matrix, normalize, 0), 1e-4, 1e-5)


def test_shared_rows_and_separate_weights(tmp_path):
    mapping, weights = np.array([0, 0, 2, 2, 1, 0, 1]), np.arange(7.0) - 2
    tensors = {"embeddings": MATRIX[:3], "mapping": mapping, "weights": weights}
    model = vsm.load(write_folder(tmp_path / "model", tensors))
    expected = pooled(MATRIX[mapping] * weights[:, None], True, 0)
    np.testing.assert_allclose(model.encode(TEXTS), expected, atol=1e-5)


@pytest.mark.parametrize("subfolder", ["", "0_StaticEmbedding"])
@pytest.mark.parametrize("modules", [["StaticEmbedding"], ["StaticEmbedding", "Normalize"]])
def test_sentence_transformers_layout_counts_the_unknown_piece(tmp_path, modules, subfolder):
    folder = write_folder(tmp_path / "m", {"embedding.weight": MATRIX}, None, modules, subfolder)
    expected = pooled(MATRIX, len(modules) == 2)
    np.testing.assert_allclose(vsm.load(f"{folder}/").encode(TEXTS), expected, 1e-4, 1e-5)


def test_fit_fine_tunes_a_loaded_model_and_both_formats_keep_it(folder, tmp_path):
    model = vsm.load(folder).set_params(**CPU)
    before = model.encode("cat") @ model.encode("dog")
    model.fit([("cat", "dog"), ("ran", ".")] * 4)
    assert model.encode("cat") @ model.encode("dog") > before + 0.1
    for target in (f"{tmp_path}/tuned/", tmp_path / "tuned.vsm"):
        model.save(target)
        np.testing.assert_allclose(vsm.load(target).encode(TEXTS), model.encode(TEXTS), atol=1e-5)


UNTIDY = ["The ﬁrst CAT's bowl: 3.50 € — snake_case!", "Été\tà\N{NO-BREAK SPACE}Paris ☺ «oui»"]


@pytest.mark.parametrize("mode", ["whitespace", "punctuation"])
@pytest.mark.parametrize("options", [{}, {"lowercase": True, "normalize": "nfkc"}])
def test_an_encoder_of_words_becomes_a_folder(tmp_path, mode, options):
    model = vsm.SentenceEncoder(tokenizer=vsm.Tokenizer(mode, **options), dim=16).fit(UNTIDY)
    with pytest.warns(UserWarning, match="has no subwords"):
        model.save(tmp_path)
    loaded = vsm.load(tmp_path)
    np.testing.assert_allclose(loaded.encode(UNTIDY), model.encode(UNTIDY), atol=1e-5)
    assert not loaded.encode("unseen").any()


def test_a_tokeniser_that_a_folder_cannot_hold_writes_nothing(tmp_path):
    with pytest.raises(vsm.SettingError, match=r"save it as \.vsm"):
        vsm.SentenceEncoder(tokenizer="words", dim=4).fit(UNTIDY).save(f"{tmp_path}/model/")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({"embeddings": MATRIX[:5]}, "does not fit the tokeniser's 7 pieces"),
        ({"embeddings": MATRIX[:, 0].copy()}, "does not fit"),
        ({"embeddings": MATRIX, "mapping": np.arange(7) + 1}, "does not fit"),
        ({"embeddings": MATRIX, "weights": np.ones(3)}, "does not fit"),
        ({"embeddings": MATRIX * np.nan}, "row 1 of the matrix holds NaN"),
        ({"encoder.layer.0": MATRIX}, "not a static model"),
    ],
)
def test_a_matrix_that_is_wrong(tmp_path, tensors, message):
    with pytest.raises(vsm.DataError, match=message):
        vsm.load(write_folder(tmp_path / "model", tensors))


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("model.safetensors", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("model.safetensors", "\0" * 20, "is damaged"),
        ("config.json", "[", "config.json is damaged"),
        ("modules.json", '[{"type": "a.Transformer"}]', "has a Transformer module"),
    ],
)
def test_a_file_that_is_wrong(folder, name, contents, message):
    (folder / name).write_text(contents)
    with pytest.raises(vsm.DataError, match=message):
        vsm.load(folder)


def test_only_a_name_that_cannot_be_a_path_goes_to_the_hub(folder, monkeypatch):
    asked = []

    def download(name, allow_patterns):
        asked.append(name)
        if name != "owner/model":
            raise OSError("404: no such repository")
        return folder

    monkeypatch.setattr(pytest.importorskip("huggingface_hub"), "snapshot_download", download)
    monkeypatch.chdir(folder.parent)
    for model in (vsm.load("hf://owner/model"), vsm.SentenceEncoder.load("owner/model")):
        np.testing.assert_allclose(model.encode(TEXTS), pooled(MATRIX, True, 0), atol=1e-5)
    with pytest.raises(vsm.FileError, match="cannot get owner/other from Hugging Face"):
        vsm.SentenceEncoder.load("owner/other")
    asked.clear()
    os.mkdir("local")
    for load, name in [
        (vsm.load, "owner/model"),
        (vsm.SentenceEncoder.load, "local/typo"),
        (vsm.SentenceEncoder.load, "owner/model.vsm"),
    ]:
        with pytest.raises(FileNotFoundError):
            load(name)
    assert not asked
