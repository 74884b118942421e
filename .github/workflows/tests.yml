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
        targets: [lint docs, test test-torch, test-ray, sanitize, test-clang]
        include:
          - {os: ubuntu-24.04, python: "3.10", targets: test-oldest}
          - {os: ubuntu-24.04, python: "3.13", targets: test-newest}
          - {os: ubuntu-24.04-arm, python: "3.11", targets: test}
          - {os: macos-14, python: "3.11", targets: test}
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "${{ matrix.python }}"}
      - name: Allow network namespaces
        if: matrix.targets == 'test-ray'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make ${{ matrix.targets }}
