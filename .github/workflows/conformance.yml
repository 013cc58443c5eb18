name: Conformance

on:
  workflow_dispatch:
  schedule:
    - cron: "17 4 * * 1"
  pull_request:
    paths: ["conformance/**", "proto_guard/languages/**", "proto_guard/rules/**"]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  conformance:
    name: Verdicts against real toolchains
    runs-on: ubuntu-latest # it has conda, Maven, a JDK, Node and g++
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.14"
      - name: Install the generators that only Debian packages
        run: |
          sudo apt-get update -q
          sudo apt-get install -qy gogoprotobuf nanopb libnanopb-dev protobuf-compiler-grpc-java-plugin libgrpc-java
      - run: make conformance
