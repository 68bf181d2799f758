# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2034 # parts.sh follows, and reads the variables
# Starting, measuring and stopping tools, as root where the module is loaded. A tool's cost is
# what it takes from a loop on CPU 0, which is also where it counts and runs.

set -eu
PATH=/kselftest/perfgroup:$PATH
CGROUPS=/sys/fs/cgroup
FOUR=cpu-clock,cs,migrations,faults
WORK=$(mktemp -d)
JOBS=
CALM=
UNIT='ns on this machine'
! grep -qw icount /proc/cmdline || UNIT='emulated guest instructions'
cd "$WORK"
taskset -p 1 $$ >/dev/null

fail() { cat errors >&2; echo "error: $*" >&2; exit 1; }
calc() { awk "BEGIN { printf \"${2:-%.0f}\", $1 }"; }

# counted WHO NUMBER LEAST: a figure is worth nothing if the tool did not do the work.
counted() { [ "$2" -ge "$3" ] || fail "$1 counted $2, and not $3"; }

# The kernel goes on undoing a tool's hooks for two seconds, at the next tool's cost.
settle() { sleep 3; }

start() {
	"$@" >said 2>>errors &
	JOBS="$JOBS $!"
}

# await FILE: until the last job has made it.
await() {
	until [ -e "$1" ]; do
		kill -0 $! || fail "a tool ended too early"
		sleep 0.1
	done
	rm "$1"
}

# Perf takes up to a second to set up, and then runs its command.
start_perf() {
	start perf "$@" -- sh -c 'touch ready; exec sleep 1000'
	await ready
}

has_bpf() { [ -e "$FILES/lean" ]; }

start_bpf() {
	start "$FILES/lean" "$FILES/lean.bpf.o" "$1"
	await ready
}

# What the last tool printed is left in ./said.
stop() {
	# shellcheck disable=SC2086 # a word each
	[ -z "$JOBS" ] || kill -TERM $JOBS || fail "a tool ended too early"
	wait
	JOBS=
	rm -f out*
	settle
}

make_cgroups() {
	mkdir "$CGROUPS/bench"
	workload mkdirs bench/ "$1"
	settle
}

remove_cgroups() {
	[ -d $CGROUPS/bench ] || return 0
	workload rmdirs bench/ $(($(stat -c %h $CGROUPS/bench) - 2))
	rmdir $CGROUPS/bench
	settle
}

clean_up() {
	stop
	perfgroup delete bench 2>/dev/null || true
	remove_cgroups
	rm -rf "$WORK"
}
trap clean_up EXIT

# Sets CALM to the loop's turns a second with no tool running.
calibrate() { CALM=${CALM:-$(meter spin 1000)}; }

# cost PER_SECOND: sets COST to that of the started tools for each unit of work, and stops them.
cost() {
	sleep 0.3
	COST=$(calc "(1 - $(meter spin 1000) / $CALM) * 1e9 / $1")
	stop
}

# switch_cost CGROUP: sets COST to what the started tools add to BARE, the cost of a switch
# between bench/0 and that cgroup, and stops them.
switch_cost() {
	settle
	COST=$(($(meter switch bench/0 "$1") - BARE))
	stop
}

kernel_kb() {
	settle
	awk '/^(SUnreclaim|VmallocUsed|Percpu):/ { kb += $2 } END { print kb }' /proc/meminfo
}

heading() { printf '\n%-46s %10s %10s %7s  %s\n' "$1" perfgroup peer ratio "${2:-$UNIT}"; }

# row WORK OURS THEIRS PEER
row() {
	local ratio=-

	[ "$3" -le 0 ] || ratio=$(calc "$2 / $3" %.3f)
	printf '%-46s %10s %10s %7s  %s\n' "$1" "$2" "$3" "$ratio" "$4"
}

: >errors
