#!/usr/bin/env bash
# keep.sh FOLDER: holds one test's network and mount namespaces open until its standard input closes, and then
# removes all that the test left. The input also closes when the test is killed, so nothing outlives it.
set -euo pipefail
folder=$1
source "$(dirname "$0")/cgroups.sh"

clean_up() {
  set +e
  local process cgroup disk
  for _ in {1..100}; do
    local victims=()
    for process in /proc/[0-9]*; do
      [[ $process/ns/mnt -ef /proc/$$/ns/mnt || $process/ns/net -ef /proc/$$/ns/net ]] || continue
      if [[ $process != "/proc/$$" ]]; then victims+=("${process##*/}"); fi
    done
    for cgroup in "${cgroups[@]}"; do
      mapfile -t -O "${#victims[@]}" victims < <(find "$cgroup" -name cgroup.procs -exec cat {} +)
    done
    ((${#victims[@]})) || break
    kill -KILL "${victims[@]}"
    sleep 0.1
  done
  find "${cgroups[@]}" -depth -type d -delete
  for disk in "$folder"/disks/*; do
    losetup --noheadings --output NAME --associated "$disk" | xargs -r losetup --detach
  done
  umount --lazy "$folder"/hosts/*/root
  rm -rf --one-file-system "$folder"
}
mapfile -t cgroups < <(cgroups_of "$folder")
trap 'clean_up >/dev/null 2>&1' EXIT

mkdir -p "$folder"/{home,disks,hosts}
ssh-keygen -q -t ed25519 -N '' -C test -f "$folder/id_ed25519"
cat >"$folder/ssh_config" <<CONFIG
IdentityFile $folder/id_ed25519
UserKnownHostsFile $folder/known_hosts
KexAlgorithms curve25519-sha256
CONFIG
printf '127.0.0.1 localhost %s\n' "$HOSTNAME" >"$folder/etc-hosts"
: >"$folder/resolv.conf"
mount --bind "$folder/ssh_config" /etc/ssh/ssh_config
mount --bind "$folder/etc-hosts" /etc/hosts
mount --bind "$folder/resolv.conf" /etc/resolv.conf
mount -t tmpfs run /run
# ssh finds this folder without looking at HOME.
if [[ -d ~root/.ssh ]]; then mount -t tmpfs ssh ~root/.ssh; fi

ip -batch - <<COMMANDS
link set lo up
link add br0 address 02:00:00:00:00:01 type bridge
address add $2/32 dev br0
link set br0 up
COMMANDS

echo ready
read -r || true
