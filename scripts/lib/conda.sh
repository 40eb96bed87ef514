# shellcheck shell=bash disable=SC2034,SC2154 # A part of setup.sh.
# Packages from conda-forge, which go into $tools_dir and take no root.

# create_conda_prefix PREFIX PACKAGE...: with a conda client, or else with rattler through pip.
create_conda_prefix() {
  local prefix=$1 client installer=$tools_dir/rattler
  local -x CONDA_PKGS_DIRS=${CONDA_PKGS_DIRS:-$tools_dir/conda-cache}
  shift
  for client in micromamba mamba conda; do
    if command -v "$client" >/dev/null; then
      "$client" create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >/dev/null
      return
    fi
  done
  if ! "$installer/bin/python" -c 'import rattler' 2>/dev/null; then
    { python3 -m venv --clear "$installer" &&
      "$installer/bin/pip" install -q --disable-pip-version-check \
        "$(listed python | grep '^py-rattler=')"; } >&2 ||
      die "Installing from conda-forge needs micromamba, mamba or conda on the PATH, or a python3" \
        "of 3.10 or later with its venv module."
  fi
  "$installer/bin/python" "$root/scripts/lib/conda_install.py" "$prefix" "$CONDA_PKGS_DIRS" "$@"
}

# install_conda_packages NAME PACKAGE...: into their own prefix, $tools_dir/NAME.
install_conda_packages() {
  local prefix=$tools_dir/$1
  shift
  [[ $(cat "$prefix/installed" 2>/dev/null) != "$*" ]] || return 0
  say "Installing from conda-forge into $prefix: $*"
  rm -rf "$prefix"
  create_conda_prefix "$prefix" "$@"
  echo "$*" >"$prefix/installed"
}

# install_python VERSION: as $tools_dir/python-VERSION/bin/python.
install_python() {
  install_conda_packages "python-$1" "python=$1" "$(listed conda-build | grep '^libsqlite')"
}

# use_conda_packages build [test]: what is built after this uses nothing of the system but glibc.
use_conda_packages() {
  local prefix=$tools_dir/conda machine packages
  [[ $(uname -s) == Linux ]] || die "The scripts are for Linux: see docs/deploy.md."
  machine=$(uname -m)
  mapfile -t packages < <(listed conda-build | sed "s/MACHINE/${machine#x86_}/")
  install_conda_packages conda "${packages[@]}"
  if [[ " $* " == *" test "* ]]; then
    mapfile -t packages < <(listed conda-test)
    install_conda_packages conda-test "${packages[@]}"
  fi

  base_python=$prefix/bin/python
  export PATH=$tools_dir/venv/bin:$prefix/bin:$tools_dir/conda-test/bin:$PATH
  export CC=$prefix/bin/gcc CXX=$prefix/bin/g++ CMAKE_PREFIX_PATH=$prefix
  # A cluster's modules and an active conda environment set these to other libraries.
  unset CFLAGS CPPFLAGS CXXFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH PKG_CONFIG_PATH
  # An RPATH, unlike a RUNPATH, comes before LD_LIBRARY_PATH.
  export LDFLAGS="-Wl,--as-needed,--disable-new-dtags,-rpath,$prefix/lib"
}
