---
name: CI

"on":
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # The lab is built from Debian's packages, and needs namespaces and an engine of its own.
    container:
      image: debian:12
      options: --privileged --cgroupns=host --volume /var/tmp
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates curl git make
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          micromamba-root-path: /opt/micromamba
          init-shell: none
      - run: micromamba create -y -p /opt/python -c conda-forge "python=$(cat .python-version)" pip
      - run: make test PYTHON=/opt/python/bin/python

  sanity:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: make sanity ARGS=--docker
