#!/usr/bin/env bash
# Usage: python/tests/check_wheels.sh [-DCMAKE_VARIABLE=VALUE]...
# Installs the package as a user would, into fresh environments outside the checkout: from a wheel that
# scripts/wheels makes over the library in build/, and from a git URL of the last commit, CPU-only.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"
install_build_dependencies
install_missing git=git
build eigentile_libraries

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset LD_LIBRARY_PATH

# Usage: install_and_solve NAME PIP_ARGUMENTS...
install_and_solve() {
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet "${@:2}"
  "$1/bin/python" -c '
import pathlib, eigentile
assert abs(eigentile.eigh([[2, 1], [1, 2]]).eigenvalues - [1, 3]).max() < 1e-14
package = pathlib.Path(eigentile.__file__).parent
assert all((package / name).exists() for name in ["py.typed", "_core.pyi", "licenses/starpu/COPYING.LGPL"])
print(open("/proc/self/maps").read())' >"$1.maps"
  grep -qF "$work/$1/" <(grep libeigentile "$1.maps") || { say "$1 did not load its own library" && exit 1; }
}

kind=cpu extra=
if cuda=$(objdump -p "$root/build/lib/libeigentile.so" | grep -oP 'NEEDED +libcudart\.so\.\K[0-9]+'); then
  kind=cuda extra="[cuda$cuda]"
fi
DIST=$work/dist EIGENTILE_PREBUILT=$root/build "$root/scripts/wheels" "$kind"
install_and_solve from-wheel "$(echo dist/"$kind"/*.whl)$extra"
if grep -E 'lib(hwloc|gfortran|cudart|cublas|cusolver)' from-wheel.maps | grep -vF "$work/from-wheel/"; then
  say "the wheel needs those libraries of the system" && exit 1
fi

# Without optimisation, which halves the time.
EIGENTILE_CUDA=OFF SKBUILD_CMAKE_BUILD_TYPE=None CMAKE_ARGS="$*" \
  install_and_solve from-git "git+file://$root@$(git -C "$root" rev-parse HEAD)"
if grep -E 'libcu(da|blas|solver)' from-git.maps; then say "a CPU-only package loads CUDA" && exit 1; fi
say "a wheel and a git URL both work"
