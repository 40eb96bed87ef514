# shellcheck shell=bash disable=SC2154 # A part of setup.sh.
# Packages from Debian 12, which take root.

is_debian_12() {
  grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release
}

can_be_root() {
  [[ $EUID -eq 0 ]] || {
    command -v sudo >/dev/null && { [[ " $(id -nG) " == *" sudo "* ]] || sudo -nv 2>/dev/null; }
  }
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

# missing_debian_packages LIST...
missing_debian_packages() {
  local package
  for package in $(listed "$@"); do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
      echo "$package"
  done
}

# can_have_debian_packages LIST...
can_have_debian_packages() {
  is_debian_12 && { can_be_root || [[ -z $(missing_debian_packages "$@") ]]; }
}

# install_debian_packages LIST...: installs what is missing.
install_debian_packages() {
  command -v dpkg-query >/dev/null || die "This needs Debian 12, for: $(listed "$@" | xargs)"
  local missing
  mapfile -t missing < <(missing_debian_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  say "Installing ${missing[*]}"
  as_root bash "$root/scripts/lib/apt_install.sh" "${missing[@]}" >/dev/null
}
