#!/bin/bash
# oclgrind.sh TEST FILTER [OPTION...]: runs those tests under Oclgrind, and fails if it reports anything.
set -euo pipefail
command -v oclgrind >/dev/null || exit 77
log=$(mktemp)
trap 'cat "$log"; rm "$log"' EXIT

unset KILN_DEVICE
KILN_TEST_LONG=1 KILN_CACHE_MB=0 oclgrind --num-threads 1 --log "$log" "${@:3}" \
  "$1" --gtest_brief=1 --gtest_filter="$2"
test ! -s "$log"
