import pytest
from gensim.models import KeyedVectors

import vsmcore as vsm
from tests.vectors.examples import assert_same, random_vectors

KEYS = ["</s>", "café", "日本", "a\xa0b", "1999", *(f"k{row}" for row in range(45))]
MATRIX = random_vectors(50, dim=17).matrix * [[10.0**power] for power in range(-25, 25)]
MATRIX = MATRIX.astype("float32")

pytestmark = [
    pytest.mark.parametrize("compression", ["", ".gz", ".bz2"]),
    pytest.mark.parametrize("format", ["text", "glove", "binary"]),
]


# gensim leaves open the second handle that it takes to count a GloVe file's rows.
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_gensim_reads_our_files(tmp_path, format, compression):
    path = str(tmp_path / f"vectors{compression}")
    vsm.Vectors(KEYS, MATRIX).save(path, format=format)
    theirs = KeyedVectors.load_word2vec_format(
        path, binary=format == "binary", no_header=format == "glove"
    )
    assert theirs.index_to_key == KEYS
    assert theirs.vectors.tobytes() == MATRIX.tobytes()


def test_we_read_gensims_files(tmp_path, format, compression):
    path = str(tmp_path / f"vectors{compression}")
    theirs = KeyedVectors(17)
    theirs.add_vectors(KEYS, MATRIX)
    theirs.save_word2vec_format(path, binary=format == "binary", write_header=format != "glove")
    assert_same(vsm.Vectors.load(path), KEYS, MATRIX)
