#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Braces under multiplexing, in a service whose seccomp filter forbids perf_event_open(2).

# shellcheck source=selftests/kselftest/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs seccomp" grep -q '^Seccomp:' /proc/self/status
use_test_pmus awkward=1

# pgtest_cpu has four counters.
OPS=pgtest_cpu/ops/
TRIPLE="{$OPS,$OPS,$OPS}"

test_perf_event_open_is_forbidden() {
	for answer in refuse kill; do
		no_perf $answer perfgroup stat --format csv -o out -e "$TRIPLE,$TRIPLE" \
			-- workload spin 200 2>err
		every out 'together == "false"' 'group == 1'
		# Before Linux 6.2 perf does not rotate the test module's core PMUs.
		uname -r | grep -q '^6\.[01]\.' || every out 'status == "scaled"' 'group == 1'
		is "$(grep -c 'forbids perf_event_open\|together' err)" 1
	done
}

run_tests
