#!/bin/sh
# Runs a command in a network namespace of its own, which has only loopback.
#
#     isolate.sh COMMAND [ARGUMENT...]
set -eu

# Only root may make one directly. Others first enter a user namespace, in which they keep their own identity.
as_user=
[ "$(id -u)" = 0 ] || as_user='--map-current-user --keep-caps'
# shellcheck disable=SC2086,SC2016
exec unshare --net $as_user sh -c 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"' isolate.sh "$@"
