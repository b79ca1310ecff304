#!/bin/sh
# Prints the folder of CPython 3.13's Lib: $PYTHON_LIB, else the one that BUILD already uses, else that of an installed
# Python, else one that it downloads into BUILD. With 2.7 it does the same for that version and $PYTHON2_LIB.
#
#     find_python_lib.sh BUILD [2.7]
set -eu

# A Lib's opcode numbers tell its version.
version=${2:-3.13}
if [ "$version" = 2.7 ]; then
    variable=PYTHON2_LIB given=${PYTHON2_LIB:-} release=2.7.18 package='python=2.7.*=*_cpython'
    checksum=b62c0e7937551d0cc02b8fd5cb0f544f9405bafc9a54d3808ed4594812edef43
    opcodes=opcode.py opcode="def_op('EXTENDED_ARG', 145)"
    otherwise=" CMAKE_FLAGS=-DKRAIT_PYTHON2=OFF builds without Python 2."
else
    variable=PYTHON_LIB given=${PYTHON_LIB:-} release=3.13.0 package='python=3.13.*=*_cp313'
    checksum=086de5882e3cb310d4dca48457522e2e48018ecd43da9cdf827f6a0759efb07d
    opcodes=_opcode_metadata.py opcode="'LOAD_ASSERTION_ERROR': 23,"
    otherwise=
fi

mkdir -p "$1"
build=$(cd "$1" && pwd)
download=$build/cpython$version

# Ends the script if the folder is a whole Lib of the version.
accept() {
    if [ -f "$1/os.py" ] && grep -qsF "$opcode" "$1/$opcodes"; then
        (cd "$1" && pwd)
        exit 0
    fi
}

if [ -n "$given" ]; then
    accept "$given"
    echo "$variable is $given, which is not the Lib of CPython $version (the folder that holds its os.py)." >&2
    exit 1
fi

accept "$(sed -n "s/^$variable:PATH=//p" "$build/CMakeCache.txt" 2>/dev/null)"
for python in "python$version" "python${version%.*}"; do
    accept "$(cd / && "$python" -E -s -c 'import os; print(os.path.dirname(os.__file__))' 2>/dev/null)"
done
for prefix in "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version"* "$download"; do
    accept "$prefix/lib/python$version"
done
accept "$download/Lib"

echo "Downloading CPython $version's Lib into $download" >&2
for conda in micromamba conda; do
    if command -v $conda >/dev/null; then
        rm -rf "$download"
        $conda create -q -y -p "$download" --override-channels -c conda-forge --no-deps "$package" >&2 &&
            accept "$download/lib/python$version"
    fi
done

"$(dirname "$0")/install_packages.sh" download >&2
archive=$build/Python-$release.tar.xz
rm -rf "$download"
mkdir "$download"
curl -fsSL -o "$archive" "https://www.python.org/ftp/python/$release/Python-$release.tar.xz" &&
    echo "$checksum  $archive" | sha256sum --check --quiet >&2 &&
    tar -xf "$archive" -C "$download" --strip-components=1 "Python-$release/Lib" &&
    accept "$download/Lib"
echo "CPython $version's Lib could not be downloaded. Run make $variable=DIR, where DIR holds its os.py.$otherwise" >&2
exit 1
