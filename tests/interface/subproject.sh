#!/usr/bin/env bash
# subproject.sh: builds the manual's Meson project, with this repository's HEAD as a static
# subproject from a git URL, and runs it before and after it is installed.
# shellcheck source=tests/interface/common.sh
source "$(dirname "$0")/common.sh"

mkdir subprojects
cp "$repository/tests/interface/program.c" example.c
snippet meson docs/embedding.md >meson.build
snippet ini docs/embedding.md | sed "s|^url = .*|url = file://$repository|" >subprojects/parprim.wrap

quietly meson setup build --force-fallback-for=parprim --prefix="$work/prefix" \
    -Doptimization=0 -Ddebug=false -Dparprim:{cuda,omp}=disabled
quietly meson install -C build
build/example >/dev/null
rm -r build subprojects
prefix/bin/example >/dev/null
echo "subproject: passed"
