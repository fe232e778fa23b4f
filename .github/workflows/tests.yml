name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  readme:
    name: ${{ matrix.system }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: The README's test command
        run: python -m pip install ".[test]" && python -m pytest -n auto

  lowest:
    name: Lowest versions of the dependencies
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # The test tools have no lower bounds, so they come afterwards, in recent versions that leave the rest alone.
      - name: Install
        run: |
          python -m pip install uv
          uv pip compile pyproject.toml --extra arviz --resolution lowest-direct --output-file "$RUNNER_TEMP/lowest.txt"
          uv pip install --system --constraints "$RUNNER_TEMP/lowest.txt" ".[test]"
      - name: Test
        run: python -m pytest -n auto
