import pytest

import vsmcore as vsm


@pytest.fixture
def evaluate(tmp_path):
    """Evaluates on a file that has the given contents."""

    def evaluate(vectors, text, encoding="utf-8", **options):
        (tmp_path / "set.txt").write_bytes(text.encode(encoding))
        return vsm.evaluate(vectors, tmp_path / "set.txt", encoding=encoding, **options)

    return evaluate
