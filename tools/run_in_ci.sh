#!/usr/bin/env bash
# Runs a playbook of this checkout in the current folder, for action.yml and the GitLab template.
# SEATRIAL_PLAYBOOK names it, SEATRIAL_CT_CONFIG names a ct.yaml, and SEATRIAL_VARIABLES holds variables as YAML.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
make --silent --directory "$root" setup

# Last on PATH, so that the repository's own commands still find the job's Python and linters.
export PATH="$PATH:$root/.venv/bin"
export ANSIBLE_COLLECTIONS_PATH="$root/.build/collections" ANSIBLE_STDOUT_CALLBACK=seatrial.k8s.brief
export ANSIBLE_LOCALHOST_WARNING=false ANSIBLE_INVENTORY_UNPARSED_WARNING=false

words=("seatrial.k8s.${SEATRIAL_PLAYBOOK:-charts}")
if [ -n "${SEATRIAL_CT_CONFIG:-}" ]; then
  as_json='import json, sys; print(json.dumps({"charts_config": sys.argv[1]}))'
  words+=(-e "$("$root/.venv/bin/python" -c "$as_json" "$SEATRIAL_CT_CONFIG")")
fi
if [ -n "${SEATRIAL_VARIABLES:-}" ]; then
  # In a private file, as they may hold passwords.
  variables=$(mktemp)
  trap 'rm -f "$variables"' EXIT
  printf '%s\n' "$SEATRIAL_VARIABLES" > "$variables"
  words+=(-e "@$variables")
fi
env -u SEATRIAL_VARIABLES "$root/.venv/bin/ansible-playbook" "${words[@]}"
