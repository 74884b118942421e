"""`make test-oldest` must try every lower bound that users are promised."""

from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from vsmcore.cli.options import tomllib

ROOT = Path(__file__).parents[1]


def versions_in(lines, operator):
    return {
        (canonicalize_name(requirement.name), Version(bound.version))
        for requirement in map(Requirement, lines)
        for bound in requirement.specifier
        if bound.operator == operator
    }


def test_every_dependency_and_extra_is_pinned_to_its_lower_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"].values()
    promised = [*project["dependencies"], *(line for extra in extras for line in extra)]
    assert all(">=" in line for line in promised)
    promised = [line for line in promised if "== 'win32'" not in line]  # It runs on Linux.
    pins = (ROOT / "tools/oldest.txt").read_text().splitlines()
    pins = [line for line in pins if line and not line.startswith("#")]
    assert versions_in(pins, "==") == versions_in(promised, ">=")
