#!/usr/bin/env bash
# same_output.sh BACKEND PROGRAM SMALL_SIZE ITS_OUTPUT LARGE_SIZE: on that backend, the program
# prints the known answer at the small size, and what the serial backend prints at the large one.
set -euo pipefail
backend=$1 program=$2 small=$3 known=$4 large=$5

# An assignment passes on the exit status of a skip.
output=$(PARPRIM_BACKEND=$backend "$program" "$small")
diff "$known" - <<<"$output"

expected=$(PARPRIM_BACKEND=serial "$program" "$large")
output=$(PARPRIM_BACKEND=$backend "$program" "$large")
diff <(echo "$expected") - <<<"$output"
