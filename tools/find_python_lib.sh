#!/bin/sh
# Prints the folder of CPython 3.13's Lib: $PYTHON_LIB, else the one that BUILD already uses, else a current one that is
# installed or that it downloads into BUILD. With 2.7 it does the same for that version and $PYTHON2_LIB.
#
#     find_python_lib.sh BUILD [3.13|2.7]
set -eu

# A Lib is current if it is no older than the pinned release. The checksum is that of python.org's archive.
version=${2:-3.13}
if [ "$version" = 2.7 ]; then
    variable=PYTHON2_LIB given=${PYTHON2_LIB:-} pinned=2.7.18 package='python=2.7.*=*_cpython'
    checksum=b62c0e7937551d0cc02b8fd5cb0f544f9405bafc9a54d3808ed4594812edef43
    otherwise=" CMAKE_FLAGS=-DKRAIT_PYTHON2=OFF builds without Python 2."
else
    variable=PYTHON_LIB given=${PYTHON_LIB:-} pinned=3.13.16 package='python=3.13.*=*_cp313'
    checksum=f4b1bfb3c79b5bb11b8d228a12504163b4c0dab4d679828d8f5f26b6cb6ab35d
    otherwise=
fi

tools=$(dirname "$0")
mkdir -p "$1"
build=$(cd "$1" && pwd)
download=$build/cpython$pinned
# The last choice: the release that was pinned then, and the folder. A new pin starts a new search.
choice=$build/cpython$version.txt

is_older() {
    [ "${1##*.}" -lt "${2##*.}" ]
}

# choose FOLDER RELEASE: ends the script with that answer.
choose() {
    folder=$(cd "$1" && pwd)
    if ! grep -qsxF "$pinned $folder" "$choice"; then
        ! is_older "$2" "$pinned" ||
            echo "Warning: $folder counts as CPython $2's Lib, and may lack security fixes of $pinned." >&2
        echo "$pinned $folder" >"$choice"
    fi
    echo "$folder"
    exit 0
}

newest='' newest_release=''

consider() {
    release=$("$tools/check_python_lib.sh" "$1" "$version" 2>/dev/null) || return 0
    if [ -z "$newest" ] || is_older "$newest_release" "$release"; then
        newest=$1 newest_release=$release
    fi
}

choose_if_current() {
    [ -z "$newest" ] || is_older "$newest_release" "$pinned" || choose "$newest" "$newest_release"
}

download_with_conda() {
    command -v "$1" >/dev/null || return 0
    rm -rf "${download:?}/$1"
    "$1" create -q -y -p "$download/$1" --override-channels -c conda-forge --no-deps "$package" >&2 || return 0
    consider "$download/$1/lib/python$version"
}

download_archive() {
    name=Python-$pinned
    "$tools/install_packages.sh" download >&2 &&
        curl -fsSL -o "$download/$name.tar.xz" "https://www.python.org/ftp/python/$pinned/$name.tar.xz" &&
        echo "$checksum  $download/$name.tar.xz" | sha256sum --check --quiet >&2 &&
        tar -xf "$download/$name.tar.xz" -C "$download" "$name/Lib" "$name/Include/patchlevel.h" || return 0
    consider "$download/$name/Lib"
}

if [ -n "$given" ]; then
    release=$("$tools/check_python_lib.sh" "$given" "$version") && choose "$given" "$release"
    echo "Give $variable another folder, or leave it out to have a Lib found or downloaded." >&2
    exit 1
fi

if [ -f "$choice" ]; then
    read -r pinned_then chosen_then <"$choice"
    consider "$chosen_then"
    [ -z "$newest" ] || [ "$pinned_then" != "$pinned" ] || choose "$newest" "$newest_release"
fi

for python in "python$version" "python${version%.*}"; do
    consider "$(cd / && "$python" -E -s -c 'import os; print(os.path.dirname(os.__file__))' 2>/dev/null)"
done
for prefix in "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version"*; do
    consider "$prefix/lib/python$version"
done
choose_if_current

echo "Downloading CPython $version's Lib into $download" >&2
mkdir -p "$download"
for conda in micromamba conda; do
    download_with_conda $conda
    choose_if_current
done
download_archive
[ -z "$newest" ] || choose "$newest" "$newest_release"
echo "CPython $version's Lib could not be downloaded. Run make $variable=DIR, where DIR holds its os.py.$otherwise" >&2
exit 1
