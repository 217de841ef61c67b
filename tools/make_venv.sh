#!/bin/sh
# Makes the virtual environment $1, unless a usable one is there. $2 is the Python to use; without it, the first that fits.
set -eu
fits() { "$1" -c "import sys; sys.exit(sys.version_info < (3, 10))" 2> /dev/null; }

if fits "$1/bin/python" && "$1/bin/python" -c "import pip" 2> /dev/null; then exit; fi
# It comes first on PATH, where its Python would hide a newer one.
[ ! -f "$1/pyvenv.cfg" ] || rm -rf "$1"
for python in "${2:-python3}" python3.14 python3.13 python3.12 python3.11 python3.10; do
  if fits "$python"; then exec "$python" -m venv "$1"; fi
  [ -z "${2:-}" ] || break
done
echo "Ansible needs Python 3.10 or later, and ${2:-python3} is $("${2:-python3}" --version 2> /dev/null || echo missing)." \
  "Install a newer one, or name it: make PYTHON=/path/to/python3.12" >&2
exit 1
