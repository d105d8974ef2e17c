#!/usr/bin/env bash
# wheel.sh VENV: installs the Python package there with pip, and runs its tests and the manual's
# code from outside the repository.
python=$(readlink -f "$1")/bin/python
# shellcheck source=tests/interface/common.sh
source "$(dirname "$0")/common.sh"

# With the tests' flags, and a folder as deep as theirs, a compiler cache already has the objects.
rm -rf "$repository/build-wheel"
quietly "$python" -m pip install "$repository" -Cbuild-dir="$repository/build-wheel" \
    -Csetup-args=-D{cuda=disabled,werror=true,b_ndebug=false}

OMP_WAIT_POLICY=passive "$python" -m pytest -q -p no:cacheprovider "$repository/bindings/python/tests"
for code in $(snippets python README.md docs/python.md); do
    # The GPU's tests run the rest.
    grep -qE '^import (cupy|torch)' "$code" || run_snippet "$code" "$python" "$code"
done
