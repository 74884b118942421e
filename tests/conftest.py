import os
from pathlib import Path

import hypothesis
import pytest

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public corpora and test sets."""
    if not (folder := os.environ.get("VSMCORE_DATA")):
        pytest.skip("VSMCORE_DATA is not set")
    return Path(folder)
