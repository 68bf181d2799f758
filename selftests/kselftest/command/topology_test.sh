#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Sums by topology, against sysfs and known counts. It tells most with several sockets and threads.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

SYS=/sys/devices/system/cpu
LAST=$((CPUS - 1))

# The columns that --per-core adds.
# shellcheck disable=SC2016 # for awk
SOCKET='$23' CORE='$25' NR_CPUS='$26'

id_of() { sed 's/^-1$/0/' "$SYS/cpu$1/topology/$2" 2>/dev/null || echo 0; }
socket_of() { echo "S$(id_of "$1" physical_package_id)"; }
core_of() { echo "$(socket_of "$1")-D$(id_of "$1" die_id)-C$(id_of "$1" core_id)"; }

# The load's faults are all in the row of the last CPU's core.
check_cores() {
	local core
	core=$(core_of "$LAST")

	within "$(sum out value "$CORE == \"$core\"")" 3000 3040
	every out "$NR_CPUS == $(for cpu in $(seq 0 "$LAST"); do core_of "$cpu"; done | grep -cx "$core")" \
		"$CORE == \"$core\""
	is "$(sum out "$NR_CPUS")" "$CPUS"
}

test_a_cgroups_faults_land_in_their_core() {
	make_cgroups .
	stat_csv -G st --per-core -e faults -- workload cpu "$LAST" cgroup st faults 3000
	check_cores
	perfgroup stat -G st -A -e faults --format raw -o raw -- workload cpu "$LAST" cgroup st faults 3000
	SYSFS_PATH=/nowhere perfgroup report raw --per-core --format csv -o out
	check_cores
}

test_a_kept_group_is_summed_by_its_reader() {
	keep st -a -e faults
	workload cpu "$LAST" faults 3000
	perfgroup read st --per-core --format csv -o out
	at_least "$(sum out value "$CORE == \"$(core_of "$LAST")\"")" 3000
	is "$(sum out "$NR_CPUS")" "$CPUS"
}

test_every_level_has_all_counts() {
	perfgroup stat -a -I 10 -e faults --format raw -o raw -- workload faults 2000 sleep 30
	perfgroup report raw --format csv -o all
	at_least "$(sum all value)" 2000
	for level in core die socket node; do
		perfgroup report raw "--per-$level" --format csv -o out
		is "$(sum out value)" "$(sum all value)"
	done
}

test_uncore_rows_are_their_packages() {
	local socket
	socket=$(socket_of "$(cut -d, -f1 /sys/bus/event_source/devices/pgtest_box_0/cpumask)")

	stat_csv -a --per-core -e ticks,cs -- workload sleep 20
	every out "$CORE == \"\" && $NR_CPUS == 1 && value > 0" 'event == "ticks"'
	is "$(count out "event == \"ticks\" && $SOCKET == \"$socket\"")" 1
	stat_csv -a -A --no-merge -e ticks -- workload sleep 20
	is "$(count out "event ~ /box_0/ && $SOCKET == \"$socket\"")" 1
}

test_a_commands_times() {
	stat_csv -e duration_time,user_time,system_time -- workload spin 50 sleep 50
	at_least "$(sum out value 'event == "duration_time"')" 100000000
	every out 'status == "ok" && unit == "ns"'
	at_least "$(sum out value 'event != "duration_time"')" 1
	stat_csv -I 20 --summary -e duration_time,user_time -- workload spin 50
	is "$(sum out value 'event == "duration_time" && statistic == "summary"')" \
		"$(sum out value 'event == "duration_time" && statistic == ""')"
	every out 'status == "ok"' 'statistic == "summary"'
}

# shellcheck disable=SC2119 # only the usual ones
use_test_pmus
run_tests
