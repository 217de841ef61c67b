#!/bin/sh
# Runs the scenarios named, or all. Those with the default cluster share one, which is destroyed after the last.
set -eu
cd "$(dirname "$0")/.."
export MOLECULE_GLOB='molecule/*/molecule.yml'

molecule_in() {
  scenario=$1
  shift
  MOLECULE_EPHEMERAL_DIRECTORY="$PWD/.build/molecule/$scenario" \
    molecule --base-config .config/molecule/config.yml "$@" --scenario-name "$scenario"
}

run() {
  started=$(date +%s)
  # Molecule would skip create on the word of an earlier run's state.
  rm -rf ".build/molecule/$1"
  molecule_in "$1" test --destroy "$2"
  summary="$summary
  $1 passed in $(($(date +%s) - started)) s"
}

[ $# -gt 0 ] || for file in molecule/*/molecule.yml; do
  grep -q '^# Runs only when named' "$file" || set -- "$@" "$(basename "$(dirname "$file")")"
done
sharing='' alone='' summary='Molecule:'
for name; do
  if [ ! -f "molecule/$name/molecule.yml" ]; then
    echo "There is no scenario $name; the folders in molecule/ are the scenarios." >&2
    exit 2
  fi
  if [ $# = 1 ] || grep -q cluster_setup_name "molecule/$name/molecule.yml"; then
    alone="$alone $name"
  else
    sharing="$sharing $name"
  fi
done

destroy_shared() {
  trap - EXIT
  molecule_in "${sharing##* }" destroy
}

if [ -n "$sharing" ]; then
  destroy_shared  # what a killed run may have left
  trap destroy_shared EXIT
  trap 'exit 130' INT TERM
  for name in $sharing; do run "$name" never; done
  destroy_shared
fi
for name in $alone; do run "$name" always; done
echo "$summary"
