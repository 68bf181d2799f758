#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# CPUs that have nothing to report are left alone, and more CPUs take no more of the limits.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/kselftest/command/truth.sh
. "$HERE/truth.sh"

ROUNDS=12

is_isolated() { [ "$(cat /sys/devices/system/cpu/isolated /sys/devices/system/cpu/nohz_full | xargs)" = '2-3 2-3' ]; }

skip_unless "needs four CPUs, and isolcpus=2,3 nohz_full=2,3" is_isolated

# Of every kind that one CPU can send to another, on CPUs 2 and 3.
interrupts() {
	awk '/Function call|Rescheduling|IRQ work/ { sum += $4 + $5 } END { print sum }' /proc/interrupts
}

id_of() { perfgroup read "$1" --format raw | sed -n 's/^group \([0-9]*\) .*/\1/p'; }

# leaves_alone ROUND OPTIONS...: repeats ROUND on CPUs 0 and 1, while CPU 2 idles and CPU 3 runs
# one task. Nobody reads the two kept groups. One is on all CPUs, and one only on those two.
leaves_alone() {
	local round="$1" id ipis before

	shift
	keep st -a -e "$UNIT" "$@"
	keep st.far -C 2,3 -e "$UNIT" "$@"
	id=$(id_of st.far)
	background workload cpu 3 touch spinning spin 1000000
	eventually [ -e spinning ]
	# The first round may patch the kernel's code, which interrupts every CPU.
	$round
	sleep 1.5
	ipis=$(workload ipis "$id")
	before=$(interrupts)
	for _ in $(seq $ROUNDS); do
		$round
		sleep 0.06
	done
	# The kernel has a few reasons of its own. One for each round, on either CPU, is well above.
	within $(($(interrupts) - before)) 0 $((ROUNDS / 3))
	is "$(workload ipis "$id")" "$ipis"
	kill "$job"
	perfgroup read st --format csv >out
}

end_threads() { workload swarm 3 laps 1; }

test_threads_end() {
	leaves_alone end_threads --per-thread
	at_least "$(sum out value)" "6 * ($ROUNDS + 1)"
}

end_a_cgroup() { workload mkdirs st/ 1 visit st/ 1 cgroup . rmdirs st/ 1; }

test_cgroups_end() {
	make_parent
	leaves_alone end_a_cgroup --for-each-cgroup 'st|st/.*'
	every out "value == $ROUNDS + 1" 'cgroup == "st"'
}

# Moves the sleeping load there and back, below $hierarchy.
move() {
	echo "$load" >"$hierarchy/st/cgroup.procs"
	echo "$load" >"$hierarchy/cgroup.procs"
}

test_a_task_is_moved() {
	make_parent
	hierarchy=$CGROUPS
	start_load pause units 9
	leaves_alone move -G st
	echo "$load" >"$CGROUPS/st/cgroup.procs"
	finish_load
	perfgroup read st --format csv >out
	every out 'value == 9' 'cgroup == "st"'
}

test_a_task_is_moved_in_a_v1_hierarchy() {
	make_parent
	hierarchy=$WORK/v1
	mkdir v1
	mount -t cgroup -o none,name=selftest selftest v1
	on_exit umount "$hierarchy"
	mkdir v1/st
	on_exit rmdir "$hierarchy/st"
	start_load cgroup st pause units 9
	leaves_alone move -G st
	finish_load
	perfgroup read st --format csv >out
	every out 'value == 9' 'cgroup == "st"'
}

test_rows_for_each_cpu_take_one_group() {
	make_parent
	set_limit max_groups 1
	set_limit max_split_members 8
	for way in '' '-I 50'; do
		# shellcheck disable=SC2086 # two words or none
		stat_csv -A -G st -e "{$UNIT,cs,cs,cs,cs,cs,cs,cs}" $way -- \
			workload cgroup st cpu 0 units 100 cpu 1 units 20 cpu 3 units 3
		is "$(rows out "event == \"$UNIT\" { units[cpu] += value }
			END { for (i = 0; i < 4; i++) print units[i] + 0 }" | xargs)" '100 20 0 3'
	done
}

run_tests
