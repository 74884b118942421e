"""The launches, host waits and warps of a training step on a GPU, counted on the emulator."""

import argparse
import sys

from benchmarks.harness import print_header, print_row
from tests.cuda_shim import emulated_kernels, fake_cupy
from tests.nn.step_counts import MODELS, counts_of_a_step, zipfian_text
from vsmcore.backend import choose_device


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS), help=", ".join(MODELS))
    parser.add_argument("--batch-size", type=int, help="default: a GPU's")
    parser.add_argument("--each-launch", action="store_true", help="list them, with their callers")
    options = parser.parse_args()
    sys.modules.update({"vsmcore._cuda": emulated_kernels(), "cupy": fake_cupy})
    choose_device("cuda")  # Its self-test needs the kernels to run.
    print_header("Model", "Batch", "Launches", "Host waits", "Fewest warps")
    for name in options.models:
        model = MODELS[name](device="cuda", batch_size=options.batch_size)
        counts, size = counts_of_a_step(model, zipfian_text())
        figures = size, len(counts.launches), len(counts.waits), counts.fewest_warps()
        print_row(name, *(f"{figure:,}" for figure in figures))
        if options.each_launch:
            print(counts)


if __name__ == "__main__":
    main()
