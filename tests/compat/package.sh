#!/bin/bash
# package.sh BUILD_FOLDER: installs the two replacements, and builds and runs clients of what was installed.
set -euo pipefail
build=$1
here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$build/src/compat" --prefix "$work/plain" > /dev/null
if find "$work" -iname '*clblas*' | grep .; then
  echo "A plain install must not replace clBLAS or CLBlast."
  exit 1
fi

for component in clblas clblast; do
  cmake --install "$build" --prefix "$work/first" --component $component > /dev/null
done
# An installed tree can be moved.
prefix=$work/moved
mv "$work/first" "$prefix"
lib=$(dirname "$(find "$prefix" -name libclBLAS.so)")

exports() { nm --dynamic --defined-only --format=just-symbols "$1" | sort; }
diff <(exports "$lib/libclBLAS.so.2") <(sort "$here/clblas-symbols.txt")
diff <(exports "$lib/libclblast.so.1") <(sort "$here/clblast-symbols.txt")

# build_and_run COMPILER STANDARD SOURCE PACKAGE
build_and_run() {
  read -ra flags <<< "$(PKG_CONFIG_PATH=$lib/pkgconfig pkg-config --cflags --libs "$4")"
  "$1" -std="$2" -pedantic -Wall -Wextra -Werror "$here/client/$3" -o "$work/client" "${flags[@]}"
  LD_LIBRARY_PATH=$lib "$work/client"
}
for standard in c89 c99; do
  build_and_run "${CC:-cc}" $standard clblas.c clBLAS
  build_and_run "${CC:-cc}" $standard clblast.c clblast
done
build_and_run "${CXX:-c++}" c++11 clblast.cc clblast

cmake -S "$here/client" -B "$work/build" -DCMAKE_PREFIX_PATH="$prefix" > /dev/null
cmake --build "$work/build" > /dev/null
"$work/build/for_clblas"
"$work/build/for_clblast"
