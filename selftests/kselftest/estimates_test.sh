#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Scaled values and their margins, on QEMU's arm64 PMU. A pinned event has the truth. Rotation is
# random, so each bound is at least four standard deviations away.

# shellcheck source=selftests/kselftest/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs the arm64 guest with ICOUNT=1" grep -q 'ttyAMA0.* icount' /proc/cmdline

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

test_a_periodic_load() {
	stat_csv -a -e "$TRUTH,$LOOSE" -- workload periodic 100 16000 80000
	estimates 8
}

# A group meets a quarter of the bursts, so it takes 10,000 for a standard deviation of 1.7%.
test_a_periodic_load_in_braces() {
	stat_csv -a -e "$TRUTH,$BRACED" -- workload periodic 100 16000 160000
	estimates 8
	every out 'together == "true"' 'event == "instructions:u"'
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
