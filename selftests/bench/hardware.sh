# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2034,SC2153 # it follows tools.sh, and shares its variables
# What hardware events cost, on the x86 PMU models.

MEMBERS=instructions,branches,branch-misses

record_raw() { start perfgroup stat -C 0 --format raw -o recording -e "$@"; }
has_recorded() { counted perfgroup "$(perfgroup report recording -x, | grep -c ,branches,)" 10000; }

# Sets COST to what the started tool takes at each overflow, and stops it.
overflow_cost() {
	COST=$(model sleep 300 mark spin 1e9 truth | tr '= ' '\n' |
		awk '{ truth[name] = $1; name = $1 } END { printf "%.0f", (truth["ns"] - 1e9) / truth["nmis"] }')
	stop
}

# The model's CPU has two cycles in a nanosecond.
part_hardware() {
	sysctl -qw kernel.nmi_watchdog=0
	heading "4 hardware events on $PMU_MODEL"
	calibrate
	record_raw "{cycles,$MEMBERS}" -I 100us
	cost 10000
	has_recorded
	ours=$COST
	start_perf record -B -N -C 0 -c 100000 -e "{cpu-clock,cycles,$MEMBERS}:S" -o out
	cost 10000
	row 'a sample at 100 us, to a raw file' "$ours" "$COST" 'perf record :S'

	record_raw "{cycles/period=200000/,$MEMBERS}:S"
	overflow_cost
	has_recorded
	ours=$COST
	start_perf record -B -N -C 0 -c 200000 -e "{cycles,$MEMBERS}:S" -o out
	overflow_cost
	row 'a sample at an overflow, to a raw file' "$ours" "$COST" 'perf record :S'

	make_cgroups 200
	BARE=$(meter switch bench/0 bench/1)
	set -- --for-each-cgroup 'bench/.*' -C 0 -x, -e "{cycles,$MEMBERS}"
	start perfgroup stat "$@"
	switch_cost bench/1
	ours=$COST
	counted perfgroup "$(grep -c '^[1-9][0-9]*,,branches,bench/[01],' said)" 2
	# shellcheck disable=SC3045 # busybox and dash have it
	ulimit -n 4096
	start_perf stat "$@" -o out
	switch_cost bench/1
	row 'added to a switch between two of 200 cgroups' "$ours" "$COST" 'perf stat --for-each-cgroup'
	remove_cgroups
}

# slowdown TOOL: of a loop under "stat -d", in hundredths of a percent.
slowdown() {
	spun=$("$1" stat -d -x, -o out -- meter spin 1000 2>>errors) || fail "$1 failed"
	counted "$1" "$(grep -c '^[1-9][0-9]*,,branches,' out)" 1
	calc "($CALM / $spun - 1) * 10000"
}

part_slowdown() {
	heading "$PMU_MODEL, $ACCESS_NS ns for each access to the PMU" 'hundredths of a percent'
	calibrate
	row 'a command under stat -d is slower by' "$(slowdown perfgroup)" "$(slowdown perf)" 'perf stat -d'
}

# forking [TOOL...]: what a child's fork and exit take.
forking() { echo $(($("$@" meter elapsed 0 workload children 100 0 2>>errors) / 100)); }

part_forks() {
	heading "$PMU_MODEL with $(grep -c ^processor /proc/cpuinfo) CPUs"
	bare=$(forking)
	set -- stat -o out -e "cycles,$MEMBERS" --
	row 'added to a fork and exit' $(($(forking perfgroup "$@") - bare)) \
		$(($(forking perf "$@") - bare)) 'perf stat'
}
