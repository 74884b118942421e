"""The usual picture encoder itself, which is downloaded. Only `make test-images` runs this file."""

import itertools

import huggingface_hub
import numpy as np
import pytest
import timm
import torch
from PIL import Image, ImageDraw

import vsmcore as vsm
from vsmcore.joint.images import pictures

KINDS = list(itertools.product(["red", "green", "blue"], ["ellipse", "rectangle"]))


def draw(folder, n_of_each, seed):
    """Shapes of random size and place, on pictures that are not square. Returns their captions."""
    folder.mkdir()
    random = np.random.default_rng(seed)
    captions = {}
    for (colour, shape), number in itertools.product(KINDS, range(n_of_each)):
        picture = Image.new("RGB", (160, 120), "white")
        corners = [*random.integers(5, 35, 2), *random.integers(85, 115, 2)]
        getattr(ImageDraw.Draw(picture), shape)(corners, fill=colour)
        name = f"{colour}-{shape}-{number}.png"
        picture.save(folder / name)
        captions[name] = f"a {colour} {shape}"
    return captions


@pytest.fixture
def paths(tmp_path):
    return [tmp_path / "pictures" / name for name in draw(tmp_path / "pictures", 1, seed=0)]


def test_features_are_those_of_timms_own_preparation(paths):
    network = timm.create_model(f"hf-hub:{pictures.USUAL_ENCODER}", pretrained=True).eval()
    stretched = {"crop_mode": "squash", "crop_pct": 1.0}
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network) | stretched)
    with torch.inference_mode():
        maps = network.forward_features(torch.stack([prepare(Image.open(path)) for path in paths]))
        expected = network.forward_head(maps, pre_logits=True).numpy()
    assert expected.shape == (6, 512)
    found = pictures.features_of(paths, pictures.USUAL_ENCODER, progress=False)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_a_downloaded_folder_is_the_same_encoder(paths, tmp_path):
    needed = ["config.json", "model.safetensors"]
    folder = huggingface_hub.snapshot_download(pictures.USUAL_ENCODER, allow_patterns=needed)
    np.testing.assert_allclose(
        pictures.features_of(paths, folder, progress=False),
        pictures.features_of(paths, pictures.USUAL_ENCODER, progress=False),
        atol=1e-5,
    )
    with pytest.raises(vsm.FileError, match="cannot load the encoder"):
        pictures.features_of(paths, str(tmp_path), progress=False)


def test_a_model_learns_from_pictures_and_finds_new_ones(tmp_path):
    captions = draw(tmp_path / "train", 8, seed=1)
    model = vsm.ImageTextModel(
        dim=16, min_count=1, epochs=100, captioner=False, device="cpu", threads=1
    )
    model.fit(tmp_path / "train", captions).save(tmp_path / "model.vsm")
    loaded = vsm.load(tmp_path / "model.vsm")
    for name, caption in draw(tmp_path / "test", 1, seed=2).items():
        assert loaded.find_images(caption, tmp_path / "test", 1)[0][0] == name
