#!/bin/sh
# Uses what Krait installs and packages as an outsider would: from a temporary folder, by the documented means.
#
#     tests/install/run.sh BUILD [installed] [packages] [fetched]
#
# Only `fetched` compiles Krait again, without optimisation.
set -eu

root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
shift
"$root/tools/install_packages.sh" outsider
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$root/examples/embed" "$work/examples"
cd "$work"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# expect TEXT COMMAND...: the command succeeds, and a line of its output matches.
expect() {
    text=$1
    shift
    output=$("$@") || fail "$*: exit status $?"
    printf '%s\n' "$output" | grep -q -e "$text" || fail "$*: no '$text' in: $output"
}

build_examples() {
    folder=$1
    shift
    { cmake -S examples -B "$folder" "$@" && cmake --build "$folder" --parallel "$(nproc)" \
        --target hello scheduler tool_calls; } >log 2>&1 || fail "$(cat log)"
    expect '^Hello, world!$' "$folder/hello"
    expect '^Coldest first: Oslo, Lima, Cairo$' "$folder/tool_calls"
    expect 'primes: 2262$' "$folder/scheduler"
    expect '^round 100: spinner: fuel limit exceeded$' "$folder/scheduler"
}

only_public_names() {
    names=$(nm --defined-only --extern-only --format=just-symbols "$@" | sort)
    declared=$(sed -n 's/^[a-z].*[ *]\(kr_[a-z_]*\)(.*/\1/p' "$root/include/krait.h" | grep -v kr_function | sort)
    [ "$names" = "$declared" ] || fail "$*: exports differ from krait.h: $names"
}

# The command runs, and a C program builds with pkg-config.
use_tree() {
    PKG_CONFIG_PATH=$(dirname "$(find "$1" -name krait.pc)")
    export PKG_CONFIG_PATH
    libdir=$(pkg-config --variable=libdir krait)
    expect '^\[42\]$' env -i "$1/bin/krait" -c 'import json; print(json.dumps([42]))'
    # shellcheck disable=SC2046
    ${CC:-cc} -std=c99 -pedantic -Werror examples/hello.c $(pkg-config --cflags --libs krait) -o hello
    expect '^Hello, world!$' env LD_LIBRARY_PATH="$libdir" ./hello
    expect '^.fB.&.-.-timeout' cat "$1/share/man/man1/krait.1"
}

installed() {
    make -C "$root" install BUILD="$build" PREFIX="$work/first" >log 2>&1 || fail "$(cat log)"
    mv first "prefix"
    use_tree "$work/prefix"
    only_public_names --dynamic "$libdir/libkrait.so"
    only_public_names "$libdir/libkrait.a"
    build_examples found -DCMAKE_PREFIX_PATH="$work/prefix"

    rm "$libdir"/libkrait.so*
    # shellcheck disable=SC2046
    ${CXX:-c++} -x c++ -std=c++11 -pedantic -Werror examples/hello.c $(pkg-config --cflags --static --libs krait) -o hello
    expect '^Hello, world!$' ./hello
}

packages() {
    make -C "$root" package BUILD="$build" >log 2>&1 || fail "$(cat log)"
    mkdir tarball
    tar -xf "$build"/krait-*.tar.gz -C tarball --strip-components=1
    use_tree "$work/tarball"
    expect 'libgmp10' dpkg-deb --field "$build"/krait_*.deb Depends
    dpkg-deb --extract "$build"/krait_*.deb deb
    use_tree "$work/deb/usr"
}

# From a repository of the files as they are now, committed or not.
fetched() {
    git init -q -b main repository
    git -C repository --work-tree="$root" add -A
    git -C repository -c user.name=test -c user.email=test@localhost commit -q -m Snapshot
    build_examples fetched -DKRAIT_REPOSITORY="file://$work/repository" -DCMAKE_BUILD_TYPE=None \
        -DKRAIT_PRECOMPILE=OFF -DPYTHON_LIB="$("$root/tools/find_python_lib.sh" "$build")"
}

[ $# -gt 0 ] || set -- installed packages fetched
for check in "$@"; do
    case $check in
    installed | packages | fetched) $check ;;
    *) fail "no such check: $check" ;;
    esac
    echo "ok: $check"
done
