import functools
import zlib

import pytest


@pytest.fixture
def repeatable_inference(monkeypatch):
    """gensim starts a document's vector from Python's hash, which differs in each process."""
    from gensim.models import doc2vec

    seeded = functools.partial(
        doc2vec.pseudorandom_weak_vector, hashfxn=lambda text: zlib.crc32(text.encode())
    )
    monkeypatch.setattr(doc2vec, "pseudorandom_weak_vector", seeded)
