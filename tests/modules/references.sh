#!/usr/bin/env bash
# references.sh SOURCE BUILD TEST...: runs Python tests that compare the library with NumPy, SciPy and Pillow.
here=$(dirname "$(readlink -f "$0")")
source "$here/../apps/prelude.sh"
export HLSC=$hlsc PYTHONPATH=$here PYTHONDONTWRITEBYTECODE=1

for python in "$source_dir/build/venv/bin/python" python3; do
    if "$python" -c 'import scipy, PIL' 2>/dev/null; then
        "$python" -m unittest "${@:3}"
        exit
    fi
done
echo "skipped: this needs Python with SciPy and Pillow"
exit 77
