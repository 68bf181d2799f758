#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # show() expands its commands
# What "make demo" runs in its guest. It fails unless the culprit and the moment are found.
# On the kernel's command line, demo=colour adds colour, and demo=data the rows for picture.py.
set -e
PATH=$PATH:/kselftest/perfgroup

paint() {
	if [ "${demo:-}" = colour ]; then printf '\033[%sm%s\033[0m\n' "$1" "$2"; else echo "$2"; fi
}

tell() { echo && paint 1 "$1"; }
show() { paint 36 "\$ $1" && eval "$1"; }

for name in web cache backup; do
	mkdir /sys/fs/cgroup/$name.service
done
workload cgroup web.service exec /kselftest/perfgroup/service >web.log &
workload cgroup cache.service periodic 15 700 100000 &
workload cgroup backup.service fifo sleep 3300 faults 500 sleep 100000 &

tell '1. web.service answers in microseconds, but now and then it takes milliseconds.
   Have the kernel keep what every service does, at 100 us. No process runs for this.'
show "perfgroup create rec --for-each-cgroup '.*\.service' \\
    -e cpu-clock,faults -I 100us --history 2s"

tell '2. Second by second, the host is all but idle.'
show 'perfgroup top rec --interval-count 1'

tell '3. Set a trap for any service that has the CPU for 0.09 ms of a 0.1 ms row.'
show "perfgroup watch rec --trigger 'cpu-clock > 0.09' --before 200ms --after 100ms \\
    --clock monotonic --timeout 10s -o spike.raw"

tell '4. The service has noticed something at that time too.'
show 'cat web.log'
read -r answered _ _ _ _ _ came _ <web.log
came=${came%,}
range=$(awk "BEGIN { printf \"%.3f1,%.3f\", $came - 0.001, $answered + 0.001 }")

tell '5. Who had the CPU meanwhile, millisecond by millisecond?'
show "perfgroup report spike.raw --clock monotonic --time $range -I 1ms -e cpu-clock"

perfgroup report spike.raw --clock monotonic --format csv >rows 2>/dev/null
awk -F, '$9 == "cpu-clock" && $10 > 0.09 {
		if (!full[$7]++) first[$7] = $1 / 1e9 - 0.0001
		if (full[$7] > most) { most = full[$7]; who = $7; last = $1 / 1e9 }
	} END { printf "%s %.4f %.4f\n", who, first[who], last }' rows >verdict
read -r culprit from to <verdict
tell "$culprit held the CPU from $from to $to, while the request of $came waited."

# Requests come every 0.5 ms, and cache.service has some catching up to do afterwards too.
[ "$culprit" = backup.service ]
awk "BEGIN { exit !($from > $came - 0.0006 && $from < $came + 0.0002 &&
	$to < $answered && $to > $answered - 0.001) }"

[ "${demo:-}" != data ] || cat rows
