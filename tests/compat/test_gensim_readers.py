"""Each reader of corpora yields what gensim's does, and training reads its file the same way."""

import gzip

import gensim.models
import numpy as np
import pytest

from vsmcore import _files
from vsmcore.compat.gensim import models

TEXT = "a b  c\n\ncafé e\r\nf g h i j"
TINY = {"min_count": 1, "sample": 0, "vector_size": 4, "workers": 1}


def assert_read_alike(name, source, **options):
    wanted = list(getattr(gensim.models.word2vec, name)(str(source), **options))
    reader = getattr(models.word2vec, name)(source, **options)
    assert list(reader) == wanted
    natively, by_lists = (models.Word2Vec(text, **TINY) for text in (reader, wanted))
    assert natively.corpus_count == len(wanted)
    assert natively.wv.index_to_key == by_lists.wv.index_to_key
    np.testing.assert_array_equal(natively.wv.vectors, by_lists.wv.vectors)
    return wanted


@pytest.mark.parametrize("options", [{}, {"max_sentence_length": 2}, {"limit": 3}], ids=str)
def test_lines(tmp_path, options):
    (path := tmp_path / "text.csv").write_text(TEXT)
    wanted = assert_read_alike("LineSentence", path, **options)
    with path.open("rb") as file:
        assert list(models.word2vec.LineSentence(file, **options)) == wanted
    (tmp_path / "more.gz").write_bytes(gzip.compress(b"k l\nm n\n"))
    assert_read_alike("PathLineSentences", tmp_path, **options)
    assert_read_alike("PathLineSentences", path, **options)


def test_text8(tmp_path):
    """Some words, and some characters, lie across the ends of blocks."""
    (path := tmp_path / "text").write_text("a bb  café éé " * (_files.BLOCK_BYTES // 7))
    assert_read_alike("Text8Corpus", path, max_sentence_length=1000)
    path.write_text(TEXT)
    assert_read_alike("Text8Corpus", path, max_sentence_length=4)


def test_brown(tmp_path):
    (tmp_path / "ca01").write_text(
        "\n\tThe/at Jury/nn-tl said/vbd 1/2/cd ./.\n\n,/,\nIt/pps is/bez\n"
    )
    assert_read_alike("BrownCorpus", tmp_path)


def test_a_missing_folder_is_a_value_error(tmp_path):
    for module in (gensim.models.word2vec, models.word2vec):
        with pytest.raises(ValueError, match="neither a file nor"):
            module.PathLineSentences(str(tmp_path / "none"))


def test_a_subclass_is_read_in_its_own_way(tmp_path):
    class Upper(models.word2vec.LineSentence):
        def __iter__(self):
            return ([word.upper() for word in words] for words in super().__iter__())

    (tmp_path / "text").write_text(TEXT)
    assert "CAFÉ" in models.Word2Vec(Upper(tmp_path / "text"), **TINY).wv
