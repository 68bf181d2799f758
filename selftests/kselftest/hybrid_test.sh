#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Planning for unlike PMUs: pgtest_big has the even CPUs, and pgtest_little the odd ones.

# shellcheck source=selftests/kselftest/lib.sh
. "$(dirname "$0")/lib.sh"

TEST_MODULE=${TEST_MODULE:-/lib/modules/perfgroup_test.ko}
KNOBS=/sys/module/perfgroup_test/parameters
skip_unless "needs the test module" insmod "$TEST_MODULE" awkward=1
trap 'rmmod perfgroup_test' EXIT
skip_unless "needs two CPUs" test "$CPUS" -ge 2

# These events count once a microsecond.
PER_US='value > 0 && value * 1000 > enabled * 0.9 && value * 1000 < enabled * 1.1'

read_cpus() { perfgroup read "$1" -A --format csv >out 2>err; }
counts_on() { read_cpus "$1" && [ "$(count out "cpu == $2 && enabled > 1e8")" -gt 0 ]; }
lists() { [ "$(listed "$1" "$2")" = "$3" ]; }

test_only_one_type_needs_slots() {
	stat_csv -a -A -e topdown-retiring --timeout 200
	every out "$PER_US && event == \"topdown-retiring\""
	is "$(count out)" "$CPUS"
	stat_csv -e topdown-retiring,task-clock -- workload cpu 0 spin 150 cpu 1 spin 150
	near "$(sum out 'value * 1000' 'event ~ /top/')" "$(sum out raw 'event ~ /clock/')" 10
}

test_a_cpu_that_was_offline_is_counted_when_it_comes() {
	take_offline 1
	keep st -a -e work
	keep st.real -C 0-$((CPUS - 1)) --together -e '{work,cs}'
	online 1 1
	for name in st st.real; do
		eventually counts_on $name 1
		every out "$PER_US && status == \"ok\"" 'event == "work"'
		is "$(count out 'event == "work"')" "$CPUS"
	done
	perfgroup export | perfgroup apply /dev/stdin 2>err
	lacks err .
	lists st.real recreated false
}

test_apply_restores_topdown() {
	keep st -a -e topdown-retiring
	take_offline 1
	online 1 1
	eventually lists st state gone
	perfgroup export | perfgroup apply /dev/stdin 2>err
	lacks err .
	lists st state enabled
	read_cpus st
	before=$(sum out raw 'cpu == 1 && event ~ /top/')
	sleep 0.1
	read_cpus st
	at_least "$(sum out raw 'cpu == 1 && event ~ /top/')" "$before + 90000"
}

test_an_event_of_the_other_type_gets_a_row() {
	stat_csv -C 0 --timeout 50 -e 'pgtest_big/work/,{pgtest_little/work/}'
	every out 'status == "not-supported" && value == ""' 'event ~ /little/'
	every out 'value > 0' 'event ~ /big/'
	refused 'CPUs of pgtest_little are' stat -C 0 -e pgtest_little/work/ --timeout 50
}

test_core_and_uncore_are_not_summed() {
	stat_csv -a -e clockticks --timeout 200
	is "$(rows out '{ print event }' | xargs)" 'clockticks [pgtest_cpu] clockticks [pgtest_power]'
	every out "$PER_US"
}

test_guests_are_left_out_on_demand() {
	on_exit "echo 0 >$KNOBS/need_exclude_guest"
	echo 1 >$KNOBS/need_exclude_guest
	for together in -a --together; do
		stat_csv -a $together -e '{cs,pgtest_cpu/ops/}' --timeout 200
		every out "$PER_US" 'event ~ /ops/'
		is "$(grep -c 'pgtest_cpu cannot count in guests' err)" 1
	done
	refused 'drop :G' stat -a -e pgtest_cpu/ops/G --timeout 10
	keep st -a --together -e '{cs,pgtest_cpu/ops/}'
	take_offline 1
	online 1 1
	eventually lists st recreated true
	perfgroup export | perfgroup apply /dev/stdin
	lists st recreated false
}

test_a_period_needs_an_interrupt() {
	on_exit "echo 0 >$KNOBS/accept_period"
	for accept in 0 1; do
		echo $accept >$KNOBS/accept_period
		refused interrupt stat -C 0 -e pgtest_big/work,period=100/S --timeout 10
	done
}

run_tests
