#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Braces under multiplexing, and --rotate. The boxes and the types of core have two counters each.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

use_test_pmus
skip_unless "needs two CPUs" test "$CPUS" -ge 2

BOX=pgtest_box_0/ticks/
BIG=pgtest_big/work/
PAIR='{work,work}'

one_note() { has err "$1" && is "$(wc -l <err)" 1; }

# Before Linux 6.2 the test module's core PMUs are software to perf, which never rotates those.
TURNS='status == "scaled"'
case $(uname -r) in 5.* | 6.[01].*) TURNS="($TURNS || event !~ /box/)" ;; esac

# are_whole_and_scaled [AMONG]: these events count once a microsecond.
are_whole_and_scaled() {
	every out "$TURNS"' && together == "true" &&
		(!running || raw * 1000 >= running * 0.9 && raw * 1000 <= running * 1.1)' "${1:-1}"
	at_least "$(count out 'running < enabled')" 1
	lacks err 'take turns\|together'
}

test_cpus_boxes_and_types_of_core() {
	background workload cpu 0 spin 60000
	for events in "work,$PAIR" "$BOX,{$BOX,$BOX}" "$BIG,{$BIG,$BIG}"; do
		stat_csv -a -e "$events" --timeout 200
		are_whole_and_scaled 'group == 1'
	done
}

test_what_fits_stays_created() {
	keep st -a -e "$PAIR,{$BOX,$BOX},{$BOX,$BOX}"
	replug 1
	sleep 0.3
	lists st recreated false
}

test_another_tool_on_the_cpus() {
	keep st -a -e "$BOX"
	stat_csv -a -e "{$BOX,$BOX}" --timeout 200
	are_whole_and_scaled
}

test_a_pinned_event_leaves_too_few_counters() {
	stat_csv -a -e "${BOX}D,{$BOX,$BOX}" --timeout 200
	every out 'status == "scaled" && together == "false"' 'group == 1'
	one_note 'does not fit'
	keep st -a -e "${BOX}D"
	stat_csv -a -e "{$BOX,$BOX}" --timeout 200
	every out 'status == "scaled" && together == "false"'
	one_note 'hold counters'
	perfgroup read st --format csv >out
	every out 'status == "ok"'
}

test_too_large_a_group_runs_apart_alone() {
	stat_csv -a -e "{$BOX,$BOX,$BOX},{$BOX,$BOX}" --timeout 300
	every out 'status == "scaled" && together == (group ? "true" : "false")'
	one_note 'does not fit'
	refused 'does not fit' stat -a --together -e "{$BOX,$BOX,$BOX}" --timeout 10
}

test_hotplug_and_apply() {
	on_exit perfgroup delete st.a
	on_exit perfgroup delete st.b
	printf '%s\n' "st.a -a -e work --rotate 2ms" "st.b -a -e $PAIR" >conf
	perfgroup apply conf
	replug 1
	eventually lists st.b recreated true
	reapply 2>err
	lacks err .
	lists st.b recreated false
	perfgroup export | sort >exported
	has exported '^st.a .* --rotate 2ms$'
	is "$(grep -c rotate exported)" 1
}

test_rotation_can_be_forbidden() {
	set_limit allow_rotation N
	stat_csv -a -e "$BOX" --timeout 20
	lacks err .
	stat_csv -a -e "$BOX" --rotate 1 --timeout 20
	one_note allow_rotation
	stat_csv -a -e "$BOX,$BOX,$BOX" --timeout 200
	one_note allow_rotation
	perfgroup doctor >out
	has out '^warning *rotation .*allow_rotation'
	echo Y >"$PARAMETERS/allow_rotation"
	perfgroup doctor >out
	has out '^ok *rotation'
}

test_the_default_rotation_gives_way_to_max_rate() {
	set_limit max_rate 100
	stat_csv -C 0 -e "$BIG" -I 10 --interval-count 2
	has err 'max_rate has no room'
	refused max_rate stat -C 0 -e "$BIG" --rotate 1 --timeout 10
}

run_tests
