"""The machine and the peers' versions. It stops if a peer is missing."""

import importlib.metadata
import os

from benchmarks import harness, peers
from benchmarks.harness import print_header, print_row
from vsmcore._cpu import simd_levels
from vsmcore.backend import allowed_cores

IN_THE_ENVIRONMENT = ["gensim", "kenlm", "sentencepiece", "scikit-learn", "scipy", "torch"]


def versions() -> dict[str, str]:
    found = {name: importlib.metadata.version(name) for name in IN_THE_ENVIRONMENT}
    for peer in peers.REQUIREMENTS:
        for package in importlib.metadata.distributions(path=[str(peers.folder_of(peer))]):
            if package.name.replace("_", "-").lower() in (peer, f"{peer}-wheel"):
                found[peer] = package.version
    return found


def main() -> None:
    for name in peers.PROGRAMS:
        peers.program(name)
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    print_header("Processor", "Cores", "Vector instructions", "Memory, GB", "Peers")
    print_row(
        harness.processor_name(),
        allowed_cores(),
        simd_levels()[-1],
        f"{gigabytes:.0f}",
        ", ".join(f"{name} {version}" for name, version in sorted(versions().items())),
    )


if __name__ == "__main__":
    main()
