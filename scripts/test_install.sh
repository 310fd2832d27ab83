#!/bin/sh
# Install from a wheel and from a git URL into plain venvs, and run the main job with nothing cached.
# Usage: test_install.sh PYTHON
set -eu
root=$(pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$1" -m pip wheel --quiet --no-deps --wheel-dir "$scratch" .

for source in "$scratch"/naismith-*.whl "git+file://$root"; do
    "$1" -m venv --clear "$scratch/venv"
    "$scratch/venv/bin/pip" install --quiet "$source"
    rm -rf "$scratch/mes données" "$scratch/cache"
    mkdir "$scratch/mes données"
    (
        cd "$scratch/mes données"
        XDG_CACHE_HOME="$scratch/cache" PATH=/usr/bin:/bin \
            "$scratch/venv/bin/naismith" analyze "$root/data/hills.csv" "time ~ dist + climb"
        test -s hills-analysis/results/report.pdf
    )
done
