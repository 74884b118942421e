"""A file that a release saved opens, whole, in every later one. Never write these files again."""

import importlib.metadata
import json
import re
import shutil
from pathlib import Path

import pytest

import vsmcore as vsm
from tests.promises import zoo
from vsmcore import _storage
from vsmcore._errors import MissingExtraError
from vsmcore._registry import REGISTRY

HERE = Path(__file__).parent
FILES = sorted(HERE.glob("*/*.vsm"))
HAS_TOKENIZERS_1 = any(
    not found.version.startswith("0.")
    for found in importlib.metadata.distributions(name="tokenizers")
)


def name_of(path):
    return f"{path.parent.name}/{path.name}"


def case_of(path):
    """tokenizers 1.0 wrote the tokeniser of two files. With an earlier one, they must say so."""
    needs_upgrade = pytest.mark.xfail(
        path.stem.endswith("-pieces") and not HAS_TOKENIZERS_1,
        reason="it needs tokenizers 1.0",
        raises=MissingExtraError,
        strict=True,
    )
    return pytest.param(path, id=name_of(path), marks=needs_upgrade)


ANSWERING_FILES = [case_of(path) for path in FILES]


def leaves(value):
    return [leaf for one in value for leaf in leaves(one)] if isinstance(value, list) else [value]


def assert_answers(held, folder, name):
    expected = json.loads((folder / "answers.json").read_text())[name]
    near = (pytest.approx(x, 2e-3, 2e-5) if isinstance(x, float) else x for x in leaves(expected))
    assert leaves(zoo.answers(held)) == list(near)


@pytest.mark.parametrize("path", ANSWERING_FILES)
def test_a_file_gives_its_answers_and_so_does_its_copy(path, tmp_path):
    assert_answers(held := vsm.load(path), path.parent, path.stem)
    held.save(tmp_path / "copy.vsm")
    assert_answers(vsm.load(tmp_path / "copy.vsm"), path.parent, path.stem)


@pytest.mark.parametrize("path", sorted(HERE.glob("*/*.checkpoint")), ids=name_of)
def test_a_checkpoint_resumes(path, tmp_path):
    copy = shutil.copy(path, tmp_path)
    assert len((first := vsm.load(copy)).history) == 1
    model = zoo.checkpointed()[path.stem].fit(zoo.TEXT, checkpoint=copy, resume=True)
    assert model.history[0] == first.history[0]
    assert_answers(model, path.parent, path.name)


def test_every_kind_has_a_file():
    assert {_storage.read(path).kind for path in FILES} == set(REGISTRY)


@pytest.mark.parametrize("path", FILES, ids=name_of)
def test_a_later_version_asks_for_an_upgrade(path, tmp_path):
    later = re.sub(rb'"vsmcore_format":"\d"', b'"vsmcore_format":"9"', path.read_bytes())
    (tmp_path / "later.vsm").write_bytes(later)
    with pytest.raises(vsm.DataError, match="format version 9; upgrade vsmcore"):
        vsm.load(tmp_path / "later.vsm")
