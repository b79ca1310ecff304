#!/bin/sh
# Prints the release of a whole Lib of CPython, such as 3.13.5, or fails and says what the folder lacks.
#
#     check_python_lib.sh FOLDER 3.13|2.7
set -eu

lib=$1 version=$2

refuse() {
    echo "$lib $*" >&2
    exit 1
}

# A Lib's opcode numbers tell its version.
if [ "$version" = 2.7 ]; then
    opcodes=opcode.py opcode="def_op('EXTENDED_ARG', 145)"
else
    opcodes=_opcode_metadata.py opcode="'LOAD_ASSERTION_ERROR': 23,"
fi
grep -qsF "$opcode" "$lib/$opcodes" || refuse "is not the Lib of CPython $version (the folder that holds its os.py)."

modules=$(cat "$(dirname "$0")/lib_modules/$version.txt")
for module in $modules; do
    [ -f "$lib/$module.py" ] || [ -f "$lib/$module/__init__.py" ] ||
        refuse "is only a part of CPython $version's Lib: it has no module $module."
done

if [ "$version" != 2.7 ]; then
    pip=$(sed -n 's/^_PIP_VERSION = "\(.*\)"/\1/p' "$lib/ensurepip/__init__.py")
    wheel=ensurepip/_bundled/pip-$pip-py3-none-any.whl
    [ -f "$lib/$wheel" ] || refuse "has no $wheel, which venv needs. Linux distributions take it out."
fi

# Only the C headers name the release, in a source tree or an installation. Without them it counts as the first.
release=$(sed -sn "s/^#define PY_VERSION[[:space:]]*\"\($version\.[0-9]*\).*/\1/p" \
    "$lib/../Include/patchlevel.h" "$lib/../../include/python$version/patchlevel.h" 2>/dev/null | head -n 1)
echo "${release:-$version.0}"
