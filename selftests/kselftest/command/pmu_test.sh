#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Uncore, hybrid and scarce counters, on the PMUs of the test module.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

# shellcheck disable=SC2119 # only the usual ones
use_test_pmus

# The test events count once a microsecond.
PER_US='value * 1000 > enabled * 0.93 && value * 1000 < enabled * 1.07'
TICKS=pgtest_box_0/ticks/

test_a_snapshot_lies_between_two_reads() {
	cat /sys/kernel/debug/perfgroup_test/sandwich >out
	is "$(awk '$4 >= 2000 && $6 == 0' out | wc -l)" $((CPUS + 1))
}

test_wide_products() {
	is "$(xargs </sys/kernel/debug/perfgroup_test/scale)" '20000000000 18446744073709551615'
}

test_a_box_is_counted_once_and_a_prefix_means_all() {
	stat_csv -a -A -e "$TICKS" --timeout 300
	is "$(rows out '{ print cpu }')" $((CPUS - 1))
	every out "$PER_US && flags ~ /spread/"
	stat_csv -a -e "{$TICKS,pgtest_box/tunable,rate=1,name=both/,cs}" --timeout 300
	near "$(sum out value 'event == "both"')" "$(sum out 'value * 2' 'event ~ /ticks/')" 7
}

test_a_stalled_target_holds_up_no_other_group() {
	mkfifo go
	background sh -c 'read -r _ <go; workload faults 1; exec sleep 1000'
	target=$job stalled=
	for i in $(seq $((2 * CPUS + 2))); do
		background perfgroup stat -p "$target" -I 20 -e pgtest_big/work/ -x, -o "out$i"
		stalled="$stalled $job"
		eventually has_lines "out$i" 2
	done
	background sleep 1000
	start_stat -p "$job" -I 20 -e cs
	set_knob stall_forks 1
	echo >go
	sleep 2
	eventually has_lines out $(($(wc -l <out) + 20))
	before=$(wc -l <out1)
	eventually has_lines out $(($(wc -l <out) + 20))
	is "$(wc -l <out1)" "$before"
	set_knob stall_forks 0
	eventually has_lines out1 $((before + 5))
	kill "$target"
	for job in $stalled; do wait "$job"; done
}

test_uncore_is_refused_for_tasks() {
	refused 'not to a task' stat -e "$TICKS" -p $$
	refused 'not to a task' stat -e "$TICKS,cs" -- true
	refused '1 ms or more' stat -a -e "$TICKS" -I 500us
}

test_scales_units_and_levels() {
	stat_csv -a -I 50 --interval-count 3 -e pgtest_box_0/lines/,pgtest_box_1/occupancy/
	every out 'unit == "MiB" && raw > 0 && value * 16384 > raw - 1 && value * 16384 < raw + 1' 'event ~ /lines/'
	every out 'raw == 1000 && value == 4000' 'event ~ /occupancy/'
	start_stat -a -I 20 -e pgtest_box_1/occupancy/
	eventually has_lines out 3
	set_knob level 10
	eventually grep -q ',40,' out
	stop_stat
	every out 'status == "ok" && (value == 40 || value == 4000)'
}

test_uncore_follows_its_cpumask() {
	start_stat -a -I 20 -e "$TICKS"
	eventually has_lines out 3
	take_offline "$(cat /sys/bus/event_source/devices/pgtest_box_0/cpumask)"
	eventually has_lines out $(($(wc -l <out) + 10))
	stop_stat
	is "$(count out 'flags ~ /gap/')" 1
	rows out 'value > 0 { n = NR } END { exit n < NR - 1 }'
	near "$(sum out 'value * 1000')" "$(sum out enabled)" 7
}

# check_card NAME: with two counters for three events, stops are among the reads.
check_card() {
	stat_csv -a -I 20 --interval-count 10 -e "$1/busy/"
	near "$(sum out 'raw * 1000')" "$(sum out running)" 7
	stat_csv -a -I 20 --interval-count 20 -e "$1/busy/,$1/busy/,$1/busy/"
	near "$(sum out 'raw * 1000')" "$(sum out running)" 7
}

test_a_driver_that_adds_its_whole_count_at_each_read() {
	set_knob recount 1
	for name in amd_iommu_99 dfl_fme99; do
		rename_card $name
		check_card $name
	done
}

test_such_a_driver_once_it_is_mended() {
	rename_card amd_iommu_99
	check_card amd_iommu_99
}

test_such_a_driver_is_refused_if_it_counts_tasks() {
	on_exit bind_card
	set_knob card_counts_tasks 1
	rename_card vpa_pmu
	refused 'again at each read' stat -C 0 -e vpa_pmu/busy/ -I 20 --interval-count 1
}

test_members_are_scaled_by_their_own_times() {
	background workload cpu "$(cat /sys/bus/event_source/devices/pgtest_box_0/cpumask)" spin 60000
	stat_csv -a -e "{$TICKS,$TICKS,$TICKS}" --timeout 600
	every out "status == \"scaled\" && together == \"false\" && running < enabled && $PER_US"
	is "$(grep -c 'take turns.*does not fit' err) $(wc -l <err)" '1 1'
}

test_real_groups_have_one_time() {
	stat_csv -a --together -e "{$TICKS,$TICKS},{$TICKS,$TICKS}" --timeout 600
	every out "status == \"scaled\" && together == \"true\" && $PER_US"
	lacks err together
	refused 'does not fit' stat -a --together -e "{$TICKS,$TICKS,$TICKS}" --timeout 10
}

test_surplus_pinned_events_are_errors() {
	exits 125 perfgroup stat --format csv -o out -a -e "${TICKS}D,${TICKS}D,${TICKS}D" --timeout 100
	is "$(rows out '{ printf "%s:%s ", status, value != "" }')" 'ok:1 ok:1 error:0 '
	exits 125 perfgroup stat --format csv -o out -a -e "{$TICKS,$TICKS,$TICKS}:D" --timeout 100
	every out 'status == "error" && value == ""'
}

test_never_on_the_pmu() {
	set_knob fail_add 1
	stat_csv -a -e "$TICKS" -e cs --metric "m=cs/$TICKS" --timeout 100
	every out 'status == "not-counted" && value == ""' 'event != "cs"'
	has err 'NMI watchdog'
}

test_refusals_name_the_event() {
	refused 'cannot exclude' stat -a -e "${TICKS}u" --timeout 10
	refused 'cannot sample' stat -e '{pgtest_big/work,period=100/,cs}:S' -C 0 --timeout 10
	set_knob fail_init 16
	refused "cannot count $TICKS.*busy" stat -a -e "cs,$TICKS" --timeout 10
}

test_time_on_another_type_of_core_is_not_extrapolated() {
	set -- workload cpu 0 spin 300 cpu 1 spin 150
	stat_csv -e work,task-clock,pgtest_little/work/ -- "$@"
	all=$(sum out raw 'event == "task-clock"')
	near "$(sum out 'value * 1000' 'event == "work"')" "$all" 7
	within "$(sum out 'value * 1000' 'event ~ /little/')" 1 "$all * 0.9"
	every out 'value == raw' 'event ~ /little/'
	stat_csv -a -A -e work --timeout 200
	every out "$PER_US"
	is "$(count out)" "$CPUS"
}

run_tests
