# Without this file, any installed package that is also called `benchmarks` would be imported instead.
