#!/bin/sh
# Makes sure that what a task needs is on this machine. On Debian and its relatives it installs what is missing;
# elsewhere it names it.
#
#     install_packages.sh build|test|package|download|lint|outsider|isolate|fuzz|growth|explorer...
set -eu

missing=

need_program() {
    command -v "$1" >/dev/null || missing="$missing $2"
}

need_header() {
    printf '#include <%s>\n' "$1" | ${CC:-cc} -E - >/dev/null 2>&1 || missing="$missing $2"
}

for task in "$@"; do
    case $task in
    build)
        compiler=${CC:-cc}
        case $compiler in
        *clang*) need_program "${compiler%% *}" clang ;;
        *) need_program "${compiler%% *}" gcc ;;
        esac
        need_program cmake cmake
        need_header stdio.h libc6-dev
        need_header gmp.h libgmp-dev
        need_header zlib.h zlib1g-dev
        need_header openssl/evp.h libssl-dev
        need_header blake2.h libb2-dev
        need_header bzlib.h libbz2-dev
        need_header lzma.h liblzma-dev
        need_header expat.h libexpat1-dev
        need_header sqlite3.h libsqlite3-dev
        need_header ffi.h libffi-dev
        ;;
    test)
        need_header cmocka.h libcmocka-dev
        need_program openssl openssl
        need_program strace strace
        [ -e /usr/share/zoneinfo/Europe/Paris ] || missing="$missing tzdata"
        ;;
    package)
        need_program dpkg-shlibdeps dpkg-dev
        need_program file file
        ;;
    download)
        need_program curl "curl ca-certificates"
        need_program xz xz-utils
        ;;
    lint)
        need_program clang clang
        need_program clang-format clang-format
        need_program clang-tidy clang-tidy
        ;;
    outsider)
        need_program pkg-config pkg-config
        need_program c++ g++
        need_program git git
        ;;
    isolate)
        need_program unshare util-linux
        PATH=$PATH:/usr/sbin:/sbin need_program ip iproute2
        ;;
    fuzz)
        need_program clang clang
        ls "$(clang -print-runtime-dir 2>/dev/null)"/libclang_rt.fuzzer* >/dev/null 2>&1 ||
            missing="$missing libclang-rt-dev"
        ;;
    growth)
        need_program prlimit util-linux
        need_program valgrind valgrind
        ;;
    explorer)
        need_program "${CHROMIUM:-chromium}" chromium
        need_program npm npm
        ;;
    *)
        echo "usage: $0 build|test|package|download|lint|outsider|isolate|fuzz|growth|explorer..." >&2
        exit 2
        ;;
    esac
done
[ -n "$missing" ] || exit 0

as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
if ! command -v apt-get >/dev/null || ! command -v "${as_root:-true}" >/dev/null; then
    echo "Krait needs these packages (the names are Debian's). Install them, then try again:$missing" >&2
    exit 1
fi
echo "Installing:$missing" >&2
$as_root apt-get update -qq >&2 || echo "The package lists could not be refreshed; trying those at hand." >&2
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing >&2
