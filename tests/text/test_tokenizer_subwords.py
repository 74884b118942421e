import gzip
import io
import json
import pickle
import sys
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vsmcore as vsm
from tests.text.test_tokenizer_routes import assert_is_corpus_of, assert_routes_agree
from vsmcore import Corpus, Tokenizer
from vsmcore.text import subword_models

sentencepiece = pytest.importorskip("sentencepiece")
pytest.importorskip("tokenizers")

WORDS = ["The", "the", "cat", "cats", "sat", "sitting", "on", "mat,", "café", "don't", "run."]
LINES = [" ".join(words) for words in np.random.default_rng(0).choice(WORDS, (300, 6))]
PIECES = ["[UNK]", "[CLS]", "[PAD]", "Ġ", *"Tacehst", "Ġc", "at", "Ġcat", "he", "The"]
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
SPECIAL = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
# Byte-level BPE, with everything that must not reach a corpus.
SMALL_JSON = {
    "version": "1.0",
    "added_tokens": [{"id": 1, "content": "[CLS]", "special": True, **SPECIAL}],
    "truncation": {"max_length": 2, "strategy": "LongestFirst", "stride": 0, "direction": "Right"},
    "padding": {
        "strategy": {"Fixed": 20},
        "direction": "Right",
        "pad_id": 2,
        "pad_type_id": 0,
        "pad_token": "[PAD]",
    },
    "pre_tokenizer": BYTE_LEVEL,
    "post_processor": {"type": "BertProcessing", "sep": ["[CLS]", 1], "cls": ["[CLS]", 1]},
    "decoder": BYTE_LEVEL,
    "model": {
        "type": "BPE",
        "dropout": 0.9,
        "unk_token": "[UNK]",
        "vocab": {piece: number for number, piece in enumerate(PIECES)},
        "merges": ["Ġ c", "a t", "Ġc at", "h e", "T he"],
    },
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES), model_writer=model, vocab_size=30, minloglevel=2
    )
    paths = {
        "sentencepiece": tmp_path_factory.mktemp("sentencepiece") / "en.model",
        "huggingface": tmp_path_factory.mktemp("huggingface") / "tokenizer.json",
    }
    paths["sentencepiece"].write_bytes(model.getvalue())
    paths["huggingface"].write_text(json.dumps(SMALL_JSON))
    return paths


@pytest.fixture(scope="module", params=["sentencepiece", "huggingface"])
def path(request, files):
    return files[request.param]


def test_sentencepiece_gives_its_own_pieces(files):
    processor = sentencepiece.SentencePieceProcessor(model_file=str(files["sentencepiece"]))
    tokenizer = Tokenizer.load(files["sentencepiece"])
    assert tokenizer.mode == "sentencepiece"
    for line in [*LINES[:20], "The 中文 zoo", ""]:
        assert tokenizer.tokenize(line) == processor.encode(line, out_type=str)
        assert tokenizer.detokenize(tokenizer.tokenize(line)) == line


def test_nothing_is_added_padded_cut_or_dropped_out(files):
    tokenizer = Tokenizer.load(files["huggingface"])
    assert tokenizer.mode == "huggingface"
    assert tokenizer.tokenize("The cats sat") == ["The", "Ġcat", "s", "Ġ", "s", "at"]
    assert tokenizer.detokenize(["The", "Ġcat", "s", "<unk>", "Ġcat"]) == "The cats <unk> cat"


def test_lower_case_changes_the_text_and_not_the_pieces(files):
    tokenizer = Tokenizer.load(files["huggingface"], lowercase=True, normalize="nfkc")
    assert tokenizer.tokenize("The\xa0\uff23AT") == ["t", "he", "Ġcat"]
    assert list(Corpus.from_tokens([["Ġcat"]], tokenizer=tokenizer)) == [["Ġcat"]]


@pytest.mark.parametrize(
    ("name", "pieces", "joined"),
    [
        ("openai-community/gpt2", "Hello , Ġtoken izers ĠðŁĺ Ģ !", "Hello, tokenizers 😀!"),
        (
            "google-bert/bert-base-uncased",
            "hello , token ##izer ##s [UNK] !",
            "hello, tokenizers [UNK]!",
        ),
    ],
)
def test_published_tokenizers(name, pieces, joined, tmp_path):
    hub = pytest.importorskip("huggingface_hub")
    try:
        path = hub.hf_hub_download(name, "tokenizer.json", cache_dir=tmp_path)
    except Exception as error:
        pytest.skip(f"cannot download {name}: {error}")
    tokenizer = Tokenizer.load(path)
    assert tokenizer.tokenize("Hello, tokenizers 😀!") == pieces.split()
    assert tokenizer.detokenize(pieces.split()) == joined
    assert_is_corpus_of(
        Corpus.from_tokens(LINES, tokenizer=tokenizer), list(map(tokenizer.tokenize, LINES))
    )


@settings(max_examples=40)
@given(
    lines=st.lists(st.text("The cats é中\r\t\xa0Σ", max_size=40), min_size=1, max_size=4),
    options=st.sampled_from([{}, {"lowercase": True, "normalize": "nfkd"}]),
    block_bytes=st.integers(1, 70),
    longest_part=st.sampled_from([5, 1000]),
)
def test_files_strings_and_queries_agree(path, lines, options, block_bytes, longest_part):
    with mock.patch.object(subword_models, "LONGEST_PART", longest_part):
        tokenizer = Tokenizer.load(path, **options)
        assert_routes_agree(tokenizer, lines, path.with_name("routes.txt"), block_bytes)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_long_line_is_split_in_parts_with_the_same_result(path, write, threads):
    tokenizer = Tokenizer.load(path)
    line = " ".join(LINES * 20)
    assert len(line) > 2 * subword_models.LONGEST_PART
    [whole] = tokenizer._subword_model.split([line], 1)
    corpus = Corpus.from_text(write("a.txt", line), tokenizer=tokenizer, threads=threads)
    assert list(corpus) == [whole]


def test_strings_and_lists_of_pieces_keep_their_order(path):
    tokenizer = Tokenizer.load(path)
    corpus = Corpus.from_tokens(["The cat\n", ["x"], "", "cats\nsat"], tokenizer=tokenizer)
    assert list(corpus) == [
        tokenizer.tokenize("The cat"),
        ["x"],
        [],
        tokenizer.tokenize("cats sat"),
    ]


def test_a_folder_or_a_compressed_file_gives_the_same(path, write):
    tokenizer = Tokenizer.load(path)
    assert Tokenizer.load(path.parent) == tokenizer
    assert Tokenizer.load(write("a.gz", gzip.compress(path.read_bytes()))) == tokenizer
    assert pickle.loads(pickle.dumps(tokenizer)).tokenize("cats") == tokenizer.tokenize("cats")


def test_phrases_are_taken_apart_to_be_joined(files):
    tokenizer = Tokenizer.load(files["huggingface"])
    tokenizer = tokenizer._with_phrases(((("The", "Ġcat"),), (("The_Ġcat", "s"),)))
    assert tokenizer.tokenize("The cats") == ["The_Ġcat_s"]
    assert tokenizer.detokenize(["The_Ġcat_s"]) == "The cats"


def test_a_saved_model_needs_neither_the_file_nor_for_vectors_the_library(path, write, monkeypatch):
    copied = write("copy", path.read_bytes())
    model = vsm.Word2Vec(tokenizer=str(copied), dim=4, epochs=1, threads=1).fit(LINES)
    model.save("model.vsm")
    vsm.NgramLM(tokenizer=str(copied), smoothing="witten-bell").fit(LINES).save("lm.vsm")
    copied.unlink()
    score = vsm.load("lm.vsm").score("The cat sat")
    assert score == vsm.load("lm.vsm").score([Tokenizer.load(path).tokenize("The cat sat")])[0]

    extra = "sentencepiece" if path.suffix == ".model" else "tokenizers"
    subword_models.open_model.cache_clear()
    monkeypatch.setitem(sys.modules, extra, None)
    vectors = vsm.load("model.vsm").vectors
    np.testing.assert_array_equal(vectors.matrix, model.vectors.matrix)
    assert len(vectors.nearest(vectors.keys[0], k=2)) == 2
    assert "absent" not in vectors
    for needs_library in (lambda: vsm.load("lm.vsm").score("cat"), lambda: Tokenizer.load(path)):
        with pytest.raises(ImportError, match=rf"pip install 'vsmcore\[{extra}\]'"):
            needs_library()


def test_a_file_that_is_cut_short_is_refused(path, write):
    contents = path.read_bytes()
    for size in [*range(1, 600), len(contents) - 1]:
        with pytest.raises(vsm.Error, match=r"cut\.model.* (is damaged|is cut short)"):
            Tokenizer.load(write("cut.model", contents[:size]))


@pytest.mark.parametrize(
    ("name", "contents", "loaded", "message"),
    [
        ("a.model", "", "a.model", "neither a SentencePiece model nor a tokenizer.json"),
        ("a.vocab", "<unk>\t0\n", "a.vocab", "neither a SentencePiece model"),
        ("vocab.json", '{"model": 1}', "vocab.json", "has no model, so it is not a tokenizer.json"),
        ("a.json", '{"model": {"type": "New"}}', "a.json", "tokenizer.json is damaged"),
        ("a.json", '{"model": {"vocab": {"a": 2000000000}}}', "a.json", "the id 2,000,000,000"),
        ("folder/a.txt", "", "folder", "has no tokenizer.json and no .model file"),
        ("a.txt", "", "absent.model", "cannot read absent.model"),
    ],
)
def test_other_files_are_named_for_what_they_are(write, name, contents, loaded, message):
    write(name, contents)
    with pytest.raises(vsm.Error, match=message):
        Tokenizer.load(loaded)


def test_a_format_too_new_for_the_library_asks_for_an_upgrade(write, monkeypatch):
    monkeypatch.setattr("tokenizers.__version__", "0.21.0")
    with pytest.raises(ImportError, match=r"format version 2\.0.*pip install 'tokenizers>=1'"):
        Tokenizer.load(write("new.json", json.dumps(SMALL_JSON | {"version": "2.0"})))


def test_a_lone_surrogate_is_named(path):
    with pytest.raises(vsm.Error, match="lone surrogate"):
        Tokenizer.load(path).tokenize("a\ud800")


def test_generated_pieces_are_joined(path):
    lm = vsm.NgramLM(order=9, tokenizer=Tokenizer.load(path), smoothing="witten-bell")
    assert lm.fit(["The cats sat"] * 1000).generate("The cat", seed=0) == "The cats sat"


def test_arpa_warns_that_it_cannot_hold_the_model(path, tmp_path):
    tokenizer = Tokenizer.load(path, lowercase=True)
    lm = vsm.NgramLM(tokenizer=tokenizer, smoothing="witten-bell").fit(LINES)
    with pytest.warns(UserWarning, match="cannot hold the subword tokeniser"):
        lm.save(tmp_path / "lm.arpa")
    pieces = " ".join(tokenizer.tokenize("The cat"))
    assert vsm.load(tmp_path / "lm.arpa").score(pieces) == pytest.approx(lm.score("The cat"), 1e-5)


def test_a_predicted_tree_has_the_pieces_as_leaves(path):
    tokenizer = Tokenizer.load(path)
    model = vsm.RecursiveNet(tokenizer=tokenizer, epochs=1).fit(LINES[:10], ["a", "b"] * 5)
    assert list(model.predict_tree("The cats sat").words) == tokenizer.tokenize("The cats sat")


def test_the_words_of_a_tree_are_not_taken_for_pieces(path):
    trees = [vsm.Tree(f"({label} (0 The) (0 cats))") for label in "0101"]
    with pytest.raises(vsm.Error, match="a tree's leaves are words"):
        vsm.RecursiveNet(tokenizer=Tokenizer.load(path), epochs=1).fit(trees)


def test_pieces_are_not_split_again_by_a_tokeniser_of_words(path):
    corpus = Corpus.from_tokens(LINES[:10], tokenizer=Tokenizer.load(path))
    with pytest.raises(vsm.Error, match="subword pieces"):
        vsm.DCNN(epochs=1).fit(corpus, ["a", "b"] * 5)
