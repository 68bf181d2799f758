#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The newest kernels free the mask of isolated CPUs under RCU, and lockdep checks its readers.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs lockdep" [ -e /proc/lockdep_stats ]
skip_unless "needs an isolated CPU" grep -q isolcpus /proc/cmdline

test_a_split_asks_which_cpus_are_isolated() {
	has /proc/lockdep_stats 'debug_locks: *1'
	stat_csv --for-each-cgroup '.*' -e cs -I 10 --interval-count 3
	dmesg >log
	lacks log 'suspicious RCU usage'
}

run_tests
