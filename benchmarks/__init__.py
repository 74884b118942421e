# Without this file, an installed package named `benchmarks` would be imported instead.
