"""How a graph is read and walked."""

from typing import Any

from vsmcore._settings import Settings, setting, split_names
from vsmcore.backend.cores import ThreadSettings


def _column_names(value: Any) -> tuple[str, ...]:
    names = split_names(value) if isinstance(value, str) else list(value)
    stripped = tuple(str(name).strip() for name in names)
    if len(stripped) not in (2, 3) or len(set(stripped)) < len(stripped):
        raise ValueError
    return stripped


class GraphSettings(Settings):
    walks: int = setting(10, "Walks from each node.", at_least=1, at_most=1_000_000_000)
    length: int = setting(80, "Nodes in each walk.", at_least=2, at_most=10_000_000)
    p: float = setting(1.0, "node2vec's p. Below 1, walks step straight back more often.", above=0)
    q: float = setting(
        1.0, "node2vec's q. Above 1, walks stay near. Below 1, they move outward.", above=0
    )
    directed: bool | None = setting(
        None, "Follow each edge only from its source to its target. Default: both ways."
    )
    weighted: bool | None = setting(
        None, "Choose edges in proportion to their weights. Default: if they have weights."
    )
    columns: tuple[str, ...] | None = setting(
        None,
        "The columns of the source, the target and any weight. Numbers, from 1, need no header.",
        reader=(_column_names, "two or three different columns, such as source,target,weight"),
    )


class WalkSettings(GraphSettings, ThreadSettings):
    seed: int = setting(1, "It fixes the walks, on any threads.", at_least=0, at_most=2**63 - 1)
