#!/usr/bin/env bash
# install.sh BUILD_DIR COMPILER...: installs into a temporary folder, then builds and runs a program
# there with nothing but pkg-config's flags.
set -euo pipefail
build=$1
shift
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

meson install -C "$build" --destdir "$root" --quiet
PKG_CONFIG_PATH=$(dirname "$(find "$root" -name parprim.pc)")
export PKG_CONFIG_PATH PKG_CONFIG_SYSROOT_DIR=$root LD_LIBRARY_PATH=$PKG_CONFIG_PATH/..
unset PARPRIM_BACKEND
cd "$root"

cat >program.c <<'END'
#include <parprim.h>
#include <stdio.h>

int main(void)
{
    int keys[] = {3, 1, 2};
    const parprim_status status = parprim_sort(NULL, keys, 3, 0);
    printf("%s %d %d %d\n", parprim_version(), keys[0], keys[1], keys[2]);
    return status;
}
END
read -ra flags < <(pkg-config --cflags --libs parprim)
"$@" program.c "${flags[@]}" -o program

diff <(./program) <(echo "$(pkg-config --modversion parprim) 1 2 3")
readelf --dynamic program | grep -E 'NEEDED.*libparprim\.so\.[0-9]'

# With or without a GPU, a CUDA module that was built must be found.
info=$("$(find "$root" -name parprim-info)")
echo "$info"
[[ $info == *serial* && $info != *"did not load"* ]]
