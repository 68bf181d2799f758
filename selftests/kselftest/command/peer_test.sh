#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The same counts as perf, in the same machine.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs perf" command -v perf >/dev/null

perf_count() { awk -F, -v event="$2" '$3 == event { print $1 }' "$1"; }

test_a_commands_faults() {
	set -- -e '{page-faults,task-clock,cs}' -- workload faults 2000 children 3 1000
	perf stat -x, -o peer "$@"
	stat_csv "$@"
	near "$(sum out value 'event == "page-faults"')" "$(perf_count peer page-faults)" 0.5
}

test_a_cgroups_faults_with_its_children() {
	on_exit rmdir "$CGROUPS/peer/inner" "$CGROUPS/peer"
	mkdir -p "$CGROUPS/peer/inner"
	perf stat -x, -o peer -a -e page-faults -G peer -- perfgroup stat --format csv -o out -e faults -G peer \
		-- workload cgroup peer faults 2000 cgroup peer/inner children 2 1500
	at_least "$(sum out value)" 5000
	near "$(sum out value)" "$(perf_count peer page-faults)" 0.5
}

test_the_columns_of_x() {
	set -- -a -A -I 100 --interval-count 1 -x, -e cs
	perf stat -o peer "$@"
	perfgroup stat -o out "$@"
	shape() { awk -F, '/CPU0/ { print NF, $2, $4, $5, $7 }' "$1"; }
	is "$(shape out)" "$(shape peer)"
}

test_a_breakpoint() {
	stat_csv -e "mem:$(workload address)/4:w:u" -- workload write 25
	is "$(sum out value)" 25
}

test_no_hardware_counters_is_explained() {
	if [ -e /sys/bus/event_source/devices/cpu ]; then
		stat_csv -e cycles -- true
	else
		refused 'cannot count cycles.*no hardware PMU' stat -e cycles -- true
	fi
}

run_tests
