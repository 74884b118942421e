"""Tiny tokenisers and static models for the fuzzer."""

import io
import json
import shutil

import numpy as np
import safetensors.numpy
import sentencepiece

import vsmcore as vsm

TOKENIZERS = ["unigram.spm", "bpe.spm", "wordpiece.json", "bpe.json", "unigram.json"]
# Each is named for a folder and then for the file in it.
STATIC_FILES = [
    "model2vec.config.json",
    "model2vec.model.safetensors",
    "model2vec.tokenizer.json",
    "transformers.model.safetensors",
    "transformers.modules.json",
    "transformers.tokenizer.json",
]
TEXTS = ["the cats sat", "a cat sat at the café", "", "Zebras, 猫!"]

_PIECES = ["[UNK]", *"acehst", "▁", "##s", "at", "cat", "the"]
_IDS = {piece: number for number, piece in enumerate(_PIECES)}
_FLAGS = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
_SPACES = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}
_DESCRIPTIONS = {
    "wordpiece.json": {
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        "model": {
            "type": "WordPiece",
            "vocab": _IDS,
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    },
    "bpe.json": {
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "BPE", "vocab": _IDS, "unk_token": "[UNK]", "merges": ["a t", "c at"]},
    },
    "unigram.json": {
        "pre_tokenizer": _SPACES,
        "decoder": _SPACES,
        "model": {"type": "Unigram", "vocab": [[piece, -2.0] for piece in _PIECES], "unk_id": 0},
    },
}


def write_sound_files(folder):
    for kind in ("unigram", "bpe"):
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(TEXTS[:2] * 5),
            model_writer=model,
            model_type=kind,
            vocab_size=20,
            hard_vocab_limit=False,
            normalization_rule_name="identity",  # The usual rules would be most of the file.
            num_threads=1,
            minloglevel=2,
        )
        (folder / f"{kind}.spm").write_bytes(model.getvalue())
    unknown = {"id": 0, "content": "[UNK]", "special": True, **_FLAGS}
    for name, description in _DESCRIPTIONS.items():
        whole = {"version": "1.0", "added_tokens": [unknown], **description}
        (folder / name).write_text(json.dumps(whole))
    _write_static_files(folder)


def _write_static_files(folder):
    matrix = np.random.default_rng(0).normal(size=(len(_PIECES), 3)).astype(np.float32)
    shared_rows = {
        "embeddings": matrix[:4],
        "mapping": np.arange(len(_PIECES)) % 4,
        "weights": np.ones(len(_PIECES)),
    }
    safetensors.numpy.save_file(shared_rows, folder / "model2vec.model.safetensors")
    (folder / "model2vec.config.json").write_text(json.dumps({"normalize": True}))
    shutil.copy(folder / "unigram.json", folder / "model2vec.tokenizer.json")
    whole = {"embedding.weight": matrix}
    safetensors.numpy.save_file(whole, folder / "transformers.model.safetensors")
    modules = [{"type": f"models.{name}"} for name in ("StaticEmbedding", "Normalize")]
    (folder / "transformers.modules.json").write_text(json.dumps(modules))
    shutil.copy(folder / "wordpiece.json", folder / "transformers.tokenizer.json")


def use_tokenizer(path):
    tokenizer = vsm.Tokenizer.load(path)
    for text in TEXTS:
        tokenizer.detokenize(tokenizer.tokenize(text))
    model = vsm.NgramLM(order=2, smoothing="witten-bell", tokenizer=tokenizer, threads=1)
    assert np.isfinite(model.fit(TEXTS).score(TEXTS * 20)).all()


def use_static_model(path):
    """The damaged file takes its place among the sound ones of its folder."""
    layout, damaged = path.name.removeprefix("damaged-").split(".", 1)
    folder = path.with_name(layout)
    folder.mkdir(exist_ok=True)
    for sound in path.parent.glob(f"{layout}.*"):
        shutil.copy(sound, folder / sound.name.partition(".")[2])
    shutil.copy(path, folder / damaged)
    model = vsm.load(folder).set_params(device="cpu", threads=1)
    assert np.isfinite(model.encode(TEXTS)).all()
    model.save(f"{folder}-saved/")
