import json

import pytest

import vsmcore as vsm
from vsmcore._old_names import OLD_NAMES
from vsmcore.cli import main

VALUES = {"context": 3, "freeze_vectors": True, "frozen_language": "en"}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [(name, *pair) for name, pairs in OLD_NAMES.items() for pair in pairs.items()],
)
def test_an_old_name_is_the_same_setting(name, old, new):
    kind, value = getattr(vsm, name), VALUES[old]
    assigned = kind()
    setattr(assigned, old, value)
    from_params = kind(**kind().get_params() | {old: value})
    for model in (kind(**{old: value}), kind(**{new: value}), assigned, from_params):
        assert repr(model) == f"{name}({new}={value!r})"
        assert getattr(model, old) == model.get_params()[old] == value


@pytest.mark.parametrize("given", ["--context 3", "--window 3", "--config old.toml"])
def test_options_and_config_files(given, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text").write_text("a b c\n")
    (tmp_path / "old.toml").write_text("context = 3")
    with pytest.raises(SystemExit):
        main(f"train neural-lm text -o m.vsm --dim 2 --epochs 1 --json {given}".split())
    settings = json.loads(capsys.readouterr().out)["settings"]
    assert settings["window"] == settings["context"] == 3
