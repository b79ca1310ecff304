#!/usr/bin/env bash
# Print the path of a reference interpreter, installing it from conda-forge on first use.
#   tools/peer.sh 3.15 | 3.8 | 2.7 ...   an optimised CPython: the one to time against
#   tools/peer.sh pypy | micropython
#   tools/peer.sh suite-3.13 | suite-2.7 ...   pyenv's CPython, which ships Lib/test
set -euo pipefail
name=${1:?usage: tools/peer.sh VERSION | pypy | micropython | suite-VERSION}

case $name in
suite-*)
    for python in "${PYENV_ROOT:-$HOME/.pyenv}/versions/${name#suite-}".*/bin/python; do
        [[ -x $python ]] && echo "$python" && exit
    done
    echo "CPython ${name#suite-}'s tests come from pyenv. Install them with: pyenv install ${name#suite-}" >&2
    exit 1
    ;;
pypy) package=pypy3.9 program=pypy3 ;;
micropython) package=micropython program=micropython ;;
*) package=python=$name program=python ;;
esac

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/krait-peers/$name
[[ -x $prefix/bin/$program ]] || micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$package" >&2
echo "$prefix/bin/$program"
