#!/usr/bin/env bash
# dist.sh BUILD_DIR: makes the release archive of HEAD, and runs the demo from it.
build=$(readlink -f "$1")
# shellcheck source=tests/interface/common.sh
source "$(dirname "$0")/common.sh"

rm -rf "$build/meson-dist"
quietly meson dist -C "$build" --formats gztar --no-tests --allow-dirty
tar -xf "$build"/meson-dist/parprim-*.tar.gz --strip-components 1
[[ -f LICENSE ]] || fail "the archive has no license"

# With the tests' flags, a compiler cache already has the objects.
quietly meson setup build-demo -Dwerror=true -Dcuda=disabled
scripts/demo
# The checksum is from a sort of the fixture's entries in Python.
scripts/demo examples/csr/fixtures/beam.mtx | grep -x 'checksum *124'
