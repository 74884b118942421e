import inspect
from typing import Literal

import numpy as np
import pytest
import sklearn.base

from vsmcore import SettingError, Word2Vec
from vsmcore._settings import Settings, by_name, checked_as, checked_count, setting


class Example(Settings):
    size: int = setting(3, "", at_least=1, at_most=1000)
    rate: float = setting(0.5, "", above=0)
    mode: Literal["up", "down"] = setting("up", "")
    limit: int | None = setting(None, "", at_least=1)
    loud: bool = setting(False, "")
    code: str = setting("a", "", pattern=("[a-z]+", "letters"))


def test_the_declaration_gives_defaults_signature_and_repr():
    defaults = {"size": 3, "rate": 0.5, "mode": "up", "limit": None, "loud": False, "code": "a"}
    assert Example().get_params() == defaults
    parameters = inspect.signature(Example).parameters
    assert {name: parameter.default for name, parameter in parameters.items()} == defaults
    assert repr(Example(size=3, mode="down")) == "Example(mode='down')"


@pytest.mark.parametrize(
    ("name", "given", "kept"),
    [
        ("size", 1, 1),
        ("size", np.int16(1000), 1000),
        ("rate", 2, 2.0),
        ("rate", np.float32(0.25), 0.25),
        ("mode", np.str_("down"), "down"),
        ("limit", None, None),
        ("loud", np.True_, True),
    ],
)
def test_values_become_plain(name, given, kept):
    value = getattr(Example(**{name: given}), name)
    assert (value, type(value)) == (kept, type(kept))


@pytest.mark.parametrize(
    ("name", "value", "requirement"),
    [
        ("size", 0, "at least 1"),
        ("size", 1001, "at most 1,000"),
        *[("size", value, "a whole number") for value in (1.5, "3", True, None)],
        ("rate", 0.0, "above 0"),
        ("rate", float("nan"), "finite"),
        ("rate", float("inf"), "finite"),
        ("mode", "UP", "'up' or 'down'"),
        ("limit", 0, "at least 1"),
        ("loud", "false", "true or false"),
        ("code", "a1", "letters"),
    ],
)
def test_bad_values_are_refused_on_every_way_in(name, value, requirement):
    example = Example()
    for way_in in (
        lambda: Example(**{name: value}),
        lambda: setattr(example, name, value),
        lambda: example.set_params(**{"code": "b", name: value}),
    ):
        with pytest.raises(SettingError) as caught:
            way_in()
        assert str(caught.value) == f"{name} must be {requirement}, not {value!r}"
    assert example.get_params() == Example().get_params()


@pytest.mark.parametrize(
    ("name", "hint"), [("sise", "did you mean 'size'"), ("zzz", "its settings are size, rate")]
)
def test_unknown_names(name, hint):
    with pytest.raises(TypeError, match=f"Example has no setting '{name}'; {hint}"):
        Example(**{name: 1})


def test_data_is_not_a_setting():
    with pytest.raises(SettingError, match="data goes to fit"):
        Word2Vec([["a", "b"]])


def test_the_nearest_declaration_wins():
    class Large(Example):
        size: int = setting(5000, "")

    class Plain(Example):
        pass

    class Both(Large, Plain):
        pass

    assert inspect.signature(Both).parameters["size"].default == Both().size == 5000
    assert Both(size=2000).size == 2000
    assert Example().size == 3


def test_scikit_learn_clones_a_model():
    model = Word2Vec(dim=7, learning_rate=1, sample=1e-3, device="cpu")
    clone = sklearn.base.clone(model)
    assert clone.get_params() == model.get_params()
    assert (clone.set_params(dim=8).dim, model.dim) == (8, 7)


def test_arguments_are_checked_like_settings():
    assert checked_count("k", np.int64(2)) == 2
    with pytest.raises(SettingError, match="k must be at least 1, not 0"):
        checked_count("k", 0)
    with pytest.raises(SettingError, match="way must be 'a' or 'b', not 'c'"):
        checked_as("way", "c", Literal["a", "b"] | None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"bad, awful"=neg, good=pos', {"bad, awful": "neg", "good": "pos"}),
        ('"a"=x,"b"=y', {'"a"': "x", '"b"': "y"}),
        ('"=quote,b=y', {'"': "quote", "b": "y"}),
    ],
)
def test_quotes_in_a_list_are_special_only_around_a_comma(text, expected):
    assert by_name(text) == expected
