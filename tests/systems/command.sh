#!/bin/bash
# command.sh [EMULATOR...] KILN: the command, its workers and the user's files, under names that are not ASCII.
set -euo pipefail
kiln=("$@")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export KILN_CACHE_DIR=кэш-窯 KILN_TUNING_FILE=печь-窯.txt

expect() { # expect STATUS TEXT WORD...
  local status=0
  "${kiln[@]}" "${@:3}" >output 2>&1 || status=$?
  [ "$status" = "$1" ] && grep -qF -- "$2" output && return
  echo "kiln ${*:3}: wanted status $1 and '$2', but got $status and:" && cat output && exit 1
}

echo 'SAXPY 1000' >вызовы-窯.txt
expect 0 'кэш-窯: 1 entries' cache warm --from вызовы-窯.txt
KILN_LOG=details expect 0 '#   loaded ' bench --from - --seconds 1e-6 --peers none <вызовы-窯.txt
expect 0 ' 0 entries' cache clear
expect 2 'нет-窯.txt: ' bench --from нет-窯.txt
echo 'no tuning file' >"$KILN_TUNING_FILE"
expect 1 'печь-窯.txt:1: ' tune --check "$KILN_TUNING_FILE"
