#!/bin/sh
# Checks which Lib the build chooses, among made-up ones. Stand-ins take the place of the programs that download.
#
#     tests/install/find_lib.sh
set -eu

tools=$(cd "$(dirname "$0")/../../tools" && pwd)
pinned=$(sed -n 's/.* pinned=\(3\.13\.[0-9]*\) .*/\1/p' "$tools/find_python_lib.sh")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# make_python PREFIX RELEASE
make_python() {
    lib=$1/lib/python3.13
    mkdir -p "$lib/ensurepip/_bundled" "$1/include/python3.13"
    (cd "$lib" && xargs -n 1 printf '%s.py\n' <"$tools/lib_modules/3.13.txt" | xargs touch)
    echo "'LOAD_ASSERTION_ERROR': 23," >"$lib/_opcode_metadata.py"
    echo '_PIP_VERSION = "1.0"' >"$lib/ensurepip/__init__.py"
    touch "$lib/ensurepip/_bundled/pip-1.0-py3-none-any.whl"
    echo "#define PY_VERSION \"$2\"" >"$1/include/python3.13/patchlevel.h"
}

stand_in() {
    printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
    chmod +x "bin/$1"
}

# chooses PATTERN BUILD
chooses() {
    found=$("$tools/find_python_lib.sh" "$2" 2>log) || fail "$2: $(cat log)"
    echo "$found" | grep -q "$1" || fail "$2: chose $found, not $1"
}

# refuses PATTERN BUILD
refuses() {
    ! "$tools/find_python_lib.sh" "$2" >log 2>&1 || fail "$2: chose $(cat log)"
    grep -q "$1" log || fail "$2: no '$1' in: $(cat log)"
}

mkdir bin
for program in python3.13 python3 micromamba conda curl xz; do
    stand_in $program 'exit 1'
done
export PATH="$work/bin:$PATH" PYENV_ROOT="$work/pyenv" PYTHON_LIB=
refuses 'could not be downloaded' nothing
# shellcheck disable=SC2016
stand_in curl 'echo forged >"$3"'
refuses 'did NOT match' forged_archive

make_python pyenv/versions/3.13.2 3.13.2
make_python pyenv/versions/3.13.10 3.13.10
chooses versions/3.13.10/ offline
grep -q 'security fixes' log || fail "no warning of an old Lib"

make_python current "$pinned"
mkdir "Python-$pinned"
cp -r current/lib/python3.13 "Python-$pinned/Lib"
cp -r current/include/python3.13 "Python-$pinned/Include"
stand_in curl "tar -cf \"\$3\" -C '$work' Python-$pinned"
stand_in sha256sum 'exit 0'
chooses "/Python-$pinned/Lib" archive

stand_in micromamba "cp -r '$work/current' \"\$5\""
chooses /micromamba/ online
chooses versions/3.13.10/ offline
sed -i 's/^[^ ]*/3.13.1/' offline/cpython3.13.txt # as if the pin had moved
chooses /micromamba/ offline

make_python distribution 3.13.99
rm distribution/lib/python3.13/ensurepip/_bundled/*
stand_in python3.13 "echo '$work/distribution/lib/python3.13'"
chooses /micromamba/ beside_a_distribution
make_python pyenv/versions/3.13.98 3.13.98
chooses versions/3.13.98/ installed

PYTHON_LIB=pyenv/versions/3.13.2/lib/python3.13
chooses versions/3.13.2/ given
PYTHON_LIB=
chooses versions/3.13.2/ given

PYTHON_LIB=distribution/lib/python3.13
refuses 'which venv needs' without_pip
mkdir two_files
cp current/lib/python3.13/os.py current/lib/python3.13/_opcode_metadata.py two_files
PYTHON_LIB=two_files
refuses 'only a part' partial
PYTHON_LIB=bin
refuses 'is not the Lib' no_lib
echo "ok: the choice of a Lib"
