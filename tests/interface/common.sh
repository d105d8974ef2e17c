# shellcheck shell=bash
# What the tests of the ways to embed parprim share. Sourcing it enters an empty temporary folder.
set -euo pipefail
shopt -s inherit_errexit nullglob

repository=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PARPRIM_BACKEND LD_LIBRARY_PATH

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# quietly COMMAND...: shows the output only if the command fails.
quietly() {
    local output
    output=$("$@" 2>&1) || fail "$*"$'\n'"$output"
}

# snippets LANGUAGE PAGE...: writes the pages' code blocks in that language to files, and lists them.
snippets() {
    local language=$1 folder
    shift
    folder=$(mktemp -d -p "$work")
    (cd "$repository" && awk -v fence="\`\`\`$language" -v folder="$folder" '
        $0 == "```" { file = "" }
        file { print >file }
        $0 == fence { page = FILENAME; gsub("/", "-", page); print file = folder "/" page ":" FNR }
    ' "$@")
}

# snippet LANGUAGE PAGE: prints the page's one code block in that language.
snippet() {
    cat "$(snippets "$@")"
}

# run_snippet SNIPPET COMMAND...: the command must succeed, and each line that it prints must stand
# in the snippet, as a comment. Spaces do not count.
run_snippet() {
    local snippet=$1 output line
    shift
    output=$("$@") || fail "the code at ${snippet##*/}"
    while read -r line; do
        tr -d ' ' <"$snippet" | grep -qF -- "${line// /}" ||
            fail "the code at ${snippet##*/} prints a line that it does not show: $line"
    done <<<"$output"
}
