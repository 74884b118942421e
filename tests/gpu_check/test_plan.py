"""The steps, the bundle, and what a machine must have."""

import zipfile

import pytest

from benchmarks.gpu import bundle, prepare, processes, steps


def write_wheel(folder, name, version, needs=(), files=()):
    path = folder / f"{name}-{version}-py3-none-any.whl"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {one}" for one in needs]
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{name}-{version}.dist-info/METADATA", "\n".join(metadata))
        wheel.writestr(f"{name}-{version}.dist-info/WHEEL", "Wheel-Version: 1.0")
        for file in files:
            wheel.writestr(file, file)
    return path


@pytest.mark.parametrize("group", steps.groups())
def test_each_command_fits_ten_minutes(group):
    checks = steps.chosen([group])
    limits = sum(step.seconds for step in [*steps.setup(checks, ["90"], False), *checks])
    assert limits + 2 * processes.GRACE_SECONDS < 590


def test_steps_are_chosen_by_name_or_by_group():
    names = [step.name for step in steps.chosen(["search", "words"])]
    assert names == ["word2vec", "kernels", "torch_skipgram", "scaling", "search"]


def test_no_test_for_a_gpu_is_left_out(request):
    """Of those that this run collected, which is all in `make test`."""
    checked = {word for step in steps.chosen(["tests", "torch"]) for word in step.command}
    marked = {
        item.nodeid.partition("::")[0]
        for item in request.session.items
        if item.get_closest_marker("gpu")
    }
    assert marked | {"tests/backend/test_top_k.py", "tests/torch/test_modules.py"} <= checked


def test_all_that_is_missing_is_named_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("VSMCORE_DATA", str(tmp_path))
    monkeypatch.setattr(prepare, "_OWN_MODULES", ("numpy", "absent_module"))
    monkeypatch.setattr(prepare, "_OWN_PROGRAMS", ("sh",))
    (tmp_path / "present.txt").touch()
    assert prepare.missing(["absent-program"], ["present.txt", "absent.txt"]) == [
        "the package absent_module",
        "the program absent-program",
        f"the file {tmp_path / 'absent.txt'}",
    ]


def test_only_missing_wheels_are_installed_and_an_absent_one_is_named(tmp_path, capfd):
    write_wheel(tmp_path, "numpy", "99")
    needed = write_wheel(tmp_path, "vsmcore_example", "1", needs=["numpy"])
    assert prepare.wheels_to_install(["vsmcore_example"], tmp_path) == [needed.as_uri()]
    write_wheel(tmp_path, "vsmcore_example", "2", needs=["vsmcore_absent"])
    with pytest.raises(SystemExit, match="make gpu-bundle"):
        prepare.wheels_to_install(["vsmcore_example>=2"], tmp_path)
    assert "vsmcore_absent" in capfd.readouterr().err.replace("-", "_")


def test_a_wheel_loses_just_one_folder(tmp_path):
    path = write_wheel(tmp_path, "a", "1", files=["a/test/large.bin", "a/testing.py"])
    bundle.remove_folder(path, "a/test/")
    with zipfile.ZipFile(path) as wheel:
        assert "a/test/large.bin" not in wheel.namelist()
        assert wheel.read("a/testing.py") == b"a/testing.py"


def test_the_bundle_has_room_for_its_data(real_data, tmp_path):
    bundle.gather_data(real_data, tmp_path / "data")
    sizes = [path.stat().st_size for path in tmp_path.rglob("*.*")]
    assert 0 < sum(sizes) < bundle.MOST_BYTES / 2
    with pytest.raises(SystemExit, match=r"VSMCORE_DATA .* corpora/wiki17m"):
        bundle.gather_data(tmp_path, tmp_path / "data")
    assert len(list(tmp_path.rglob("*.*"))) == len(sizes)
