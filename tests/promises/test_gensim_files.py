"""What a release's gensim module saved opens in every later one. Never write these files again."""

import json
from pathlib import Path

import pytest

from tests.promises import gensim_zoo
from tests.promises.test_released_files import leaves
from vsmcore import _storage
from vsmcore._registry import COMPAT_REGISTRY
from vsmcore.compat.gensim.embeddings import saving

FILES = sorted(Path(__file__).parent.glob("*/gensim/*.vsm"))


def expected_of(path):
    return json.loads(path.with_name("answers.json").read_text())[path.stem]


@pytest.mark.parametrize("mmap", [None, "r"])
@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parts[-3]}/{path.name}")
def test_a_file_gives_its_answers_and_so_does_its_copy(path, mmap, tmp_path):
    expected = leaves(expected_of(path))
    near = [pytest.approx(x, 2e-3, 2e-5) if isinstance(x, float) else x for x in expected]
    kind = saving._CLASSES[expected[0]]
    held = kind.load(path, mmap)
    assert leaves(gensim_zoo.answers(held)) == near
    held.save(tmp_path / "copy")
    assert leaves(gensim_zoo.answers(kind.load(tmp_path / "copy"))) == near


def test_every_class_and_kind_has_a_file():
    assert {expected_of(path)[0] for path in FILES} == set(saving._CLASSES)
    assert {_storage.read(path).kind for path in FILES} >= set(COMPAT_REGISTRY)
