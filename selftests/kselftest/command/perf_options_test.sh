#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The options that come from perf stat, and --as-perf.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/kselftest/command/truth.sh
. "$HERE/truth.sh"

# A script that does 1, 10, 100 and 1000 units, with the given requests between them.
# Its shell does one as it starts.
make_controlled() {
	mkfifo ctl ack
	cat >run <<-'END'
		units=1
		for request; do
			workload units $units
			echo "$request" >ctl
			[ "$(head -c 5 ack | tr -d '\0')" = ack ] || exit 1
			units=${units}0
		done
		workload units $units
	END
}

test_control_starts_pauses_and_resumes() {
	make_controlled
	for how in "" -a --together "-I 20" --per-thread; do
		# shellcheck disable=SC2086 # none, one or two words
		stat_csv $how -D -1 --control fifo:ctl,ack -e "$UNIT" sh run enable disable enable
		is "$how $(sum out value)" "$how 1010"
	done
}

test_control_by_descriptors() {
	make_controlled
	stat_csv --control fd:5,6 -e "$UNIT" sh run ping disable nonsense 5<>ctl 6<>ack
	is "$(sum out value)" 12
	within "$(sum out span)" 1 "$(sum out time)"
	has err "'nonsense' is ignored"
	refused 'before --control said enable' stat -D -1 --control fifo:ctl,ack true
}

test_hooks_are_not_counted() {
	stat_csv -a -r 2 --pre 'workload units 100' --post 'workload units 10' -e "$UNIT" \
		workload units 7
	every out 'value == 7' 'statistic == "mean"'
}

test_modes() {
	stat_csv --all-user -e faults workload faults 1000
	at_least "$(sum out value)" 1000
	stat_csv --all-kernel -e faults workload faults 1000
	# The kernel touches a few pages for the program: the end of its data, and its stack.
	every out 'status == "ok" && value < 20'
}

test_times() {
	stat_csv -e duration_time,user_time,system_time,task-clock workload spin 200 sleep 300
	clock=$(sum out raw 'event == "task-clock"')
	at_least "$(sum out value 'event == "duration_time"')" 5e8
	within "$(sum out value 'event ~ /^(user|system)_time/')" 1e7 "$clock * 2"
	stat_csv -n workload sleep 50
	every out 'event == "duration_time" && value >= 5e7'
}

test_each_run_gets_the_input() {
	seq 100 >in
	is "$(perfgroup stat -r 3 -e cs -o out wc -l <in | xargs)" "100 100 100"
}

test_an_idle_process_gets_a_note() {
	start_load pause
	exits 0 perfgroup stat --per-thread -p "$load" -e cs --timeout 50
	has err 'no thread'
}

test_package_events_round_a_command() {
	stat_csv -e ticks workload sleep 50
	every out 'event == "ticks" && value > 0'
	stat_csv --no-merge -e ticks workload sleep 50
	is "$(rows out 'value > 0 { print event }' | xargs)" "ticks [pgtest_box_0] ticks [pgtest_box_1]"
}

as_perf() {
	[ -e perf ] || ln -s "$(command -v perfgroup)" perf
	./perf stat "$@" 2>out || fail "perf stat $*: $(cat out)"
}

test_perfs_mean_and_variance() {
	# With the shell's own unit, the runs have 100, 200 and 300.
	# shellcheck disable=SC2016 # for the inner shell
	as_perf -x, -r 3 -e "$UNIT" sh -c 'echo >>runs; workload units $(($(wc -l <runs) * 100 - 1))'
	is "$(cut -d, -f 1-4 out)" "200,,$UNIT,28.87%"
	as_perf -j -r 2 -e "$UNIT" workload units 5
	is "$(wc -l <out)" 1
	has out '"counter-value" : "5.000000", .*"variance" : 0.00, "event-runtime"'
}

test_perfs_metrics() {
	as_perf -x, -M page_faults_per_second true
	has out '^,,,,,[0-9.]*,/sec  page_faults_per_second$'
	as_perf -j -r 2 -M page_faults_per_second --metric-only true
	is "$(sed 's/[0-9][0-9.]*/N/' out)" '{"/sec  page_faults_per_second" : "N"}'
}

test_perfs_pairs_of_events_and_cgroups() {
	make_cgroups x y
	set -- workload units 1 cgroup st/x units 10 cgroup st/y units 100 cgroup .
	as_perf -x, -e "$UNIT" -e "$UNIT,$UNIT" -G st/y,st/x "$@"
	is "$(cut -d, -f 1,4 out | xargs)" "100,st/y 10,st/x 111,"
	as_perf -x, -e "$UNIT,$UNIT" -G st/x "$@"
	is "$(cut -d, -f 1,4 out | xargs)" "10,st/x 10,st/x"
	as_perf -x, -e "$UNIT" -G st/x -e "$UNIT" -G st/y "$@"
	is "$(cut -d, -f 1,4 out | xargs)" "10,st/x 100,st/y"
}

test_perfs_unsupported_event_and_time_out() {
	as_perf -x, -e "software/config=999/,$UNIT" workload units 3
	is "$(cut -d, -f 1 out | tr '\n' ' ')" "<not supported> 3 "
	as_perf -x, -e cs --timeout 50 workload sleep 60000
}

# The modes of perf's linters, which the host's tests run on replayed counts.
test_perfs_columns() {
	background workload spin 60000
	for mode in 7: 7:-a "8:-I 1000" "8:-A -a --no-merge" "8:--per-thread -p $job" \
		"9:-a --per-core" "9:-a --per-die" "9:-a --per-socket" "9:-a --per-node"; do
		# shellcheck disable=SC2086 # several words
		as_perf -x@ ${mode#*:} workload sleep 100
		is "$mode $(awk -F@ '{ print NF }' out | sort -u)" "$mode ${mode%%:*}"
	done
}

# shellcheck disable=SC2119 # its parameters are optional
use_test_pmus
run_tests
