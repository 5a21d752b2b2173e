name: Build
description: Installs Node and the build's tools, restores their caches, and builds dist/.

inputs:
  node:
    description: The version of Node
    default: current

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: ${{ inputs.node }}
        cache: npm
    # The build fetches Emscripten and the linters through the runner's conda.
    - shell: bash
      run: |
        sudo apt-get update -qq
        sudo apt-get install -qq -y --no-install-recommends ccache ninja-build libclang-rt-dev
        command -v conda || echo "$CONDA/condabin" >> "$GITHUB_PATH"
    - uses: actions/cache@v4
      with:
        path: ~/.cache/relayscope
        key: toolchain-${{ runner.os }}-${{ hashFiles('tools/lib/**', 'cmake/xnnpack/**') }}
        restore-keys: toolchain-${{ runner.os }}-
    - uses: actions/cache@v4
      with:
        path: ~/.cache/ccache
        key: objects-${{ runner.os }}-${{ hashFiles('core/**', 'wasm/bindings/**', 'cmake/**') }}
        restore-keys: objects-${{ runner.os }}-
    - shell: bash
      run: npm run build
