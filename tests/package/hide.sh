#!/bin/bash
# hide.sh [--lend FOLDER AS] [--hide FOLDER]... COMMAND...
# Runs a command for which the hidden folders are empty, and a lent one can be read in another place. Needs root.
set -euo pipefail
[[ ${OWN_MOUNTS:-} ]] || OWN_MOUNTS=yes exec unshare --mount "$0" "$@"

if [[ $1 == --lend ]]; then
  mkdir -p "$3"
  mount --bind -o ro "$2" "$3"
  shift 3
fi
while [[ $1 == --hide ]]; do
  [[ ! -d $2 ]] || mount -t tmpfs -o ro,mode=755 hidden "$2"
  shift 2
done
exec "$@"
