#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What the command shows of kept groups that have lost a CPU for a while, or counted for years.

# shellcheck source=selftests/kselftest/lib.sh
. "$(dirname "$0")/lib.sh"

use_test_pmus awkward=1

# It is a little core, and the only one of its package.
LAST=$((CPUS - 1))

cycle() {
	take_offline "$LAST"
	online "$LAST" 1
}

# on_last PATTERN: the count of those events of the group "st" on the last CPU.
on_last() { perfgroup read st -A --format csv >each 2>err && sum each raw "cpu == $LAST && event ~ /$1/"; }
exceeds() { [ "$(on_last "$1")" -gt "$2" ]; }

# resumes PATTERN OPTIONS...: for events that count once a microsecond.
resumes() {
	local event="$1" before

	shift
	keep st -I 20 "$@"
	background perfgroup watch st -A --format csv -o out 2>watch.err
	eventually has_lines out 10
	cycle
	before=$(on_last "$event")
	eventually exceeds "$event" $((before + 100000))
	eventually has_lines out $(($(wc -l <out) + 10))
	at_least "$(count out "cpu == $LAST && flags ~ /gap/")" 1
	is "$(count out 'cpu == 0 && flags ~ /gap/')" 0
	is "$(listed st state)" enabled
	perfgroup read st --format csv >sum
	every sum 'status == "ok" && flags !~ /partial/'
}

# is_restored PATTERN OPTIONS...
is_restored() {
	local event="$1" before

	shift
	keep st -I 20 "$@"
	eventually exceeds "$event" 300000
	cycle
	is "$(listed st state)" gone
	before=$(on_last "$event")
	perfgroup read st --format csv >sum
	every sum 'flags ~ /partial/' "event ~ /$event/"
	perfgroup watch st --interval-count 3 --format csv >sum
	every sum 'flags ~ /partial/' "event ~ /$event/"
	perfgroup export >conf
	perfgroup apply conf
	is "$(listed st state)" enabled
	at_least "$before" 300000
	at_least "$(on_last "$event")" "$before"
	eventually exceeds "$event" $((before + 100000))
	perfgroup watch st --interval-count 3 --format csv >sum
	every sum 'flags !~ /partial/'
}

# First, while the boxes are on a CPU that can go offline. The columns are how often the fast
# path was taken before and after the upset, how often it was left, and how often it was wrong.
test_the_fast_path_agrees_with_the_slow_one() {
	cat /sys/kernel/debug/perfgroup_test/fast >out
	cat out
	is "$(awk '$3 > 0 && $9 == 0 { printf "%s:%d%d ", $1, ($5 > 0), ($7 > 0) }' out)" \
		'steady:10 pause:11 task:11 rotation:11 migration:11 hotplug:01 '
}

test_created_members_resume() {
	resumes ops -a -e '{pgtest_cpu/ops/,cs}'
}

test_a_second_package_resumes() {
	resumes clockticks -a -e pgtest_power/clockticks/
}

test_a_real_group_resumes_and_apply_makes_it_real_again() {
	resumes ops -a --together -e '{pgtest_cpu/ops/,cs}'
	is "$(listed st recreated)" true
	before=$(on_last ops)
	perfgroup export >conf
	perfgroup apply conf
	is "$(listed st recreated)" false
	at_least "$(on_last ops)" "$before"
}

test_a_filtered_group_is_gone_until_apply() {
	is_restored ops -a -e '{pgtest_cpu/ops/,sched:sched_switch}' --filter 'prev_pid == 1'
}

test_topdown_is_gone_until_apply() {
	is_restored retiring -a -e topdown-retiring
}

# A step is 3 * 2^28 J in each of two packages, and six of them pass 2^64 units.
test_energy_passes_64_bits() {
	keep st -a -I 20 -e pgtest_power/energy/
	background perfgroup watch st --format csv -o out 2>err
	eventually has_lines out 3
	for _ in 1 2 3 4 5 6 7; do
		echo $((3 << 60)) >"$KNOBS/energy_step"
		eventually has_lines out $(($(wc -l <out) + 3))
	done
	joules=$((2 * 7 * (3 << 28)))
	every out 'status == "ok"'
	within "$(sum out value)" "$joules" "$joules + 1000"
	perfgroup read st --format csv >sum
	every sum "status == \"ok\" && value >= $joules && value < $joules + 1000"
}

test_a_throttled_trigger_does_not_pass_for_exact() {
	set_knob throttle 1
	stat_csv -C 0 -e '{pgtest_cpu/ops,period=500,name=trigger/,pgtest_cpu/ops/}:S' --timeout 200
	every out 'together == "false" && flags ~ /throttled/' 'event == "trigger"'
}

run_tests
