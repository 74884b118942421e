"""The files of TensorBoard's embedding projector."""

from pathlib import Path

import numpy as np

from vsmcore import _files
from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore.vectors import Vectors
from vsmcore.vectors.keyed_matrix import dense_blocks

FILE_NAMES = ("vectors.tsv", "metadata.tsv", "projector_config.pbtxt")

_CONFIG = b"""embeddings {
  tensor_name: "vectors"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""


def export_projector(vectors: Vectors, folder: PathLike) -> None:
    """Writes a folder for `tensorboard --logdir`. The projector shows the first 100,000 keys."""
    if not isinstance(vectors, Vectors):
        raise SettingError(f"expected Vectors, not {type(vectors).__name__}")
    matrix = vectors._dense_keyed_matrix("the projector").matrix
    home = Path(_files.local_path(folder))
    vectors_path, names_path, config_path = (home / name for name in FILE_NAMES)
    # A tab would start a column, and a blank line would shift every later name.
    names = [" ".join(str(key).split()) or repr(key) for key in vectors.keys]
    with _files.file_errors("write", folder):
        home.mkdir(parents=True, exist_ok=True)
    with _files.write_whole(vectors_path) as stream:
        for _, block in dense_blocks(names, matrix):
            np.savetxt(stream, block, "%.7g", "\t")
    with _files.write_whole(names_path) as stream:
        stream.write("".join(f"{name}\n" for name in names).encode(errors="replace"))
    with _files.write_whole(config_path) as stream:
        stream.write(_CONFIG)
