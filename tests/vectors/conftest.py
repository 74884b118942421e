import pytest

from vsmcore import Vectors


@pytest.fixture
def load(tmp_path):
    """Loads a file that has the given contents."""

    def load(contents, name="vectors.txt", **options):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return Vectors.load(path, **options)

    return load
