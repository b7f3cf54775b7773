#!/bin/bash
# pygpu.sh LIBRARY: runs the BLAS tests of Debian's python3-pygpu on libclBLAS.so or libclblast.so.
set -euo pipefail
if [ -z "${CI:-}" ] && ! /usr/bin/python3 -c 'import nose, pygpu, pytest, scipy'; then
  echo "Install python3-pygpu, python3-nose, python3-pytest and python3-scipy to run these tests."
  exit 77
fi
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# pygpu takes the first library that loads. An empty file hides the other one, wherever it is installed.
touch "$folder/libclBLAS.so" "$folder/libclblast.so"
ln -sf "$(realpath "$1")" "$folder/$(basename "$1")"
cd "$folder"
# The tests draw unseeded data, and the host BLAS that they compare with can use up most of their tolerance.
LD_LIBRARY_PATH=$folder DEVICE=${DEVICE:-opencl0:0} \
  /usr/bin/python3 -c 'import nose, numpy; numpy.random.seed(1); nose.main()' -v pygpu.tests.test_blas
