# shellcheck shell=bash
# Installing and building, for the scripts that source this file. Nothing here touches standard input or
# output, or the caller's working directory.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
tools=$root/build-tools
python_environment=$root/build-python
PATH=$tools/bin:$PATH
export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$root} # so that clones share compiled objects

say() { echo "eigentile: $*" >&2; }

is_installed() {
  local package=${1%%=*}
  if [[ $1 == *=* ]]; then
    command -v "${1#*=}" >/dev/null
  else
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]]
  fi
}

# Usage: install_missing PACKAGE[=COMMAND]...
# A COMMAND on the PATH stands in for its package, wherever it came from.
install_missing() {
  local wanted missing=() as_root=()
  command -v apt-get >/dev/null || return 0 # CMake will name what is missing
  for wanted in "$@"; do
    is_installed "$wanted" || missing+=("${wanted%%=*}")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      say "there is no sudo; as root, run: apt-get install ${missing[*]}"
      return 1
    fi
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  {
    "${apt[@]}" update || say "some package lists are out of date; going on with what there is"
    "${apt[@]}" install --no-install-recommends "${missing[@]}"
  } </dev/null >&2
}

# Usage: install_with_pip REQUIREMENT...
install_with_pip() {
  install_missing python3-venv
  say "installing $* into $tools with pip"
  { python3 -m venv "$tools" && "$tools/bin/pip" install --quiet "$@"; } </dev/null >&2
  hash -r
}

cmake_is_recent() {
  printf '%s\n' 3.24 "$(cmake --version 2>/dev/null | awk 'NR == 1 { print $3 }')" | sort --version-sort --check=quiet
}

install_build_dependencies() {
  install_missing g++=g++ cmake=cmake ninja-build=ninja make=make patch=patch pkg-config=pkg-config \
    dpkg-dev=dpkg-source curl=curl ca-certificates ccache=ccache \
    libhwloc-dev libopenblas-pthread-dev liblapacke-dev libfmt-dev nlohmann-json3-dev \
    libgtest-dev libcli11-dev libicu-dev zlib1g-dev
  cmake_is_recent || install_with_pip 'cmake>=3.24' # as on Ubuntu 22.04
}

install_benchmark_dependencies() {
  install_missing libsimgrid-dev libboost-dev libopenmpi-dev openmpi-bin=mpirun libscalapack-openmpi-dev libelpa-dev
}

# The last two are WSL's and Tegra's.
has_gpu_driver() { [[ -e /dev/nvidiactl || -e /proc/driver/nvidia || -e /dev/dxg || -e /dev/nvmap ]]; }

# Usage: build TARGET [--for-this-machine]
# With that option and no GPU, a new build is a quick one: it leaves CUDA out, and precompiles headers.
# A later build without it undoes both.
build() (
  cd "$root" || exit
  mkdir -p build
  exec </dev/null >&2 9>build/.lock
  flock 9 # several runs may start at once
  local options=(${EIGENTILE_WERROR:+"-DEIGENTILE_WERROR=$EIGENTILE_WERROR"})
  local wants_cuda=true mark=build/.cuda-left-out
  if [[ ${2:-} == --for-this-machine && -z ${CUDAARCHS:-} ]] && ! has_gpu_driver; then wants_cuda=false; fi
  if $wants_cuda && [[ -f $mark ]]; then options+=(-DEIGENTILE_CUDA=AUTO -DEIGENTILE_PRECOMPILE_HEADERS=OFF); fi

  if [[ ! -f build/build.ninja && ! -f build/Makefile ]]; then
    say "building into $root/build; the first time takes minutes, or up to an hour on two cores with CUDA"
    $wants_cuda || { options+=(-DEIGENTILE_CUDA=OFF -DEIGENTILE_PRECOMPILE_HEADERS=ON) && touch "$mark"; }
    cmake --preset default "${options[@]}"
  elif ((${#options[@]} > 0)); then
    cmake -B build "${options[@]}"
  fi
  if $wants_cuda; then rm -f "$mark"; fi
  if [[ -f build/build.ninja && $(ninja -C build -n "$1") == *"no work to do"* ]]; then exit 0; fi
  cmake --build build --target "$1"
)

make_python_environment() {
  local requirements=$root/python/requirements-test.txt
  cmp --silent "$requirements" "$python_environment/installed.txt" && return
  install_missing python3=python3 python3-venv python3-dev
  say "installing PyTorch, JAX and the test tools into $python_environment with pip: about 6 GB"
  {
    python3 -m venv "$python_environment"
    "$python_environment/bin/pip" install --quiet --no-compile --requirement "$requirements"
  } </dev/null >&2
  cp "$requirements" "$python_environment/installed.txt"
}

# Compiles only the binding, in build/python, and packages the library that build/ holds.
install_python_package() {
  make_python_environment
  say "installing the Python package into $python_environment"
  EIGENTILE_PREBUILT=$root/build SKBUILD_BUILD_DIR=$root/build/python \
    CMAKE_ARGS="-DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DEIGENTILE_WERROR=${EIGENTILE_WERROR:-OFF}" \
    "$python_environment/bin/pip" install --quiet --no-build-isolation --no-deps "$root" </dev/null >&2
}
