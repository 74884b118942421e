#!/usr/bin/env bash
# Runs a command in a network namespace of its own, since Ray looks for outside addresses.
# The namespace has one address beside loopback, to show what would be open to a network.
set -euo pipefail

if [ "${1:-}" = --inside ]; then
  shift
  ip link set lo up
  ip address add 192.0.2.1/32 dev lo
  ip route add default dev lo src 192.0.2.1
  VSMCORE_ISOLATED=192.0.2.1 RAY_USAGE_STATS_ENABLED=0 exec "$@"
fi
for flags in -n -nr; do  # Without root, a user namespace gives the right.
  if command -v ip >/dev/null && unshare "$flags" true 2>/dev/null; then
    exec unshare "$flags" "$0" --inside "$@"
  fi
done
exec "$@"  # The tests then skip, and the benchmarks refuse to run.
