# shellcheck shell=bash
# Sourced by the scripts. Everything that they install goes to .cache, and only once.

set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=$root/.cache
venv=$cache/venv/bin
mkdir -p "$cache"

say() { printf '==> %s\n' "$*" >&2; }
fail() { printf '%s: %s\n' "${0##*/}" "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }

# Stops, before any work, if a compiler or a runtime is missing.
need_toolchains() {
  have cargo || fail "Rust 1.95 or later is needed: install it with rustup"
  have cc || fail "a C compiler is needed: install gcc or clang"
  have javac || fail "JDK 17 is needed: install it and put javac on the PATH"
  have python3 || fail "Python 3.10 or later is needed"
}

need_venv() {
  [[ -x $venv/uv ]] && return
  python3 -m venv "$cache/venv"
  "$venv/pip" install --quiet --disable-pip-version-check uv
}

pip_install() { need_venv && "$venv/uv" pip install --quiet --python "$venv/python" "$@"; }

# need_python NAME installs requirements/NAME.txt.
need_python() { pip_install -r "$root/requirements/$1.txt"; }

# install_once NAME COMMAND... runs the command to fill .cache/NAME, unless it has done so before.
install_once() {
  local folder=$cache/$1
  [[ -e $folder/.installed ]] && return
  say "Installing $1"
  rm -rf "$folder"
  mkdir -p "$(dirname "$folder")"
  "${@:2}"
  touch "$folder/.installed"
}

# need_conda NAME ARGUMENT... installs packages of conda-forge in .cache/NAME.
need_conda() {
  install_once "$1" micromamba create --quiet --yes --prefix "$cache/$1" -c conda-forge "${@:2}"
}

# need_debian PROGRAM PACKAGE... installs the packages if the program is missing.
need_debian() {
  have "$1" && return
  { have apt-get && ((EUID == 0)); } || fail "$1 is needed: install ${*:2}"
  apt-get update -qq
  apt-get install -qq --yes "${@:2}"
}

need_spark() { install_once "spark/$1" pip_install --target "$cache/spark/$1" "pyspark==$1"; }

# Unpacks the real pages and the HTML standard's tests, where a checkout has them beside it.
need_data() {
  local archive name
  for name in web-pages html5lib-tests; do
    archive=$root/../shared/data/$name.tar.xz
    [[ ! -e $archive ]] || install_once "data/$name" unpack "$archive" "$cache/data/$name"
  done
}

unpack() { mkdir "$2" && tar -xf "$1" -C "$2"; }

run_gradle() {
  local program=$root/gradlew
  if have gradle && gradle --version | grep -E '^Gradle (9|[1-9][0-9])\.' >/dev/null; then
    program=gradle
  elif have micromamba; then
    need_conda gradle --no-deps 'gradle>=9'
    program=$cache/gradle/bin/gradle
  fi
  "$program" --quiet --project-dir "$root" "$@"
}
