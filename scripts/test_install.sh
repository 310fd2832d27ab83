#!/bin/sh
# Install into plain venvs, and run the main job with nothing cached: from a wheel, from a git URL,
# and with every dependency at the lower bound that pyproject.toml states.
# Usage: test_install.sh PYTHON
set -eu
root=$(pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$1" -m pip wheel --quiet --no-deps --wheel-dir "$scratch" .

main_job() {
    rm -rf "$scratch/mes données" "$scratch/cache"
    mkdir "$scratch/mes données"
    (
        cd "$scratch/mes données"
        XDG_CACHE_HOME="$scratch/cache" PATH=/usr/bin:/bin \
            "$scratch/venv/bin/naismith" analyze "$root/data/hills.csv" "time ~ dist + climb"
        test -s hills-analysis/results/report.pdf
    )
}

for source in "$scratch"/naismith-*.whl "git+file://$root"; do
    "$1" -m venv --clear "$scratch/venv"
    "$scratch/venv/bin/pip" install --quiet "$source"
    main_job
done

"$1" -m venv "$scratch/tools"
"$scratch/tools/bin/pip" install --quiet uv
"$1" -m venv --clear "$scratch/venv"
"$scratch/tools/bin/uv" pip install --quiet --system-certs --python "$scratch/venv" \
    --resolution lowest-direct --requirement pyproject.toml "$scratch"/naismith-*.whl
main_job
# The main job reads one format, fits two families and marks no report; these tests do the rest.
"$scratch/venv/bin/pip" install --quiet pytest pytest-xdist hypothesis openpyxl
"$scratch/venv/bin/pytest" --quiet tests/data tests/model tests/workflow/test_outdated.py
