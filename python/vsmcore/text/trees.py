"""Bracketed trees. They are held flat, so that no depth needs recursion."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from vsmcore._errors import DataError, SettingError, quoted

_TOKEN = re.compile(r"\(\s*[^\s()]*|\)|[^\s()]+", re.ASCII)
_ESCAPES = str.maketrans({"(": "-LRB-", ")": "-RRB-", **dict.fromkeys(" \t\n\r\v\f", "_")})


class Nodes(NamedTuple):
    """Children come before their parent. A node with no children takes the next word."""

    labels: list[str]
    n_children: list[int]
    words: list[str]


class Tree:
    """A sentence with its structure, from text such as `(3 (2 very) (3 good))`.

    What follows an opening bracket is the node's label: a class, a category or nothing.
    """

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise SettingError(f"a Tree is made from a string, not {type(text).__name__}")
        trees = [tree for _, tree in parse_trees(text.split("\n"), "the tree")]
        if len(trees) != 1:
            raise DataError(f"expected one tree, but {quoted(text)} holds {len(trees)}")
        self._nodes: Nodes = trees[0]._nodes

    @classmethod
    def _of(cls, nodes: Nodes) -> "Tree":
        tree = cls.__new__(cls)
        tree._nodes = nodes
        return tree

    @property
    def label(self) -> str:
        """The label of this node."""
        return self._nodes.labels[-1]

    @property
    def words(self) -> list[str]:
        """The words under this node, in order."""
        return list(self._nodes.words)

    @property
    def children(self) -> list["Tree"]:
        """The subtrees of this node. A single word has none."""
        labels, n_children, words = self._nodes
        starts: list[tuple[int, int]] = []  # Of each open subtree, among the nodes and the words.
        n_words = 0
        for node, count in enumerate(n_children[:-1]):
            if count:
                del starts[len(starts) - count + 1 :]
            else:
                starts.append((node, n_words))
                n_words += 1
        ends = [*starts[1:], (len(labels) - 1, n_words)]
        return [
            Tree._of(Nodes(labels[node:end], n_children[node:end], words[word:last]))
            for (node, word), (end, last) in zip(starts, ends, strict=False)
        ]

    def _relabelled(self, names: Mapping[str, str]) -> "Tree":
        labels = [names.get(label, label) for label in self._nodes.labels]
        return Tree._of(self._nodes._replace(labels=labels))

    def __str__(self) -> str:
        """The bracketed form, on one line."""
        labels, n_children, words = self._nodes
        before: list[list[str]] = []  # What opens at each word, innermost first.
        closings = [0] * len(words)
        firsts: list[int] = []  # The first word of each open subtree.
        for label, count in zip(labels, n_children, strict=True):
            if count:
                del firsts[len(firsts) - count + 1 :]
            else:
                firsts.append(len(before))
                before.append([])
            if label or count:
                before[firsts[-1]].append(f"({label.translate(_ESCAPES)} ")
                closings[len(before) - 1] += 1
        pieces: list[str] = []
        for opened, word, closed in zip(before, words, closings, strict=True):
            if opened[:1] == ["( "] or not (opened or pieces):  # Or the word would be the label.
                opened = ["(_ ", *opened]
                closed += 1
            pieces.append("".join(reversed(opened)) + word.translate(_ESCAPES) + ")" * closed)
        return " ".join(pieces)

    def __repr__(self) -> str:
        return f"Tree({quoted(str(self), 200)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and self._nodes == other._nodes

    def __hash__(self) -> int:
        return hash(tuple(self._nodes.words))


def parse_trees(lines: Iterable[str], name: str) -> Iterator[tuple[int, Tree]]:
    """Each tree, with the line that it starts on. A tree may take many lines."""
    nodes = Nodes([], [], [])
    first_line = 0
    labels: list[str] = []  # Of the open brackets.
    counts: list[int] = []  # Of their children so far.
    is_after_word = False
    for number, line in enumerate(lines, 1):
        for token in _TOKEN.findall(line):
            if token[0] == "(":
                first_line = first_line if labels else number
                label = token[1:].lstrip(" \t\r\n\v\f")
                labels.append("" if label == "_" else label)
                counts.append(0)
            elif not labels:
                fault = "a ) closes nothing" if token == ")" else f"{quoted(token)} is in none"
                raise DataError(f"{name}, line {number}: unbalanced brackets; {fault}")
            elif token != ")":
                nodes.labels.append("")
                nodes.n_children.append(0)
                nodes.words.append(token)
                counts[-1] += 1
            else:
                label = labels.pop()
                count = counts.pop()
                if count == 0:
                    raise DataError(f"{name}, line {number}: ({label}) holds no word")
                if count == 1 and (is_after_word or not label):  # A word's label, or a wrapper.
                    nodes.labels[-1] = label or nodes.labels[-1]
                else:
                    nodes.labels.append(label)
                    nodes.n_children.append(count)
                if labels:
                    counts[-1] += 1
                else:
                    yield first_line, Tree._of(nodes)
                    nodes = Nodes([], [], [])
            is_after_word = token[0] not in "()"
    if labels:
        raise DataError(f"{name}, line {first_line}: unbalanced brackets; {len(labels)} ) missing")
