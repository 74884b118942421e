import dataclasses
import functools
import hashlib
import http.server
import threading

import pytest

import vsmcore as vsm
from vsmcore.datasets.catalogue import catalogue

PAIRS = b"cat\tdog\t3\ncat\tcar\t1\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file that a local server gives as rg65."""
    (file := tmp_path / "pairs.txt").write_bytes(PAIRS)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url, digest = f"http://127.0.0.1:{server.server_port}/pairs.txt", hashlib.sha256(PAIRS)
        monkeypatch.setitem(
            catalogue(),
            "rg65",
            dataclasses.replace(catalogue()["rg65"], url=url, sha256=digest.hexdigest()),
        )
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache" / name)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("VSMCORE_DATA", raising=False)
        yield file
        server.shutdown()


def test_a_set_is_downloaded_once_with_its_credit(served, capsys):
    assert vsm.datasets.path("rg65").read_bytes() == PAIRS
    assert "Rubenstein and Goodenough 1965; licence" in capsys.readouterr().err
    served.unlink()
    assert vsm.datasets.path("RG65").read_bytes() == PAIRS


def test_a_wrong_checksum_leaves_nothing(served, tmp_path):
    served.write_bytes(PAIRS[:-1])
    with pytest.raises(vsm.FileError, match="checksum is wrong"):
        vsm.datasets.path("rg65")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_failed_download_says_what_to_put_where(served):
    served.unlink()
    with pytest.raises(
        vsm.FileError, match=r"save http://\S+ as \S+cache.vsmcore.similarity.rg65."
    ):
        vsm.datasets.path("rg65")


def test_the_data_folder_is_never_added_to(served, tmp_path, monkeypatch):
    monkeypatch.setenv("VSMCORE_DATA", str(tmp_path))
    with pytest.raises(vsm.FileError, match="to use 'rg65', save"):
        vsm.datasets.path("rg65")


def test_every_address_is_pinned_and_has_a_checksum():
    for one in catalogue.__wrapped__().values():
        assert one.url is None or (len(one.url.split("/")[5]), len(one.sha256)) == (40, 64)
