import pytest

import vsmcore as vsm
from tests.samples import topic_sentences


@pytest.fixture(scope="session")
def topics():
    return vsm.Corpus.from_tokens(topic_sentences())
