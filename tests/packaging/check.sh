#!/usr/bin/env bash
# Usage: tests/packaging/check.sh [CMAKE OPTIONS]
# Uses the last commit as an outside project would: installed and found with pkg-config and find_package,
# then through FetchContent. CPU-only. Pass -DEIGENTILE_STARPU_PREFIX=... to save building StarPU twice.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"
install_build_dependencies
install_missing git=git

work=$root/build-packaging
commit=$(git -C "$root" rev-parse HEAD)
options=(-DEIGENTILE_CUDA=OFF "$@")
export CMAKE_GENERATOR=Ninja CMAKE_CXX_COMPILER_LAUNCHER=ccache
export CMAKE_BUILD_TYPE=None # without optimisation, which halves the time
# The library is built twice from one path, but in two working directories: only absolute paths match in ccache.
unset CCACHE_BASEDIR

# Usage: test_consumer DIRECTORY CMAKE_OPTIONS...
test_consumer() {
  cmake -S "$root/tests/packaging/consumer" -B "$@"
  cmake --build "$1"
  ctest --test-dir "$1" --output-on-failure --no-tests=error
}

test_pkg_config() {
  local flags
  export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig
  read -ra flags < <(pkg-config --cflags --libs eigentile)
  cc -std=c99 -Wall -Wextra -pedantic -Werror "$root/examples/from_c.c" "${flags[@]}" -lm -o "$work/from_c"
  LD_LIBRARY_PATH=$(pkg-config --variable=libdir eigentile) "$work/from_c"
}

install_package() {
  # Built where FetchContent will build it, so that ccache serves the second build.
  local source=$work/fetched/_deps/eigentile-src binary=$work/fetched/_deps/eigentile-build
  git clone --quiet --no-checkout "file://$root" "$source"
  git -C "$source" checkout --quiet "$commit"
  cmake -S "$source" -B "$binary" "${options[@]}" -DEIGENTILE_BUILD_{TESTS,EXAMPLES,BENCH}=OFF
  cmake --build "$binary"
  cmake --install "$binary" --prefix "$work/staged"
  # The package must need neither its sources, nor its build, nor its first home.
  rm -rf "$work/fetched"
  mv "$work/staged" "$work/prefix"
}

rm -rf "$work"
install_package
for file in LICENSE NOTICE starpu/COPYING.LGPL; do
  [[ -s $work/prefix/share/doc/eigentile/$file ]] || { say "the package lacks $file" && exit 1; }
done
env -u LD_LIBRARY_PATH "$work/prefix/bin/eigentile"
test_pkg_config
test_consumer "$work/found" -DCMAKE_PREFIX_PATH="$work/prefix"
test_consumer "$work/fetched" -DGIT_URL="file://$root" -DGIT_COMMIT="$commit" "${options[@]}"
say "pkg-config, find_package and FetchContent all work"
