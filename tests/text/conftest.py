import pytest


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes text or bytes, exactly, under an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def write(name, contents):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    return write
