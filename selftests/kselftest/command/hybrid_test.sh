#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Planning for unlike PMUs: pgtest_big has the even CPUs, and pgtest_little the odd ones.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

use_test_pmus
skip_unless "needs two CPUs" test "$CPUS" -ge 2

COUNTED='status == "ok" && enabled > 1e8 && running == enabled && value > 0'
# These events count once a microsecond. The PMU and perf each read the clock, and only under
# icount can the host not hold a guest's CPU between the two.
if grep -qw icount /proc/cmdline; then
	COUNTED="$COUNTED && value * 1000 > enabled - 1e5 && value * 1000 < enabled + 1e5"
fi

test_an_event_of_the_other_type_gets_a_row() {
	stat_csv -C 0 --timeout 50 -e 'pgtest_big/work/,{pgtest_little/work/}'
	every out 'status == "not-supported" && value == ""' 'event ~ /little/'
	every out 'value > 0' 'event ~ /big/'
	refused 'CPUs of pgtest_little are' stat -C 0 -e pgtest_little/work/ --timeout 50
}

test_guests_are_left_out_on_demand() {
	set_knob need_exclude_guest 1
	for together in -a --together; do
		stat_csv -a -A $together -e '{cs,work}' --timeout 200
		every out "$COUNTED" 'event ~ /work/'
		is "$(count out 'event ~ /work/')" "$CPUS"
		is "$(grep -c 'pgtest_big cannot count in guests' err)" 1
	done
	refused 'drop :G' stat -a -e pgtest_big/work/G --timeout 10
	keep st -a --together -e '{cs,work}'
	replug 1
	eventually lists st recreated true
	reapply
	lists st recreated false
}

test_a_period_needs_an_interrupt() {
	for accept in 0 1; do
		set_knob accept_period $accept
		refused interrupt stat -C 0 -e pgtest_big/work,period=100/S --timeout 10
	done
}

run_tests
