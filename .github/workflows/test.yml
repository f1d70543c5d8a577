name: test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  quick:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 test --locked --lib --test lessons -- --skip python
      # These tests use bash, links and signals, so Windows has tests of its own.
      - if: runner.os != 'Windows'
        run: cargo +1.95 test --locked --test cli -- --skip python
      - if: runner.os == 'Windows'
        run: pip install "pyiceberg[sql-sqlite,pyarrow,pyiceberg-core]==0.12.0" pyarrow==27.0.0
      - if: runner.os == 'Windows'
        run: python tests/windows.py target/debug/lessoncheck.exe
