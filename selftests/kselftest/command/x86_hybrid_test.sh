#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Alder Lake's two types of core: CPUs 0 and 1 are big, and take two cycles for an instruction.
# CPU 2 is an Atom, and takes three.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs PMU_MODEL=adl and three CPUs" test "${PMU_MODEL:-} $CPUS" = 'adl 3'
use_model

BOTH='cpu 0 spin 4e8 cpu 2 spin 2e8'
CYCLES=cycles:u,cpu_core/cycles/u,cpu_atom/cycles/u
# They leave the big cores' other events half of the time, and the Atoms alone.
CROWD=$(seq 16 | sed 's|.*|cpu_core/event=0x3c,name=crowd/u|' | paste -sd,)

# has_cycles STATUS PERCENT: the rows of CYCLES, of which the Atoms' is always exact. A program's
# start, and the other emulated CPUs' turns, add up to 1%.
has_cycles() {
	within "$(sum out value 'event == "cycles:u"')" "14e8 * (1 - $2 / 100)" "14e8 * (1.01 + $2 / 100)"
	within "$(sum out value 'event ~ /core.cycles/')" "8e8 * (1 - $2 / 100)" "8e8 * (1.01 + $2 / 100)"
	within "$(sum out value 'event ~ /atom.cycles/')" 6e8 6.06e8
	every out "status == \"$1\"" 'event ~ /cycles/ && event !~ /atom/'
	every out 'status == "ok" && value == raw' 'event ~ /atom.cycles/'
}

# shellcheck disable=SC2086 # BOTH is several words
test_time_on_another_type_is_not_multiplexing() {
	for way in '' --no-inherit; do
		stat_csv $way -e "$CYCLES" -- model $BOTH
		has_cycles ok 0
		lacks err .
	done
	stat_csv -e cpu_core/cycles/u -- model $BOTH
	within "$(sum out enabled)" 4e8 4.1e8
}

# shellcheck disable=SC2086
test_each_type_is_scaled_by_its_own_time() {
	for way in '' --no-inherit; do
		stat_csv $way -e "$CYCLES,$CROWD" -- model $BOTH
		has_cycles scaled 2
		every out 'margin > 0 && margin < value / 10' 'event ~ /core.cycles/'
	done
	stat_csv -e "{cycles:u},{cpu_core/cycles/u},{cpu_atom/cycles/u},$CROWD" --together -- model $BOTH
	has_cycles scaled 2
}

# Three programs take 9 ms to start, with few user cycles, and the first event is on the PMU for all
# of that. The load is long enough for that to lower its estimate by only 0.5%.
test_so_are_children_and_intervals() {
	stat_csv -e "$CYCLES,$CROWD" -- sh -c 'model cpu 2 spin 6e8; model cpu 1 spin 12e8; true'
	near "$(sum out value 'event ~ /core.cycles/')" 24e8 3
	stat_csv -I 20 -e "$CYCLES,$CROWD" -- model cpu 0 spin 4e8 cpu 2 spin 2e8
	near "$(sum out value 'event ~ /core.cycles/')" 8e8 3
	near "$(sum out value 'event == "cycles:u"')" 14e8 3
}

# start_waiting STEPS...: sets $job, which does them once the fifo "go" has been written.
start_waiting() {
	mkfifo go
	background taskset 1 sh -c "read -r word <go; exec model $*"
}

let_go() {
	echo >go
	wait "$job"
}

# The rival comes after the group was made, so nothing could be planned for it.
test_so_is_a_kept_group_that_is_crowded_later() {
	start_waiting "$BOTH"
	keep st -p "$job" -e "$CYCLES"
	keep st.rival -p "$job" -e "$CROWD"
	let_go
	perfgroup read st --format csv >out
	near "$(sum out value 'event ~ /core.cycles/')" 8e8 3
	near "$(sum out value 'event == "cycles:u"')" 14e8 3
	every out 'running < enabled * 0.8' 'event ~ /core.cycles/'
	every out 'running == enabled' 'event ~ /atom.cycles/'
}

# Linux 6.1 starts and stops the clocks of software and hardware events apart, at each switch.
test_many_switches_are_not_multiplexing() {
	for cpus in 1 5; do
		stat_csv -e "$CYCLES,cs" -- taskset $cpus sh -c \
			'workload periodic 5 200 200 | workload periodic 5 200 200; taskset 4 model spin 1e6'
		every out 'status == "ok"'
		# Each of the two sleeps 1,000 times, unless the other has made it late.
		at_least "$(sum out value 'event == "cs"')" 1000
	done
}

# While CPU 1 is offline, nobody can tell that it is not an Atom.
test_a_cpu_that_was_offline_has_one_type_for_a_task() {
	take_offline 1
	start_waiting cpu 1 spin 4e8 cpu 2 spin 2e8
	keep st -p "$job" -e "$CYCLES"
	online 1 1
	let_go
	perfgroup read st --format csv >out
	every out 'running == enabled'
	near "$(sum out value 'event ~ /atom.cycles/')" 6e8 1
	near "$(sum out value 'event ~ /core.cycles/')" 8e8 1
}

# Beside a :S group a thread cannot be counted by attribution.
test_a_thread_that_is_sampled_misses_a_type_that_comes_later() {
	set -- -i -e '{faults/period=1000000/}:S,instructions:u' --
	take_offline 2
	stat_csv "$@" model spin 1e7
	every out 'flags !~ /partial/' 'event ~ /instructions/'
	stat_csv "$@" sh -c 'echo 1 >/sys/devices/system/cpu/cpu2/online; exec model cpu 2 spin 1e8'
	every out 'flags ~ /partial/' 'event ~ /instructions/'
}

read_cpus() { perfgroup read "$1" -A --format csv >out 2>err; }
counts_on() { read_cpus "$1" && [ "$(count out "cpu == $2 && enabled > 1e8")" -gt 0 ]; }

test_a_cpu_that_was_offline_is_counted_when_it_comes() {
	take_offline 2
	keep st -a -e "$CLOCK"
	keep st.real -C 0-2 --together -e "{$CLOCK,cs}"
	online 2 1
	for name in st st.real; do
		eventually counts_on $name 2
		every out 'status == "ok" && value > enabled * 0.999 && value < enabled * 1.001' 'event != "cs"'
		is "$(count out 'event != "cs"')" 3
	done
	reapply 2>err
	lacks err .
	lists st.real recreated false
}

# A big core retires 40% of its 12 slots in user mode. On an Atom it is an ordinary event.
test_only_the_big_cores_need_slots() {
	stat_csv -e topdown-retiring:u -- model cpu 0 spin 4e8
	near "$(sum out value)" 19.2e8 2
	keep st -a -e topdown-retiring
	replug 2
	lists st state enabled
	replug 1
	eventually lists st state gone
	reapply 2>err
	lacks err .
	lists st state enabled
	read_cpus st
	before=$(sum out raw 'cpu == 1')
	model cpu 1 spin 4e8
	read_cpus st
	near "$(sum out raw 'cpu == 1') - $before" 19.2e8 3
}

run_tests
