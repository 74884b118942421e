name: Tests
on: {push: {branches: [main]}, pull_request: {}}
permissions: {contents: read}

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04]
        python: ["3.11"]
        targets: [lint docs, test test-torch, test-races test-cupy, test-ray, sanitize, test-clang]
        include:
          - {os: ubuntu-24.04, python: "3.10", targets: test-oldest}
          - {os: ubuntu-24.04, python: "3.13", targets: test}
          - {os: ubuntu-24.04, python: "3.14", targets: test-newest NEWEST_PYTHON=python3.14}
          - {os: ubuntu-24.04-arm, python: "3.11", targets: test}
          - {os: macos-15, python: "3.11", targets: test}
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "${{ matrix.python }}"}
      - name: Allow network namespaces
        if: matrix.targets == 'test-ray'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Leave room for ThreadSanitizer's shadow memory
        if: contains(matrix.targets, 'test-races')
        run: sudo sysctl vm.mmap_rnd_bits=28
      - name: Supply a header that fastText's sources lack, where it has no wheel
        if: matrix.python == '3.13' || matrix.python == '3.14'
        run: CXXFLAGS="-include cstdint" make .venv/group-test
      - run: make ${{ matrix.targets }}

  # There is no make here, and KenLM has no wheel. The tests' own files are UTF-8.
  windows:
    runs-on: windows-2025
    env: {CXX: g++}
    defaults: {run: {shell: bash}}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.11"}
      - run: python -m pip install --upgrade pip
      - run: python -m pip install . --group test
      - run: python -X utf8 -m pytest -q --numprocesses logical @tools/windows_tests.txt

  # The oldest toolkit, that of the release wheels, and the newest generation.
  nvcc:
    strategy:
      fail-fast: false
      matrix:
        cuda: ["12.0", "12.8", "13.0"]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: cuda
          create-args: >-
            -c conda-forge python=3.11 pip gxx_linux-64=12 cuda-nvcc cuda-cudart-static
            cuda-version=${{ matrix.cuda }}
      - shell: bash -el {0}
        run: |
          CMAKE_ARGS="$CMAKE_ARGS -DVSMCORE_CUDA=ON" pip install .
          vsmcore info | grep "cuda build *${{ matrix.cuda }}"
