#!/usr/bin/env bash
# Usage: over_tcp.sh MPIEXEC PROGRAM [ARGUMENTS]
# Runs two ranks that share nothing but a virtual cable: each has a network namespace of its own, with one end.
set -euo pipefail

# Open MPI starts its daemon on the other host through this script, as it would through ssh.
if [[ $1 == --enter ]]; then
  shift 2
  exec nsenter --target "$OTHER_HOST" --net unshare --uts sh -c "hostname second; $*"
fi

if [[ $1 != --inside ]]; then
  if ! command -v ip >/dev/null || ! unshare --net --uts true 2>/dev/null; then
    echo "this user cannot make network namespaces"
    exit 77
  fi
  exec unshare --net --uts "$0" --inside "$@"
fi

mpiexec=$2
shift 2
unshare --net sleep 600 &
export OTHER_HOST=$!
trap 'kill "$OTHER_HOST"' EXIT
until [[ $(readlink "/proc/$OTHER_HOST/ns/net") != $(readlink /proc/self/ns/net) ]]; do sleep 0.05; done

hostname first
ip link add near type veth peer name far netns "$OTHER_HOST"
ip address add 10.0.0.1/24 dev near
ip link set lo up
ip link set near up
nsenter --target "$OTHER_HOST" --net sh -c 'ip address add 10.0.0.2/24 dev far; ip link set lo up; ip link set far up'

"$mpiexec" --host 10.0.0.1,10.0.0.2 -n 2 --bind-to none --mca plm_rsh_agent "$0 --enter" --mca btl tcp,self --mca pml ob1 "$@"
bytes=$(awk '$1 == "near:" { print $10 }' /proc/net/dev)
echo "$bytes bytes went over the cable"
((bytes > 1000000))
