# shellcheck shell=bash
# Shared by the scripts in parts/. Each sources this file, names its inputs with `begin`, and then installs.
set -euo pipefail

HERE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
PROJECT=$(cd "$HERE/../.." && pwd)
mkdir -p "$PROJECT"/.tools/{bin,mirror,state}
TOOLS=$(cd "$PROJECT/.tools" && pwd -P)
PATH=$TOOLS/bin:$PATH
# The exit status of a part that this machine lacks the means to install.
LACKING=3
# Stays the real standard error, when `begin` sends the rest to a log.
exec 8>&2

# needs PART...: waits until other parts are installed. Call it before `begin`.
needs() {
  local part
  for part in "$@"; do
    bash "$HERE/parts/$part"
    # Only now: parts install side by side, and another would find a Python there that is half unpacked.
    if [[ $part == core ]]; then PATH=$TOOLS/conda/core/bin:$PATH; fi
  done
}

# begin [FILE_OR_FOLDER...]: ends the script if it and these inputs are as they were at its last success.
# Otherwise the rest of the script runs under a lock, and its output is shown only if it fails.
begin() {
  PART=${0##*/}
  STATE=$TOOLS/state/$PART
  DIGEST=$(find "$0" "$@" -type f -print0 | LC_ALL=C sort -z | xargs -0 cat | sha256sum)
  exec 9>"$STATE.lock"
  flock 9
  if [[ -f $STATE.done && $(<"$STATE.done") == "$DIGEST" ]]; then exit 0; fi
  rm -f "$STATE.done"
  echo "Installing test tools: $PART"
  exec >"$STATE.log" 2>&1
  trap finish EXIT
}

finish() {
  local status=$?
  if ((status == 0)); then
    echo "$DIGEST" >"$STATE.done"
  elif ((status != LACKING)); then
    { tail -n 40 "$STATE.log" && echo "Could not install $PART. The whole log is in $STATE.log"; } >&8
  fi
}

have() { command -v "$1" >/dev/null; }

# lacks ADVICE: ends the part, and says what to do about it.
lacks() {
  echo "$1" >&8
  exit "$LACKING"
}

# requires PROGRAM: ends the part unless the program is there.
requires() { have "$1" || lacks "Install $1, and put it on PATH."; }

# Ends a part that only the tests in a network of their own need, where no such network can be made.
root_only() {
  unshare --net --mount true 2>/dev/null || lacks "Run as root, with the right to make namespaces."
}

# entries FILE...: the lines of list files, without comments and blank lines.
entries() { sed -e 's/ *#.*//' -e '/^$/d' "$@"; }

# conda_environment NAME: installs conda/NAME.list, whose lines are a pinned package and a program that it brings.
conda_environment() {
  local specs=() missing=() spec program
  while read -r spec program; do
    specs+=("$spec")
    [[ -z $program ]] || have "$program" || missing+=("$program")
  done < <(entries "$HERE/conda/$1.list")
  if have micromamba; then
    conda_install "$1" "${specs[@]}"
  elif ((${#missing[@]})); then
    lacks "Install micromamba, or put on PATH what test/tools/conda/$1.list pins: ${missing[*]}."
  fi
}

# conda_install NAME PACKAGE...: installs into .tools/conda/NAME.
conda_install() {
  local verb=create
  [[ ! -d $TOOLS/conda/$1/conda-meta ]] || verb=install
  flock "$TOOLS/state/micromamba.lock" \
    micromamba "$verb" --yes --prefix "$TOOLS/conda/$1" --override-channels -c conda-forge "${@:2}"
}

# mirror_provider OWNER/NAME VERSION BINARY: offers a provider to both engines, each under its own default host.
mirror_provider() {
  local host folder
  for host in registry.opentofu.org registry.terraform.io; do
    folder=$TOOLS/mirror/$host/$1/$2/linux_$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
    mkdir -p "$folder"
    ln -Lf "$3" "$folder/terraform-provider-${1#*/}_v$2" || cp -f "$3" "$folder/terraform-provider-${1#*/}_v$2"
  done
}

# go_provider OWNER/NAME: builds the provider that providers/NAME/go.mod pins, and mirrors it.
go_provider() {
  local program=terraform-provider-${1#*/}
  requires go
  cd "$HERE/providers/${1#*/}"
  GOBIN=$TOOLS/providers go install tool
  mirror_provider "$1" "$(sed -n "s|.*/$program v\([^ ]*\).*|\1|p" go.mod)" "$TOOLS/providers/$program"
}

# apt_install PACKAGE...: installs on this machine.
apt_install() {
  have apt-get || lacks "Install what Debian calls $*."
  flock "$TOOLS/state/apt.lock" apt-get update || echo "Going on with the package lists that could be read."
  DEBIAN_FRONTEND=noninteractive flock "$TOOLS/state/apt.lock" apt-get install --yes --no-install-recommends "$@"
}

# scripts EXTENSION INTERPRETER [FOLDER]: the project's files in a language, known by extension or by first line.
scripts() {
  local file first
  git ls-files --cached --others --exclude-standard -- "${3:-.}" | while read -r file; do
    [[ -f $file && $file != *.j2 ]] || continue
    if [[ $file == *.$1 ]] || { read -r first <"$file" && [[ $first =~ ^#!.*[/\ ]$2$ ]]; }; then echo "$file"; fi
  done
}
