"""From picture files to features, through a pretrained encoder of timm's and a cache."""

import hashlib
import io
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files
from vsmcore._errors import DataError, FileError, import_extra
from vsmcore._files import PathLike
from vsmcore._progress import Progress
from vsmcore.backend.parallel import slices_of

USUAL_ENCODER = "timm/resnet18.a1_in1k"
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff")

_BATCH = 32


def features_of(
    paths: Sequence[PathLike], encoder: str, progress: bool | None
) -> NDArray[np.float32]:
    """The cache goes by the encoder's name and each picture's contents."""
    import pooch

    folder = Path(
        pooch.os_cache("vsmcore"), "features", hashlib.sha256(encoder.encode()).hexdigest()[:16]
    )
    with _files.file_errors("write", folder):
        folder.mkdir(parents=True, exist_ok=True)
    rows = []
    network = None
    with Progress("encoding", len(paths), " pictures", progress) as bar:
        for batch in slices_of(len(paths), _BATCH):
            contents = {path: b"".join(_files.read_blocks(path)) for path in paths[batch]}
            cached = {
                path: folder / f"{hashlib.sha256(picture_bytes).hexdigest()}.npy"
                for path, picture_bytes in contents.items()
            }
            if new := [path for path in contents if not cached[path].exists()]:
                network = network or load_encoder(encoder)
                encoded = network([_upright(contents[path], path) for path in new])
                for path, row in zip(new, encoded, strict=True):
                    with _files.write_whole(cached[path]) as stream:
                        np.save(stream, row)
            rows += [np.load(cached[path]) for path in paths[batch]]
            bar.advance(batch.stop - batch.start)
    return np.array(rows, np.float32)


def load_encoder(name: str) -> Callable[[list[Any]], NDArray[np.float32]]:
    """A picture is stretched to the encoder's size, not cropped, so nothing in it is lost."""
    timm = import_extra("timm", "images")
    torch = import_extra("torch", "images")
    try:
        source = f"local-dir:{name}" if os.path.isdir(name) else f"hf-hub:{name}"
        network = timm.create_model(source, pretrained=True, num_classes=0).eval()
    except Exception as error:  # The hub, its HTTP client and timm each have their own.
        raise FileError(f"cannot load the encoder {name!r} ({type(error).__name__})") from error
    config = network.pretrained_cfg

    def encode(pictures: list[Any]) -> Any:
        pixels = np.array(
            [np.asarray(picture.resize(config["input_size"][:0:-1])) for picture in pictures]
        )
        scaled = ((pixels / 255 - config["mean"]) / config["std"]).astype(np.float32)
        with torch.inference_mode():
            return network(torch.from_numpy(scaled).permute(0, 3, 1, 2)).numpy()

    return encode


def _upright(contents: bytes, path: PathLike) -> Any:
    """In RGB, turned as its camera says, and on white where it is transparent."""
    images = import_extra("PIL.Image", "images")
    operations = import_extra("PIL.ImageOps", "images")
    try:
        picture = operations.exif_transpose(images.open(io.BytesIO(contents)))
        if picture.mode.startswith("I"):  # Converting 16 bits would clip them.
            picture = images.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        white = images.new("RGBA", picture.size, "white")
        return images.alpha_composite(white, picture.convert("RGBA")).convert("RGB")
    except MemoryError:
        raise
    except Exception:  # Pillow's readers raise any class for a damaged file.
        raise DataError(f"{path} is not a picture that can be read, or is cut short") from None
