import pydoc

import click
import pytest

import vsmcore as vsm
from tools.reference import commands, python
from tools.reference.markdown import escaped
from vsmcore._settings import Settings
from vsmcore.cli.app import app

CLASSES = [
    value
    for module in (vsm, vsm.composition)
    for value in [getattr(module, name) for name in module.__all__]
    if isinstance(value, type) and issubclass(value, Settings)
]


@pytest.mark.parametrize("kind", CLASSES, ids=lambda kind: kind.__name__)
def test_help_shows_every_setting_with_its_default_and_meaning(kind):
    shown = pydoc.render_doc(kind, renderer=pydoc.plaintext).partition("Method resolution")[0]
    words = " ".join(shown.replace(" | ", " ").split())
    for name, setting in kind._declared.items():
        assert f"|  {name}={setting.default!r}" in shown
        assert setting.help
        assert setting.help in words


def test_a_class_has_its_settings_once_in_a_table():
    entry = python.section("vsmcore").partition("### Word2Vec\n")[2].partition("\n### ")[0]
    assert "| `architecture` | `'skipgram'` | `'skipgram'`, `'cbow'` | Skip-gram pre" in entry
    assert entry.count("Skip-gram predicts") == 1
    assert "- **`fit(data, *, " in entry


def test_every_command_is_listed_with_its_options():
    page = commands.page()
    for name, command in app.commands.items():
        assert f"\n## vsmcore {name}\n" in page
        for child in command.commands if isinstance(command, click.Group) else ():
            assert f"\n### vsmcore {name} {child}\n" in page
    entry = page.partition("### vsmcore train word2vec\n")[2].partition("\n#")[0]
    assert "vsmcore train word2vec [OPTIONS] DATA..." in entry
    assert f"| `--dim N` | `{vsm.Word2Vec().dim}` | The dimension of the vectors. |" in entry
    assert "| `--lowercase, --no-lowercase` | `--no-lowercase` |" in entry


def test_text_is_not_taken_for_markup():
    assert escaped("<unk>, __label__, `<s>` and *.txt") == r"`<unk>`, `__label__`, `<s>` and \*.txt"
