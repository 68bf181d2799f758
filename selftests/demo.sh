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
    -e cpu-clock,wait-clock -I 100us --history 2s"

tell '2. Second by second, the host is all but idle.'
show 'perfgroup top rec --interval-count 1'

tell '3. Sooner or later the service logs a late answer.'
# Starting a program can hold a request up for a millisecond too.
until awk '$10 > 3 { found = 1 } END { exit !found }' web.log; do sleep 0.5; done
sort -n -k 10 web.log | tail -n 1 >slowest
show 'cat slowest'
read -r answered _ _ _ _ _ came _ <slowest
came=${came%,}
range=$(awk "BEGIN { printf \"%.3f,%.3f\", $came - 0.001, $answered + 0.001 }")
sleep 0.1

tell '4. Two commands say why.'
show 'perfgroup dump rec -o spike.raw'
show "perfgroup report spike.raw --blame web.service --clock monotonic --time $range"
perfgroup report spike.raw --blame web.service --clock monotonic --time "$range" --format csv >causes
awk -F, -v late="$(awk "BEGIN { print 1000 * ($answered - $came) }")" \
	'NR == 2 { found = $7 == "backup.service" && $10 > 0.9 * late } END { exit !found }' causes

perfgroup report spike.raw --clock monotonic --format csv >rows 2>/dev/null
awk -F, '$9 == "cpu-clock" && $10 > 0.09 {
		if (!full[$7]++) first[$7] = $1 / 1e9 - 0.0001
		if (full[$7] > most) { most = full[$7]; who = $7; last = $1 / 1e9 }
	} END { printf "%s %.4f %.4f\n", who, first[who], last }' rows >verdict
read -r culprit from to <verdict
tell "$culprit held the CPU from $from to $to, while the request of $came waited."

# Requests come every 0.5 ms, and cache.service has some catching up to do afterwards too. The last
# row needs only 0.09 ms of the culprit, so it can end just after the answer, and $to is rounded.
[ "$culprit" = backup.service ]
awk "BEGIN { exit !($from > $came - 0.0006 && $from < $came + 0.0002 &&
	$to < $answered + 0.0001 && $to > $answered - 0.001) }"

[ "${demo:-}" != data ] || cat rows
