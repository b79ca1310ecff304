#!/bin/sh
# Prints the folder of CPython 3.13's Lib: $PYTHON_LIB, else the one that BUILD already uses, else that of an installed
# Python, else one that it downloads into BUILD.
#
#     find_python_lib.sh BUILD
set -eu

release=3.13.0
checksum=086de5882e3cb310d4dca48457522e2e48018ecd43da9cdf827f6a0759efb07d

mkdir -p "$1"
build=$(cd "$1" && pwd)
download=$build/cpython

# Ends the script if the folder is a whole 3.13 Lib. Its opcode numbers tell the version.
accept() {
    if [ -f "$1/os.py" ] && grep -qs "'LOAD_ASSERTION_ERROR': 23," "$1/_opcode_metadata.py"; then
        (cd "$1" && pwd)
        exit 0
    fi
}

if [ -n "${PYTHON_LIB:-}" ]; then
    accept "$PYTHON_LIB"
    echo "PYTHON_LIB is $PYTHON_LIB, which is not the Lib of CPython 3.13 (the folder that holds its os.py)." >&2
    exit 1
fi

accept "$(sed -n 's/^PYTHON_LIB:PATH=//p' "$build/CMakeCache.txt" 2>/dev/null)"
for python in python3.13 python3; do
    accept "$("$python" -I -c 'import os; print(os.path.dirname(os.__file__))' 2>/dev/null)"
done
for folder in "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.13*/lib/python3.13 "$download/lib/python3.13" "$download/Lib"; do
    accept "$folder"
done

echo "Downloading CPython 3.13's Lib into $download" >&2
for conda in micromamba conda; do
    if command -v $conda >/dev/null; then
        rm -rf "$download"
        $conda create -q -y -p "$download" --override-channels -c conda-forge --no-deps 'python=3.13.*=*_cp313' >&2 &&
            accept "$download/lib/python3.13"
    fi
done

"$(dirname "$0")/install_packages.sh" download
archive=$build/Python-$release.tar.xz
rm -rf "$download"
mkdir "$download"
curl -fsSL -o "$archive" "https://www.python.org/ftp/python/$release/Python-$release.tar.xz" &&
    echo "$checksum  $archive" | sha256sum --check --quiet >&2 &&
    tar -xf "$archive" -C "$download" --strip-components=1 "Python-$release/Lib" &&
    accept "$download/Lib"
echo "CPython 3.13's Lib could not be downloaded. Run make PYTHON_LIB=DIR, where DIR holds its os.py." >&2
exit 1
