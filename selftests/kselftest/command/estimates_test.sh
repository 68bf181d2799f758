#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Scaled values and their margins, on real drivers. A pinned event has the truth. Rotation is
# random, so each bound is at least four standard deviations away.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

use_hardware

TRUTH=instructions:uD
THREE=instructions:u,instructions:u,instructions:u
LOOSE=$THREE,$THREE,$THREE,$THREE
BRACED="{$THREE},{$THREE},{$THREE},{$THREE}"

# estimates PERCENT [AMONG]: all twelve are that near the truth, and within three of their
# margins, which are below twice the percentage.
estimates() {
	local among="event == \"instructions:u\" && ${2:-1}" truth

	truth=$(sum out value "event == \"$TRUTH\" && ${2:-1}")
	at_least "$truth" 1000000
	is "$(count out "$among")" 12
	every out "running < enabled && value > $truth * (1 - $1 / 100) && value < $truth * (1 + $1 / 100)" "$among"
	every out "margin > 0 && margin < $truth * $1 / 50" "$among"
	every out "value - 3 * margin < $truth && value + 3 * margin > $truth" "$among"
}

# By time alone, 300 bursts would have a deviation of 7%.
BURSTS='periodic 1000 16000 4800'

test_a_periodic_load() {
	# shellcheck disable=SC2086 # several words
	stat_csv -a -e "$TRUTH,$LOOSE" -- workload $BURSTS
	estimates 1.5
}

test_bursts_that_are_far_shorter_than_a_turn() {
	stat_csv -a -e "$TRUTH,$LOOSE" -- workload periodic 100 16000 20000
	estimates 3
}

# The first phase is all in user mode, and the second nearly all in the kernel. The one step between
# them widens the margin, by less as the load gets longer.
test_no_phase_of_a_command_stands_for_another() {
	stat_csv -e "$TRUTH,$LOOSE" -- workload spin 3000 periodic-units 3000 1000 3000
	estimates 3
}

test_a_periodic_load_in_braces() {
	# shellcheck disable=SC2086 # several words
	stat_csv -a -e "$TRUTH,$BRACED" -- workload $BURSTS
	estimates 1.5
	every out 'together == "true"' 'event == "instructions:u"'
}

# add_up PERCENT: each event's rows do, to that near the truth.
add_up() {
	local event truth

	truth=$(sum out value "event == \"$TRUTH\"")
	for event in $(seq 12); do
		near "$(sum out value "(NR - 2) % 13 == $event")" "$truth" "$1"
	done
}

test_intervals_and_kept_groups_have_the_same_estimate() {
	keep st -a -e "$TRUTH,$LOOSE" -I 50
	background perfgroup watch st --format csv -o out
	eventually has_lines out 40
	# shellcheck disable=SC2086 # several words
	workload $BURSTS sleep 400
	kill -TERM "$job"
	wait "$job"
	add_up 4
	perfgroup read st --format csv -o out
	add_up 4
}

test_what_counts_in_idle_time_is_not_left_out() {
	stat_csv -a -e "$CLOCK:D,$(clocks 12)" -- workload periodic 200 16000 3000
	TRUTH=$CLOCK:D add_up 1
}

# One task's work is all in user mode, and the other's nearly all in the kernel.
test_unlike_tasks_are_told_apart() {
	load="workload cgroup st/a $BURSTS & workload cgroup st/b periodic-units 3000 7000 4800; wait"
	make_cgroups a b
	stat_csv -a -e "$TRUTH,$LOOSE" -- sh -c "$load"
	estimates 2
	stat_csv --for-each-cgroup 'st.*' -e "$TRUTH,$LOOSE" -- sh -c "$load"
	estimates 2 'cgroup == "st"'
}

test_the_grid_misses_a_periodic_load_and_gives_no_margin() {
	stat_csv -a --rotate off --together -e "$TRUTH,$BRACED" -- workload periodic 200 16000 1000
	truth=$(sum out value "event == \"$TRUTH\"")
	at_least "$(count out "value < $truth / 2")" 3
	every out 'margin == ""' 'status == "scaled"'
}

# Its events rotate only if the timer expires while it runs: once in 4 ms of its own time.
test_a_task_that_works_briefly_starves_no_event() {
	stat_csv -e "$TRUTH,$LOOSE" -- workload periodic 200 4000 10000
	every out 'running > enabled / 4'
	estimates 8
}

test_threads_have_margins() {
	stat_csv -a --per-thread -e "$TRUTH,$LOOSE" -- workload name pulse periodic 200 4000 4000
	estimates 8 'comm == "pulse"'
}

test_cgroups_have_margins() {
	make_cgroups a b
	stat_csv -G st/a,st/b -e "$TRUTH,$LOOSE" -- \
		sh -c 'workload cgroup st/a periodic 200 4000 4000 & workload cgroup st/b erratic 1 200 8000 4000; wait'
	estimates 8 'cgroup == "st/a"'
	estimates 8 'cgroup == "st/b"'
}

run_tests
