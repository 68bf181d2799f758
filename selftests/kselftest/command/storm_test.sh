#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Groups that ask for more than the CPU has. Only icount can measure what they leave.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs a guest with ICOUNT=1" grep -qw icount /proc/cmdline

# Leaves in $elapsed how long a fixed load took, and in $on_cpu how much of that it had the CPU,
# with the interrupts that hit it. It is long against the 20 ms that the module may overdraw.
time_load() {
	stat_csv -e task-clock -- workload children 10 5000
	elapsed=$(sum out time) on_cpu=$(sum out raw)
}

# storm ARGUMENTS...: times the load in the calm, then lets such a group tick.
storm() {
	keep selftest "$@"
	time_load
	# These differ on PREEMPT_RT, where threads of the kernel clean up after the load.
	calm=$elapsed calm_on_cpu=$on_cpu
	background perfgroup watch selftest --format raw -o /dev/null
	reader=$job
	eventually has_subscribers selftest 1
	sleep 0.1
}

storm_of_ticks() {
	set_limit max_rate 100000000
	storm -a -I 10us -e "$(printf '{cpu-clock,cs},%.0s' $(seq 59))cs"
}

storm_of_sleeping_reads() {
	background sleep 1000
	storm -p "$job" -I 1 -e "$(printf '{cpu-clock,cs},%.0s' $(seq 199))cs"
}

# A storm is one only if it takes samples all along, and asks for more than it gets.
time_load_in_storm() {
	samples=$(listed selftest samples) missed=$(listed selftest missed)
	time_load
	at_least "$(listed selftest samples) - $samples" "$elapsed / 1e5"
	at_least "$(listed selftest missed) - $missed" 1
	has_subscribers selftest 1
}

# The module takes half at most. A reader that runs may have half of the rest, like any process.
load_keeps_half() {
	time_load_in_storm
	within "$on_cpu / $calm_on_cpu" 0.9 2.05
	within "$elapsed / $calm" 1.1 4.2
	kill -STOP "$reader"
	time_load_in_storm
	within "$elapsed / $calm" 1.1 2.1
}

test_a_storm_of_ticks_leaves_half_the_cpu() {
	storm_of_ticks
	load_keeps_half
}

test_a_storm_of_sleeping_reads_leaves_half_the_cpu() {
	storm_of_sleeping_reads
	load_keeps_half
}

run_tests
