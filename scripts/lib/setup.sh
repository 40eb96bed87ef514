# shellcheck shell=bash
# What the scripts share: where things go, and how missing things get installed.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export build_dir=${KSDMON_BUILD_DIR:-$root/build}
export tools_dir=${KSDMON_TOOLS_DIR:-$root/.tools}
export PATH="$tools_dir/venv/bin:$tools_dir/grpcurl/bin:$PATH:/usr/sbin"
# Without cached bytecode, each import of PyMC or JAX takes seconds.
unset PYTHONDONTWRITEBYTECODE

say() {
  printf '==> %s\n' "$*" >&2
}

as_root() {
  if [[ $EUID -eq 0 ]]; then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    say "This needs root, and there is no sudo: $*"
    return 1
  fi
}

# install_debian_packages LIST...: installs what is missing of scripts/packages/LIST.txt.
install_debian_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "Not a Debian system: install the equivalents of scripts/packages/$1.txt yourself."
    return
  fi
  local list package missing=()
  for list in "$@"; do
    while read -r package; do
      [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
        missing+=("$package")
    done < <(grep -vE '^(#|$)' "$root/scripts/packages/$list.txt")
  done
  ((${#missing[@]} > 0)) || return 0
  say "Installing ${missing[*]}"
  as_root bash "$root/scripts/lib/apt_install.sh" "${missing[@]}" >/dev/null
}

# install_python_environment NAME LIST [PIP_ARGUMENT...]: a private one, with scripts/packages/LIST.
install_python_environment() {
  local venv=$tools_dir/$1 list=$root/scripts/packages/$2 stamp
  shift 2
  stamp="$* $(cat "$list" "$root/client/python/pyproject.toml" | sha256sum)"
  [[ $(cat "$venv/installed" 2>/dev/null) != "$stamp" ]] || return 0
  say "Installing Python packages into $venv"
  [[ -x $venv/bin/pip ]] || /usr/bin/python3 -m venv "$venv"
  "$venv/bin/pip" install -q uv
  UV_NATIVE_TLS=1 "$venv/bin/uv" pip install -q -p "$venv" -r "$list" "$@"
  echo "$stamp" >"$venv/installed"
}

install_python_packages() {
  install_python_environment venv python.txt -e "$root/client/python"
}

# install_conda_package NAME VERSION: a program that Debian lacks, into its own prefix.
install_conda_package() {
  local prefix=$tools_dir/$1
  [[ $(cat "$prefix/installed" 2>/dev/null) != "$2" ]] || return 0
  say "Installing $1 $2 from conda-forge into $prefix"
  if command -v micromamba >/dev/null; then
    micromamba create -y -q -p "$prefix" --override-channels -c conda-forge "$1=$2" >/dev/null
  else
    "$tools_dir/venv/bin/python" "$root/scripts/lib/conda_install.py" "$prefix" "$1=$2"
  fi
  echo "$2" >"$prefix/installed"
}

# configure DIR [CMAKE_OPTION...]
configure() {
  local dir=$1
  shift
  cmake -S "$root" -B "$dir" -G Ninja --log-level=WARNING "$@" >/dev/null
}

# compile DIR [TARGET...]. A compiler may take 2 GB, so memory bounds the jobs too.
compile() {
  local dir=$1 cores room
  shift
  cores=$(nproc)
  room=$(awk '/^MemTotal/ { print int($2 / 2e6) + 1 }' /proc/meminfo 2>/dev/null || echo 2)
  ninja -C "$dir" -j "$((room < cores ? room : cores))" "$@" >&2
}
