#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Metrics from perf's tables, on QEMU's arm64 PMU: an instruction and a cycle each nanosecond.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs the arm64 guest with ICOUNT=1" grep -q 'ttyAMA0.* icount' /proc/cmdline

# The emulated Cortex-A57 has no metrics. The events of this one are common to all of Armv8.
export PERFGROUP_TABLES=/pmu-events PERF_CPUID=0x00000000410fd490

test_a_metric_of_a_command() {
	stat_csv -M ipc -- workload spin 100
	near "$(sum out value 'event == "INST_RETIRED"')" 100000000 5
	every out 'value > 0.999 && value < 1.001 && unit == "per cycle" && status == "ok"' \
		'event == "ipc"'
}

test_its_events_stay_together_on_a_crowded_pmu() {
	stat_csv -e "$(printf 'cycles,%.0s' $(seq 11))cycles" -M ipc -- workload spin 300
	every out 'value > 0.999 && value < 1.001 && status == "scaled" && together == "true"' \
		'event == "ipc"'
}

test_a_kept_metric_is_read_without_tables() {
	keep m -a -M ipc
	workload spin 50
	PERFGROUP_TABLES=/none perfgroup read m --format csv >out
	near "$(sum out 'value * 1e6' 'event == "ipc"')" \
		"1e6 * $(sum out value 'event == "INST_RETIRED"') / $(sum out value 'event == "CPU_CYCLES"')" 0.01
}

run_tests
