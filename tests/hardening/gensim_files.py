"""Sound files of the gensim module for the fuzzer to damage, and uses of what is read from them."""

import contextlib

import numpy as np

import vsmcore as vsm
from vsmcore.compat.gensim import models
from vsmcore.compat.gensim.models import doc2vec, fasttext
from vsmcore.vectors.fasttext import layout, read

SAVED = ["gensim-words.vsm", "gensim-tree.vsm", "gensim-subwords.vsm", "gensim-table.vsm"]
SAVED += ["gensim-documents.vsm", "gensim-phrases.vsm", "gensim-frozen-phrases.vsm"]
FOREIGN = ["gensim.bin", "gensim-early.bin", "gensim.counts"]
SMALL = {"vector_size": 4, "min_count": 1, "sample": 0, "epochs": 1, "workers": 1}
TEXT = [["the", "cat", "sat"], ["the", "café", "shut"], ["the", "cat"]]
DOCUMENTS = [doc2vec.TaggedDocument(words, [at, words[1]]) for at, words in enumerate(TEXT)]


def as_early_model(path):
    """The bytes of a fastText file as they were before the magic number and quantisation."""
    contents = path.read_bytes()
    file = read(path)
    pruning = layout.HEADER.size + layout.DICTIONARY_SIZES.size - 8
    output_flag = len(contents) - file.output.nbytes - layout.SHAPE.size - 1
    input_flag = output_flag - file.input.nbytes - layout.SHAPE.size - 1
    spans = [(8, pruning), (pruning + 8, input_flag), (input_flag + 1, output_flag)]
    return b"".join(contents[start:end] for start, end in [*spans, (output_flag + 1, None)])


def write_sound_files(folder):
    model = models.Word2Vec(TEXT, **SMALL)
    model.save(folder / "gensim-words.vsm")
    model.wv.save_word2vec_format(folder / "gensim.vec", folder / "gensim.counts")
    model.wv[7] = np.ones(4)
    model.wv.set_vecattr(7, "name", "seven")
    model.wv.save(folder / "gensim-table.vsm")
    models.Word2Vec(TEXT, hs=1, sorted_vocab=0, **SMALL).save(folder / "gensim-tree.vsm")
    model = models.Doc2Vec(DOCUMENTS, dm_concat=1, dm_tag_count=2, window=1, hs=1, **SMALL)
    for code in model.wv.expandos["code"]:
        code[0] ^= 1  # The tree is then not the usual one, so the file holds it.
    model.save(folder / "gensim-documents.vsm")
    model = models.FastText(TEXT, bucket=9, **SMALL)
    model.save(folder / "gensim-subwords.vsm")
    fasttext.save_facebook_model(model, folder / "gensim.bin")
    (folder / "gensim-early.bin").write_bytes(as_early_model(folder / "gensim.bin"))
    phrases = models.Phrases(TEXT, 1, 0.1, scoring="npmi", connector_words=["café"])
    phrases.save(folder / "gensim-phrases.vsm")
    phrases.freeze().save(folder / "gensim-frozen-phrases.vsm")


def use(path):
    if path.suffix == ".counts":
        models.KeyedVectors.load_word2vec_format(path.with_name("gensim.vec"), path)
    elif path.suffix == ".bin":
        use_model(fasttext.load_facebook_model(path))
    elif "phrases" in path.name:
        use_phrases(models.Phrases.load(path))
    elif "table" in path.name:
        use_table(models.KeyedVectors.load(path))
    elif "documents" in path.name:
        with contextlib.suppress(vsm.Error):
            vsm.load(path).encode(TEXT)
        model = models.Doc2Vec.load(path)
        model.infer_vector(TEXT[0], epochs=1)
        use_model(model, DOCUMENTS)
    else:
        use_model(models.Word2Vec.load(path))


def use_phrases(phrases):
    list(phrases[TEXT])
    if isinstance(phrases, models.Phrases):
        phrases.add_vocab(TEXT)
        phrases.freeze().find_phrases(TEXT)


def use_table(wv):
    wv.most_similar(wv.index_to_key[:1])
    wv.add_vector("new", np.ones(wv.vector_size))


def use_model(model, text=TEXT):
    model.wv.most_similar("cat")
    model.workers = 1
    model.train(text, epochs=1)
    model.build_vocab(text, update=True)
    with contextlib.suppress(vsm.Error):
        model.score(TEXT)
