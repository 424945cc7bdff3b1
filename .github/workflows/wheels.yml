name: Wheels
on:
  workflow_dispatch:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  # The library and the Python package. pyproject.toml says how each is built and tested.
  library:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-24.04, build: cp311-musllinux*}
          - {os: ubuntu-24.04-arm, build: cp311-*}
          - {os: macos-14, build: cp311-*}
          - {os: windows-2022, build: cp311-*}
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Windows'
        uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          release: false # the runner's own, in C:\msys64
          install: mingw-w64-ucrt-x86_64-gcc
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install --requirement requirements/wheels.txt
      - run: cibuildwheel --output-dir dist
        env:
          CIBW_BUILD: ${{ matrix.build }}
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: dist

  # The sdist, and the manylinux wheel for x86-64, which has the command too.
  command:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install --yes git make ca-certificates bzip2
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory '*' && make check-packages
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-with-command
          path: dist
