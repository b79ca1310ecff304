#!/bin/sh
# Runs an instrumented Krait on the work that the optimised one should be fastest at:  train.sh KRAIT PROGRAM...
set -eu
krait=$1
shift

for program in "$@"; do
    "$krait" -I -B "$program" >/dev/null
done

# Some of them again with fuel metered, or its steps would be put far away, among the code that never runs.
for program in "$1" "$2" "$3"; do
    "$krait" -I -B --fuel 1000000000 "$program" >/dev/null
done

# Functions are laid out by how early any run reached them, so this puts all that a start and an exit need on few pages.
env -i HOME=/ "$krait" -B -c pass

# Short runs: importing, and compiling source.
for _ in $(seq 40); do
    "$krait" -I -B -c 'import argparse, asyncio, dataclasses, decimal, email.message, pathlib, unittest'
done
"$krait" -I -B -c '
import argparse, inspect, marshal, pydoc, tarfile, typing
for module in [argparse, inspect, pydoc, tarfile, typing] * 3:
    marshal.loads(marshal.dumps(compile(inspect.getsource(module), "", "exec")))'
