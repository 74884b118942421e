import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import vsmcore as vsm


def test_parts_of_a_tree():
    tree = vsm.Tree("(3 (2 very\xa0much) (4 (2 so) (3 good)))")
    assert (tree.label, tree.words) == ("3", ["very\xa0much", "so", "good"])
    assert list(map(str, tree.children)) == ["(2 very\xa0much)", "(4 (2 so) (3 good))"]
    assert tree.children[0].children == []


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        (
            "( (S\r\n  (NP (DT the)\n\t(NN cat))\n  (VP sat) ) )\n",
            "(S (NP (DT the) (NN cat)) (VP sat))",
        ),
        ("(S(NP a b)(V c))", "(S (NP a b) (V c))"),
        ("(NP (NN cat))", "(NP (NN cat))"),
        ("((A a) (B b))", "( (A a) (B b))"),
    ],
)
def test_layout_does_not_matter(text, plain):
    assert str(vsm.Tree(text)) == plain


LABELS, WORDS = st.sampled_from(["A", "3"]), st.sampled_from(["a", "é", "-LRB-"])
NODES = st.recursive(
    WORDS,
    lambda below: st.builds("({} {})".format, LABELS, st.lists(below, min_size=1).map(" ".join)),
)


@given(NODES)
def test_trees_and_their_children_come_back_from_their_text(text):
    tree = vsm.Tree(f"(ROOT {text})")
    assert str(tree) == f"(ROOT {text})"
    assert [word for child in tree.children for word in child.words] in (tree.words, [])
    assert all(vsm.Tree(str(child)) == child for child in tree.children)


def test_depth_needs_no_recursion():
    text = "(X a " * 50_000 + "b" + ")" * 50_000
    assert str(pickle.loads(pickle.dumps(vsm.Tree(text)))) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(A (B b)", r"unbalanced brackets; 1 \) missing"),
        ("(A a))", "closes nothing"),
        ("plain words", "'plain' is in none"),
        ("(A (B) c)", r"\(B\) holds no word"),
        ("(A a) (B b)", "holds 2"),
    ],
)
def test_bad_trees(text, message):
    with pytest.raises(vsm.DataError, match=message):
        vsm.Tree(text)
