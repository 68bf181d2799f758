#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# A reader that is held up loses samples. Two intervals later it has the true totals again.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/kselftest/command/truth.sh
. "$HERE/truth.sh"

skip_unless "needs a guest with ICOUNT=1" grep -qw icount /proc/cmdline
# shellcheck disable=SC2119 # only the usual ones
use_test_pmus

# stall FORMAT OPTIONS...: runs the paused load to its next pause under a reader, and to the one
# after that while the reader is stopped. Leaves in ./seen what the reader has written two
# intervals later, as csv if it is raw, and in $lost the module's count of lost samples.
stall() {
	format=$1
	shift
	# Only an unprivileged reader is bound by this.
	set_sysctl net.core.rmem_max 16384
	keep st -I 200 -e "$UNIT" --readers 65534 "$@"
	mkdir -m 777 to
	background workload user 65534 65534 exec perfgroup watch st --format "$format" -o to/out 2>err
	reader=$job
	eventually has_subscribers st 1
	sleep 0.3
	resume
	sleep 0.5
	kill -STOP "$reader"
	resume
	sleep 0.5
	kill -CONT "$reader"
	sleep 0.4
	cp to/out seen
	lost=$(listed st lost)
	at_least "$lost" 100
	kill -TERM "$reader"
	wait "$reader"
	if [ "$format" = raw ]; then
		perfgroup report seen --format csv -o replayed
		mv replayed seen
		perfgroup report to/out -o /dev/null 2>err
	fi
}

# Charges have no numbers, so a raw file's reader counts one loss for each source that catches up.
says_what_was_lost() {
	said=$(sed -n 's/.* \([0-9]*\) samples lost.*/\1/p' err)
	if [ "$format" = raw ]; then within "$said" 100 "$lost"; else is "$said" "$lost"; fi
}

has_one_series_for_each_label_set() { is "$(sed 's/ [^ ]*$//' seen | sort | uniq -d)" ''; }

# Each of 100 cgroups gets 7 units, 6 of them in the stall. By the time that the socket is full,
# "ended" gets 50 more than its 5 and is removed, and "again" is removed and made anew for 3.
stall_on_cgroups() {
	make_parent
	# shellcheck disable=SC2046 # steps
	start_load mkdirs st/ 100 mkdirs st/ended 1 mkdirs st/again 1 pause \
		cgroup st/ended0 units 5 cgroup st/again0 units 20 visit st/ 100 pause \
		$(printf 'visit st/ 100 sleep 250 %.0s' $(seq 6)) \
		cgroup st/ended0 units 50 cgroup . rmdirs st/ended 1 rmdirs st/again 1 sleep 250 \
		mkdirs st/again 1 cgroup st/again0 units 3 cgroup . pause
	stall "$1" --for-each-cgroup 'st|st/.*'
}

check_cgroup_rows() {
	tally seen
	is "$(tallied 1 'lap && units == 7 && !gone')" 100
	is "$(tallied units 'name == "st"')" 778
	is "$(tallied units 'name == "st/again0" && !gone')" 23
	is "$(count seen 'cgroup == "st/again0" && status == "gone"')" 1
	is "$(tallied 1 'name == "st/ended0" && gone && (units == 55 || partial)')" 1
	says_what_was_lost
}

test_cgroups_as_csv() {
	stall_on_cgroups csv
	check_cgroup_rows
}

test_cgroups_as_raw() {
	stall_on_cgroups raw
	check_cgroup_rows
}

test_cgroups_as_prometheus() {
	stall_on_cgroups prometheus
	is "$(series seen events_total 'cgroup="st\/[0-9]' | grep -cx 7)" 100
	is "$(series seen events_total 'cgroup="st"')" 778
	is "$(series seen events_total again0)" 3
	series seen events_total ended0 | grep -x '5\|55'
	has_one_series_for_each_label_set
	is "$(series seen lost_samples_total '')" "$lost"
}

# 100 threads do 7 laps, 6 of them in the stall, and end. Then 20 start, do 3 laps and fall idle.
stall_on_threads() {
	# shellcheck disable=SC2046 # steps
	start_load pause swarm 100 laps 1 pause $(printf 'laps 1 sleep 250 %.0s' $(seq 6)) \
		disband swarm 20 laps 3 pause
	stall "$1" -p "$load" --per-thread
}

# What ended threads did unseen may be in a row for them all, if their own rows say so.
check_thread_rows() {
	tally seen
	is "$(tallied 1 'lap && !gone') $(tallied 1 'lap && !gone && units == 3 * lap')" '20 20'
	is "$(tallied 1 'lap && gone && (units == 7 * lap || partial)')" 100
	is "$(tallied units)" $(($(swarm_units 100 7) + $(swarm_units 20 3)))
	lacks tally '^other,[1-9]'
	says_what_was_lost
}

test_threads_as_csv() {
	stall_on_threads csv
	check_thread_rows
}

test_threads_as_raw() {
	stall_on_threads raw
	check_thread_rows
}

test_threads_as_prometheus() {
	stall_on_threads prometheus
	series seen events_total 'comm="swarm' >values
	# The series of those that have ended stay for a while, and come first.
	is "$(wc -l <values)" 120
	is "$(tail -n 20 values | awk '{ sum += $1 } END { print sum }')" "$(swarm_units 20 3)"
	has_one_series_for_each_label_set
	is "$(series seen lost_samples_total '')" "$lost"
}

# The first groups' samples fill the socket while the reader is stopped among its subscriptions.
test_a_reader_that_is_held_up_while_it_subscribes_goes_on() {
	set_sysctl net.core.rmem_max 16384
	keep st -a -I 50 -e "$(printf '{faults},%.0s' $(seq 200)){cs}" --readers 65534
	background workload user 65534 65534 sleep 50 exec perfgroup watch st --timeout 200 -x, >out 2>err
	halts "$job" 200 200 >stops
	at_least "$(cat stops)" 3
	TRIES=60 eventually [ ! -e "/proc/$job/exe" ]
	wait "$job"
	has out ',faults,'
}

# The counts are too large for steps, so the CPU's queue fills while the flush cannot run.
test_a_slow_reader_learns_of_a_full_queue() {
	keep st -a -I 1ms --history 1ms -e pgtest_big/event=1,rate=16777216,name=big/
	background perfgroup watch st -I 10ms --format csv -o out 2>err
	eventually has_subscribers st 1
	sleep 0.1
	workload fifo spin 900
	sleep 0.3
	kill -TERM "$job"
	wait "$job"
	at_least "$(listed st lost)" 400
	near "$(sum out lost) * 10" "$(listed st lost)" 5
}

run_tests
