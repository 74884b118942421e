import pytest

from tests.hardening import fuzzing


@pytest.mark.parametrize("parser", fuzzing.PARSERS)
def test_a_damaged_file_is_used_or_refused(parser, tmp_path):
    if parser == "gensim-pickles":
        pytest.importorskip("gensim")  # It writes the sound files.
    n_files = 1500 if parser == "vsm" else 400
    n_used = sum(fuzzing.is_used(parser, seed, tmp_path) for seed in range(n_files))
    assert 0.02 < n_used / n_files < 0.98
