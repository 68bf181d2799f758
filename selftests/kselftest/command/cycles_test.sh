#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# A real PMU driver. The ARMv7 guest has this one counter only.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs hardware counters" perfgroup stat -e cycles -o /dev/null -- true

test_cycles_of_a_command_and_of_cpus() {
	stat_csv -e '{cycles,task-clock}' -- workload spin 100
	every out 'value > 0 && status == "ok"'
	stat_csv -a -I 20 --interval-count 5 -e cycles
	at_least "$(sum out value)" 1
}

test_user_and_kernel() {
	stat_csv -e cycles:u -- workload spin 200
	user=$(sum out value)
	stat_csv -e cycles:k -- workload spin 200
	within "$(sum out value)" 1 "$user"
}

run_tests
