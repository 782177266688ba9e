# Copy this to .github/workflows/drift.yml, and set the three values under `env`.
name: Drift

on: [push, pull_request]

permissions:
  contents: read

env:
  # Where breathbench comes from. Name a commit, so that it changes only when you choose.
  SOURCE: git+https://example.org/breathbench.git@COMMIT
  # The folder that `breathbench run --out` wrote, committed in this repository.
  BASELINE: baseline
  # Its dataset: a folder in this repository, demo, or a public corpus such as respiro-dev.
  DATASET: demo

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5

      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
          cache: pip
          cache-dependency-path: .github/workflows/drift.yml

      # Only public corpora are kept. Nothing that derives from your own recordings is.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/breathbench/corpora
          key: corpora-${{ env.DATASET }}-${{ env.SOURCE }}

      # For silero, pyannote or a run that trains, drop #subdirectory=light.
      # Add the packages that your own plugin needs.
      - name: Install breathbench
        run: pip install "$SOURCE#subdirectory=light"

      - name: Check for drift
        run: breathbench check "$BASELINE" --dataset "$DATASET" --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
