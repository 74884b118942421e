"""The functions of `fasttext.util`."""

import os
import re
from collections.abc import Container, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files
from vsmcore._errors import SettingError
from vsmcore._progress import Progress
from vsmcore.compat.fasttext.FastText import _FastText

__all__ = ["download_model", "find_nearest_neighbor", "reduce_model", "test"]

_MODELS_URL = "https://dl.fbaipublicfiles.com/fasttext/vectors-crawl"
_ROWS_FOR_PCA = 100_000


def test(
    predictions: Iterable[Sequence[str]],
    labels: Iterable[Sequence[str]],
    k: int = 1,  # noqa: PT028 (It is no test of ours.)
) -> tuple[float, float]:
    """Precision and recall at `k`, from each text's predicted labels and its true ones."""
    pairs = list(zip(predictions, labels, strict=False))
    n_right = sum(label in true for predicted, true in pairs for label in predicted)
    return n_right / (k * len(pairs)), n_right / sum(len(true) for _, true in pairs)


def find_nearest_neighbor(
    query: NDArray[np.floating],
    vectors: NDArray[np.floating],
    ban_set: Container[int],
    cossims: NDArray[np.floating] | None = None,
) -> int:
    """The row with the highest dot product, but for those in `ban_set`. `cossims` gets them all."""
    products = np.matmul(vectors, query, out=cossims)
    if (best := int(products.argmax())) not in ban_set:
        return best
    for row in np.argsort(-products, kind="stable"):
        if row not in ban_set:
            return int(row)
    raise SettingError("ban_set holds every row")


def reduce_model(ft_model: _FastText, target_dim: int) -> _FastText:
    """Projects the model's matrices on the principal components of its first input rows."""
    inputs = ft_model.get_input_matrix()
    _, components = np.linalg.eigh(np.atleast_2d(np.cov(inputs[:_ROWS_FOR_PCA].T)))
    projection = components[:, ::-1][:, :target_dim].astype(np.float32)
    ft_model.set_matrices(inputs @ projection, ft_model.get_output_matrix() @ projection)
    return ft_model


def download_model(lang_id: str, if_exists: str = "strict", dimension: None = None) -> str | None:
    """Fetches fastText's Common Crawl vectors into the current folder, and returns the name.

    If the file is there, "ignore" returns its name, "strict" None, and "overwrite" fetches it.
    """
    if not re.fullmatch("[a-z]{2,3}", lang_id):
        raise SettingError(f"Invalid lang id {lang_id!r}; give a code such as 'en'")
    name = f"cc.{lang_id}.300.bin"
    if os.path.isfile(name) and if_exists != "overwrite":
        return name if if_exists == "ignore" else None
    source = f"{name}.gz"
    if not os.path.isfile(source) or if_exists == "overwrite":
        source = f"{_MODELS_URL}/{source}"
    with Progress(name, None, "B", None) as bar, _files.write_whole(name) as stream:
        stream.writelines(_files.read_blocks(source, bar.advance))
    return name
