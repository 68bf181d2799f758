#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What the command shows of a CPU that was lost for a while, and of a host that slept, on the x86
# models. The last CPU is a package of its own, and on Alder Lake the only Atom.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

use_model

LAST=$((CPUS - 1))

# on_last PATTERN: the count of those events of the group "st" on the last CPU.
on_last() { perfgroup read st -A --format csv >each 2>err && sum each raw "cpu == $LAST && event ~ /$1/"; }
exceeds() { [ "$(on_last "$1")" -gt "$2" ]; }

# resumes PATTERN OPTIONS...: for events that count while a CPU is idle.
resumes() {
	local event="$1" before

	shift
	keep st -I 20 "$@"
	background perfgroup watch st -A --format csv -o out 2>watch.err
	eventually has_lines out 10
	replug "$LAST"
	before=$(on_last "$event")
	eventually exceeds "$event" $((before + 100000))
	eventually has_lines out $(($(wc -l <out) + 10))
	at_least "$(count out "cpu == $LAST && flags ~ /gap/")" 1
	none out 'cpu == 0 && flags ~ /gap/'
	is "$(listed st state)" enabled
	perfgroup read st --format csv >sum
	every sum 'status == "ok" && flags !~ /partial/'
}

# is_restored PATTERN OPTIONS...: likewise.
is_restored() {
	local event="$1" before

	shift
	keep st -I 20 "$@"
	eventually exceeds "$event" 300000
	replug "$LAST"
	is "$(listed st state)" gone
	before=$(on_last "$event")
	perfgroup read st --format csv >sum
	every sum 'flags ~ /partial/' "event ~ /$event/"
	perfgroup watch st --interval-count 3 --format csv >sum
	every sum 'flags ~ /partial/' "event ~ /$event/"
	perfgroup restore
	is "$(listed st state)" enabled
	at_least "$before" 300000
	at_least "$(on_last "$event")" "$before"
	eventually exceeds "$event" $((before + 100000))
	perfgroup watch st --interval-count 3 --format csv >sum
	every sum 'flags !~ /partial/'
}

test_created_members_resume() {
	resumes "$CLOCK" -a -e "{$CLOCK,cs}"
}

test_a_second_package_resumes() {
	resumes energy -a -e power/energy-pkg/
}

test_a_package_that_was_offline_at_the_start_is_missed() {
	take_offline $((CPUS - 1))
	keep st -a -e power/energy-pkg/
	perfgroup read st --format csv -o out
	none out 'flags ~ /partial/'
	online $((CPUS - 1)) 1
	eventually sh -c 'perfgroup read st --format csv 2>/dev/null | grep -q partial'
}

test_a_real_group_resumes_and_apply_makes_it_real_again() {
	resumes "$CLOCK" -a --together -e "{$CLOCK,cs}"
	lists st recreated true
	before=$(on_last "$CLOCK")
	reapply
	lists st recreated false
	at_least "$(on_last "$CLOCK")" "$before"
}

test_udev_is_asked_to_restore_a_kept_group_after_sleep() {
	keep st -a -e "{$CLOCK,sched:sched_switch}" --filter 'prev_pid == 1'
	# shellcheck disable=SC2016 # for the inner shell
	background uevent sh -c '[ "$SUBSYSTEM $PERFGROUP_RESTORE" != "module 1" ] || perfgroup restore'
	sleep 0.2
	echo deep >/sys/power/mem_sleep
	echo mem >/sys/power/state
	before=$(on_last "$CLOCK")
	eventually exceeds "$CLOCK" $((before + 100000))
	is "$(listed st state)" enabled
}

test_stat_restores_its_own_groups() {
	start_stat -a -A -I 20 -e "{$CLOCK,sched:sched_switch}" --filter 'prev_pid == 1'
	replug "$LAST"
	eventually has_lines out $(($(wc -l <out) + 200))
	stop_stat
	last=$(rows out 'END { print tick }')
	every out 'status == "ok" && raw > 0' "cpu == $LAST && event == \"$CLOCK\" && tick > $last - 3"
}

test_a_filtered_group_is_gone_until_it_is_restored() {
	is_restored "$CLOCK" -a -e "{$CLOCK,sched:sched_switch}" --filter 'prev_pid == 1'
}

# Only the cores with a slots counter have topdown events that need their leader.
test_topdown_resumes_where_it_is_an_ordinary_event() {
	case $PMU_MODEL in
	spr) is_restored "$CLOCK" -a -e "{topdown-retiring,$CLOCK}" ;;
	adl) resumes retiring -a -e topdown-retiring ;;
	skx) resumes retired -a -e topdown-slots-retired ;;
	zen4) resumes ex_ret_ops -a -e ex_ret_ops ;;
	esac
}

# A reset counter would add 2^47. The totals lack only the moments round the sleep.
test_a_command_that_puts_the_host_to_sleep() {
	echo deep >/sys/power/mem_sleep
	for target in '-C 0' ''; do
		# shellcheck disable=SC2086 # two words, or none
		stat_csv $target -e instructions:u -- taskset 1 \
			sh -c 'model spin 1e8 && echo mem >/sys/power/state && model spin 1e8'
		every out 'flags ~ /gap/ && value >= 2e8 && value < 2.1e8'
	done
}

test_a_throttled_trigger_does_not_pass_for_exact() {
	on_exit "sysctl -qw kernel.perf_event_max_sample_rate=$(sysctl -n kernel.perf_event_max_sample_rate)"
	sysctl -qw kernel.perf_event_max_sample_rate=250
	stat_csv -C 0 -e "{$CORE/config=0xfefe,period=500000,name=trigger/,$CORE/instructions/}:S" \
		-- model cpu 0 spin 5e7
	every out 'together == "false" && flags ~ /throttled/' 'event == "trigger" && tick > 2'
}

test_doctor_verifies_every_pmu() {
	perfgroup doctor --verify >out || fail "$(grep disagree out)"
	for pmu in /sys/bus/event_source/devices/cpu*; do
		for check in totals reads ticks attribution overflow; do
			has out "^agrees  *${pmu##*/}  *$check "
		done
	done
	has out '^agrees  *power  *totals'
	has out '^agrees  *power  *ticks'
}

run_tests
