# Sourced by the scripts beside it, which then run in an empty folder outside the checkout.
checkout=$(realpath "$(dirname "$0")/../..")
build=$(realpath -m "$1")
output=$(realpath -m "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export KILN_CACHE_DIR=cache

# The distribution's own C++ runtime, which a newer compiler's may hide on this machine.
stock_libstdcxx=$(dpkg -L libstdc++6 | grep '/libstdc++\.so\.6\.[0-9.]*$')
mkdir stock
ln -s "$stock_libstdcxx" stock/libstdc++.so.6
ln -s "$(dpkg -L libgcc-s1 | grep '/libgcc_s\.so\.1$')" stock
on_a_stock_system() { LD_LIBRARY_PATH=$work/stock "$@"; }

# check_command WORD...: `kiln bench` fails if the product is wrong.
check_command() { "$@" bench sgemm 64 --seconds 1e-6 --peers none; }

# check_offload KILN: a call on host memory must reach the device.
check_offload() {
  KILN_OFFLOAD=all KILN_LOG=calls on_a_stock_system "$1" bench sgemm 64 --through offload --seconds 1e-6 --peers none \
    2>log || { cat log && return 1; }
  grep -q '^sgemm' log
  on_a_stock_system "$1" run grep -q "$work/.*/libkiln_offload.so" /proc/self/maps
}

# Only a package that has passed its checks reaches the output folder.
deliver() {
  mkdir -p "$output"
  mv "$1" "$output"
  echo "Made $output/$1"
}
