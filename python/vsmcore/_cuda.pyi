from vsmcore.backend.array import Array
from vsmcore.backend.cuda_word2vec import WarpArrays
from vsmcore.backend.word2vec_job import Text, Weights, Word2VecSpec

_Queue = tuple[int, int]

def versions() -> tuple[int, int]: ...
def device_names() -> list[str]: ...
def resident_word2vec_warps(
    cbow: bool, subwords: bool, documents: bool, combined_dim: int, device: int, /
) -> int: ...
def resident_ring_warps(spec: Word2VecSpec, device: int, /) -> int: ...
def ring_size(window: int, longest_stretch: int, /) -> int: ...
def word2vec_general(
    spec: Word2VecSpec,
    weights: Weights,
    text: Text,
    stretches: Array,
    arrays: WarpArrays,
    warps_per_block: int,
    queue: _Queue,
    /,
) -> None: ...
def word2vec_ring(
    spec: Word2VecSpec,
    weights: Weights,
    text: Text,
    stretches: Array,
    arrays: WarpArrays,
    queue: _Queue,
    /,
) -> None: ...
def top_k(
    scores: Array,
    scales: Array,
    first_row: int,
    best_scores: Array,
    best_rows: Array,
    queue: _Queue,
    /,
) -> None: ...
def top_k_in_parts(
    scores: Array,
    scales: Array,
    first_row: int,
    best_scores: Array,
    best_rows: Array,
    part_scores: Array,
    part_rows: Array,
    queue: _Queue,
    /,
) -> None: ...
