#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Runs where the module is loaded, as root. A tool's cost is what it takes from a loop on CPU 0,
# which is also where it counts and runs. PARTS chooses among the functions at the end.

set -eu
PATH=/kselftest/perfgroup:$PATH
CGROUPS=/sys/fs/cgroup
FOUR=cpu-clock,cs,migrations,faults
WORK=$(mktemp -d)
JOBS=
UNIT='ns on this machine'
! grep -qw icount /proc/cmdline || UNIT='emulated guest instructions'
cd "$WORK"
taskset -p 1 $$ >/dev/null

start() {
	"$@" >/dev/null 2>>errors &
	JOBS="$JOBS $!"
}

# Perf takes up to a second to set up, and then runs its command.
start_perf() {
	rm -f ready
	start perf "$@" -- sh -c 'touch ready; exec sleep 1000'
	until [ -e ready ]; do
		kill -0 $!
		sleep 0.1
	done
}

stop() {
	# shellcheck disable=SC2086 # a word each
	[ -z "$JOBS" ] || kill -TERM $JOBS || { cat errors; echo "a tool ended too early"; exit 1; }
	wait
	JOBS=
	rm -f out*
}

clean_up() {
	stop
	perfgroup delete bench 2>/dev/null || true
	[ ! -d $CGROUPS/bench ] || find $CGROUPS/bench -depth -type d -exec rmdir {} +
	rm -rf "$WORK"
}
trap clean_up EXIT

calc() { awk "BEGIN { printf \"${2:-%.0f}\", $1 }"; }

# cost PER_SECOND: sets COST to that of the started tools for each unit of work, and stops them.
cost() {
	sleep 0.3
	COST=$(calc "(1 - $(meter spin 1000) / $CALM) * 1e9 / $1")
	stop
}

heading() { printf '\n%-46s %10s %10s %7s  %s\n' "$1" perfgroup peer ratio "$UNIT"; }
row() { printf '%-46s %10s %10s %7s  %s\n' "$1" "$2" "$3" "$(calc "$2 / $3" %.3f)" "$4"; }
repeat() { for _ in $(seq "$1"); do printf '%s,' "$2"; done | sed 's/,$//'; }
raw() { start perfgroup stat -C 0 --format raw -o out "$@"; }
record() { start_perf record -B -N -C 0 -c 100000 -e "{$FOUR}:S" -o "out$1"; }

streams() {
	heading 'each sample or interval'
	record 0
	cost 10000
	recorded=$COST
	raw -I 100us -e "{$FOUR}"
	cost 10000
	one=$COST
	row '4 members at 100 us, to a raw file' "$one" "$recorded" 'perf record :S'

	start_perf stat -C 0 -A -x, -I 1 -e "{$FOUR}" -o out
	# It drifts, so its intervals are counted.
	lines=$(wc -l <out)
	spun=$(meter spin 1000)
	peer=$(calc "(1 - $spun / $CALM) * 1e9 / (($(wc -l <out) - $lines) / 4)")
	stop
	start perfgroup stat -C 0 -A -x, -I 1 -e "{$FOUR}" -o out
	cost 1000
	row 'the same at 1 ms, as -x text' "$COST" "$peer" 'perf stat -I 1'

	for reader in $(seq 8); do record "$reader"; done
	cost 10000
	peer=$COST
	perfgroup create bench -C 0 -I 100us -e "{$FOUR}"
	for reader in $(seq 8); do start perfgroup watch bench --format raw -o "out$reader"; done
	cost 10000
	perfgroup delete bench
	row '8 subscribers at 100 us' "$COST" "$peer" '8 perf record :S'

	raw -I 100us -e "$(repeat 10 "{$FOUR}")"
	cost 10000
	row '10 groups on one grid at 100 us' "$COST" "$one" '1 group'
}

# Sets SWITCH to what the started tools add to a switch, and stops them.
switch_cost() {
	sleep 0.3
	SWITCH=$(($(meter switch bench/1 bench/2) - BARE))
	stop
}

make_cgroups() { seq "$1" | sed "s|^|$CGROUPS/bench/|" | xargs mkdir -p; }

cgroups() {
	heading 'cgroups'
	set -- --for-each-cgroup 'bench/.*' -C 0 -x, -o out -e "{$FOUR}"
	make_cgroups 2
	BARE=$(meter switch bench/1 bench/2)
	start perfgroup stat "$@"
	switch_cost
	few=$SWITCH

	make_cgroups 200
	# shellcheck disable=SC3045 # busybox and dash have it
	ulimit -n 4096
	start_perf stat "$@"
	switch_cost
	peer=$SWITCH
	start perfgroup stat "$@"
	switch_cost
	row 'added to a switch, 200 cgroups' "$SWITCH" "$peer" 'perf stat --for-each-cgroup'
	start_perf stat "$@" -I 100
	cost 10
	peer=$COST
	start perfgroup stat "$@" -I 100
	cost 10
	usual=$COST
	row 'an interval of 100 ms, 200 cgroups' "$usual" "$peer" 'perf stat --for-each-cgroup'

	make_cgroups 2000
	start perfgroup stat "$@"
	switch_cost
	row 'added to a switch, 2,000 cgroups' "$SWITCH" "$few" '2 cgroups'
	start perfgroup stat "$@" -I 100
	cost 10
	row 'an interval of 100 ms, 2,000 cgroups' "$COST" "$usual" '200 cgroups'
}

kernel_kb() { awk '/^(SUnreclaim|VmallocUsed):/ { kb += $2 } END { print kb }' /proc/meminfo; }
resident_kb() { awk '/^VmRSS:/ { print $2 }' "/proc/${JOBS# }/status"; }

# Sets COST and KB for a stream of these events at 1 ms.
footprint() {
	KB=$(kernel_kb)
	raw -I 1 -e "$1"
	sleep 0.3
	KB=$(($(kernel_kb) - KB))
	cost 1000
}

growth() {
	heading 'ten times the size, at 1 ms'
	footprint "{$FOUR}"
	usual=$COST
	footprint "{$(repeat 10 $FOUR)}"
	row '40 members' "$COST" "$usual" '4 members'
	footprint "$(repeat 10 "{$FOUR}")"
	usual=$COST usual_kb=$KB
	footprint "$(repeat 100 "{$FOUR}")"
	row '100 groups' "$COST" "$usual" '10 groups'
	row "100 groups: the kernel's KiB" "$KB" "$usual_kb" '10 groups'

	start perfgroup stat -C 0 -I 20us -x, -o /dev/null -e cs
	sleep 2
	early=$(resident_kb)
	sleep 18
	row "the helper's KiB after 1,000,000 samples" "$(resident_kb)" "$early" 'after 100,000'
	stop
}

reads() {
	heading 'a read of 8 members'
	row "a thread's own" "$(meter read perfgroup -1)" "$(meter read perf -1)" 'read(2) of a perf group'
	row 'of this CPU' "$(meter read perfgroup 0)" "$(meter read perf 0)" 'read(2) of a perf group'
	[ ! -d /sys/devices/system/cpu/cpu1 ] ||
		row 'of another CPU' "$(meter read perfgroup 1)" "$(meter read perf 1)" 'read(2) of a perf group'
}

echo "$(uname -m), Linux $(uname -r)"
CALM=$(meter spin 1000)
for part in ${PARTS:-streams cgroups growth reads}; do
	$part
done
