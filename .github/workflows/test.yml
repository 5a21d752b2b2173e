name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: Node ${{ matrix.node }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        node: ["20", current]
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/build
        with:
          node: ${{ matrix.node }}
      # The runner comes with Chrome and Firefox, but not with WebKit.
      - run: sudo apt-get install -qq -y --no-install-recommends webkit2gtk-driver xauth xvfb
      - run: npm test -- --no-build
        env:
          RELAYSCOPE_CHROMIUM: /usr/bin/google-chrome
      - if: matrix.node == '20'
        run: npm run lint
      - if: matrix.node == 'current'
        run: npm run test:native
      - if: matrix.node == 'current'
        run: node tests/conformance/git-install.mjs
