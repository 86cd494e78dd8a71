name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # The script installs Debian's packages, and the project's other tools come from conda-forge.
    container: golang:1.26.8-bookworm
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The check of upgrades builds an earlier commit.
      - name: Prepare the container
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          apt-get update && apt-get install --yes --no-install-recommends bzip2
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
