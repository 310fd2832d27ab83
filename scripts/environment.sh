#!/bin/sh
# Build an environment with a conda client or, for the main one, as a plain venv.
# Usage: environment.sh [FOLDER FILE]
set -eu
folder=${1:-.venv}
file=${2:-environment.yml}

for client in micromamba mamba conda; do
    if command -v "$client" >/dev/null; then
        rm -rf "$folder"
        exec "$client" env create --yes --quiet --prefix "$PWD/$folder" --file "$file"
    fi
done

if [ "$file" != environment.yml ]; then
    echo "$file needs micromamba, mamba or conda on PATH. Install one, then try again." >&2
    exit 1
fi

# A name on PATH can be a pyenv shim that fails, so each candidate is run to prove it.
for python in python3.13 python3.12 python3.14 python3 python \
    "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[2-9]*/bin/python; do
    if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null; then
        "$python" -m venv --clear "$folder"
        exec "$folder/bin/python" -m pip install --quiet --requirement requirements.txt --editable .
    fi
done

echo "Naismith needs micromamba, mamba or conda, or else Python 3.12 or later with its venv module." >&2
echo "Install one of them, then try again." >&2
exit 1
