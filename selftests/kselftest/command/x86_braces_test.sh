#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Braces on a core's PMU, on the x86 models and one CPU.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

use_model

NR=$((COUNTERS - 1))
MOST="{$(clocks $NR)}"
# The least share of its time running in which a group counts: see RUNS.
LEAST=0.99
[ "$COUNTERS" -lt 8 ] || LEAST=$RUNS

are_whole_and_scaled() {
	every out "status == \"scaled\" && together == \"true\" && raw >= running * $LEAST && raw <= running * 1.01"
	lacks err 'take turns\|together'
}

test_commands_processes_threads_and_cgroups() {
	make_cgroups a
	stat_csv -e "$MOST,$MOST" -- workload spin 200
	are_whole_and_scaled
	background workload cgroup st/a spin 60000
	for target in "-p $job" "-t $job" "-p $job --per-thread" '-G st'; do
		# shellcheck disable=SC2086 # several words
		stat_csv $target -e "$MOST,$MOST" --timeout 200
		are_whole_and_scaled
	done
}

test_a_command_is_counted_from_its_exec() {
	stat_csv -e "task-clock,$MOST,{$(clocks $NR),task-clock}" -- workload spin 100
	# In one group with an event of one type of core, task-clock would stop on the others.
	every out 'together == "true"' "group < 2 || \"$PMU_MODEL\" != \"adl\""
	near "$(sum out "enabled / $NR" 'group == 1')" "$(sum out raw 'group == 0')" 2
}

test_another_tool_on_the_task() {
	background workload spin 60000
	keep st -p "$job" -e "$(clocks 2)"
	stat_csv -p "$job" -e "$MOST" --timeout 200
	are_whole_and_scaled
	kill "$job"
	perfgroup stat -e "$(clocks 2)" -o /dev/null -- \
		perfgroup stat --format csv -o out -e "$MOST" -- workload spin 200 2>err
	are_whole_and_scaled
}

test_a_task_gets_only_what_the_cpus_events_leave() {
	keep st -a -e "$(clocks 2)"
	stat_csv -e "$MOST,{$(clocks 2)}" -- workload spin 200
	every out 'status == "scaled" && together == (group ? "true" : "false")'
	is "$(grep -c 'take turns.*hold counters\|together' err)" 1
}

test_what_fits_stays_created() {
	stat_csv -e "$MOST,{$CLOCK,cs}" -- workload spin 20
	every out 'status == "ok" && together == "true"'
	lacks err 'take turns'
}

test_perf_event_open_is_forbidden_by_seccomp() {
	for answer in refuse kill; do
		no_perf $answer perfgroup stat --format csv -o out -e "$MOST,$MOST" \
			-- workload spin 200 2>err
		every out 'together == "false" && status == "scaled"' 'group == 1'
		is "$(grep -c 'forbids perf_event_open\|together' err)" 1
	done
}

# The watchdog holds Intel's counter for cycles, or one of AMD's six.
test_the_watchdog_holds_a_counter() {
	full="{cycles,$(clocks "$COUNTERS")}"
	set_watchdog 1
	stat_csv -a -e "$full" -- workload spin 100
	every out 'status == "scaled" && together == "false"' "event == \"$CLOCK\""
	every out "value > enabled * $RUNS && value < enabled" "event == \"$CLOCK\""
	has err 'NMI watchdog'
	stat_csv -a --together -e "$full" -- workload spin 20
	every out 'status == "not-counted" && value == ""'
	has err 'NMI watchdog'
	set_watchdog 0
	stat_csv -a -e "$full" -- workload spin 20
	every out 'status == "ok" && together == "true"'
	lacks err 'watchdog'
}

nmis() { awk '$1 == "PMI:" { print $2 }' /proc/interrupts; }

# Its period is a second of the TSC's cycles, and a busy CPU has two of its own in each of those.
test_the_watchdog_goes_on_beside_rotation() {
	on_exit "sysctl -qw kernel.watchdog_thresh=$(sysctl -n kernel.watchdog_thresh)"
	sysctl -qw kernel.watchdog_thresh=1
	before=$(nmis)
	stat_csv -a --rotate 100us -e "cycles,$(clocks $((2 * COUNTERS)))" -- model spin 11e8
	within "$(nmis) - $before" 2 3
	every out 'status == "scaled"'
}

run_tests
