#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# perfgroup stat: counts, streams, endings and exit statuses. Needs four CPUs.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs four CPUs" [ "$CPUS" -ge 4 ]

test_known_faults_with_children() {
	stat_csv -e faults -- workload children 2 0
	base=$(sum out value)
	stat_csv -e '{page-faults,task-clock,cs}' -- workload faults 1000 children 2 500
	within "$(sum out value 'event == "page-faults"') - $base" 1985 2015
	every out 'status == "ok" && together == "true"'
	stat_csv --no-inherit -e faults -- workload faults 1000 children 2 500
	within "$(sum out value)" 1000 1200
}

test_modifiers_and_tracepoints() {
	stat_csv -e faults:u,faults:k,faults,sched:sched_process_fork -- workload children 3 100
	is "$(sum out value 'event ~ /^faults:/')" "$(sum out value 'event == "faults"')"
	at_least "$(sum out value 'event == "faults:u"')" 300
	is "$(sum out value 'event ~ /fork/')" 3
}

test_a_filter_adopts_by_itself() {
	stat_csv -e sched:sched_process_exit --filter 'comm == "worker"' -a -- workload threads 5 1 children 3 1
	is "$(sum out value)" 5
	refused 'does not suit' stat -e sched:sched_switch --filter 'nonsense == 1' -- true
}

test_counts_go_to_stderr_only_with_a_command() {
	perfgroup stat -e cs -x, -- echo hello >stdout 2>stderr
	is "$(cat stdout)" hello
	has stderr '^[0-9]*,,cs,[0-9]*,100.00,,$'
	perfgroup stat -a -e cs -j --timeout 20 >stdout
	has stdout '"event" : "cs"'
}

test_exit_statuses() {
	exits 3 perfgroup stat -e cs -I 10 -- sh -c 'exit 3'
	exits 139 perfgroup stat -e cs -- sh -c 'kill -SEGV $$'
	exits 124 perfgroup stat -e cs --timeout 100 -- sleep 60
	has err ' cs '
	exits 126 perfgroup stat -e cs -- /dev/null
	exits 127 perfgroup stat -e cs -- no-such-program
	lacks err elapsed
	exits 0 perfgroup stat -e cs -I 10 --interval-count 2 -- sleep 60
}

test_bad_input_runs_nothing_and_loses_nothing() {
	echo precious >out
	refused "did you mean 'cycles'" stat -o out -e cycels -- touch ran
	refused 'no CPU 200' stat -o out -C 200 -e cs -- touch ran
	lacks err "only once it is"
	refused 'no task' stat -o out -p 4000000 -e cs
	refused 'column' stat -o out -e cs --metric 'm=cs/' -- touch ran
	refused 'cannot write' stat -o no/such/file -e cs -- touch ran
	is "$(cat out)" precious
	[ ! -e ran ]
	exits 125 workload user 65534 65534 exec perfgroup stat -a -e cs --timeout 1
	has err CAP_PERFMON
}

test_the_default_set_drops_what_is_not_there() {
	stat_csv -- true
	is "$(count out 'event == "task-clock" || event == "page-faults"')" 2
	[ "$(count out 'event == "branches"')" = 1 ] || has err 'left out:.*branches'
	refused 'cannot count node-prefetches' stat -e node-prefetches -- true
	has err 'not supported'
}

test_rows_come_in_time_order() {
	stat_csv -a -A -I 200us --interval-count 1500 -e '{cpu-clock,cs}' -e '{faults}'
	# A group that has missed the last tick is owed one more, which holds those counts.
	is "$(rows out 'time < last || tick < before { bad++ } tick != before { ticks++ }
		ticks > 1500 && (ticks > 1501 || !(missed + lost)) { bad++ }
		{ last = time; before = tick } END { print bad + 0, ticks - (ticks == 1501) }')" '0 1500'
	is "$(rows out '!seen[cpu]++ { n++ } END { print n }')" "$CPUS"
	every out 'flags !~ /late/'
}

# timing_test.sh checks the baseline's time. Here the group is read from other CPUs.
test_the_first_interval_starts_at_a_baseline() {
	stat_csv -C 1 -I 100 --interval-count 3 -e cpu-clock
	near "$(sum out raw)" "$(sum out enabled)" 2
	background workload cpu 1 touch ready await go faults 3000 touch finished sleep 600000
	eventually [ -e ready ]
	keep selftest -t "$job" -I 100 -e faults
	touch go
	eventually [ -e finished ]
	workload cpu 0 exec perfgroup watch selftest --interval-count 3 --format csv -o out
	every out 'value < 20'
	perfgroup read selftest --format csv -o out
	at_least "$(sum out value)" 3000
}

test_cpu_lists_and_offline_cpus() {
	take_offline 2
	stat_csv -C 0,2-3 -A -e cpu-clock --timeout 50
	is "$(rows out '{ printf "%s ", cpu }')" '0 3 '
	has err 'CPU 2 is not online'
	stat_csv -a -A -e cpu-clock --timeout 50
	is "$(count out)" $((CPUS - 1))
	refused online stat -C 2 -e cs --timeout 50
}

cpu_has_rows() { [ "$(count out "cpu == $1 && $2")" -ge 1 ]; }

test_a_cpu_leaves_and_returns() {
	start_stat -a -A -I 20 -e cpu-clock
	eventually cpu_has_rows 1 1
	take_offline 1
	eventually cpu_has_rows 1 'status == "gone"'
	online 1 1
	eventually cpu_has_rows 1 'status == "ok" && flags ~ /gap/ && value > 0'
	stop_stat
	every out 'value >= 0 && value < 60000'
	has err gap
}

test_hotplug_within_one_interval_does_not_silence_a_cpu() {
	start_stat -C 1 -A -I 2s -e cpu-clock
	on_exit online 1 1
	for state in 0 1 0 1 0 1 0 1; do
		online 1 $state
	done
	eventually cpu_has_rows 1 'raw > 1e9 && status == "ok"'
	stop_stat
	# No row is of a tick that is still to come.
	every out 'tick * 2e9 < time + 2.1e9'
}

has_lost() { [ "$(perfgroup list --format json | sed 's/.*"lost":\([0-9]*\).*/\1/')" -gt 0 ]; }

test_a_stopped_reader_loses_samples_but_no_counts() {
	background workload touch ready await go faults 3000 await end
	eventually [ -e ready ]
	on_exit perfgroup delete selftest
	perfgroup create selftest -t "$job" -I 1 -e faults
	background perfgroup watch selftest --format csv -o out 2>err
	eventually has_lines out 5
	kill -STOP "$job"
	eventually has_lost
	touch go
	lines=$(wc -l <out)
	kill -CONT "$job"
	eventually has_lines out $((lines + 10))
	touch end
	wait "$job"
	at_least "$(sum out lost)" 1
	within "$(sum out value)" 3000 3060
	has err 'samples lost'
}

test_sigterm_writes_the_final_counts() {
	start_stat -a -e cpu-clock
	stop_stat
	every out 'value > 0'
	start_stat -e task-clock -- sleep 60
	kill -TERM "$stat"
	status=0
	wait "$stat" || status=$?
	is "$status" 143
	every out 'status == "ok"'
}

test_a_full_disk_and_a_closed_pipe() {
	refused 'No space left' stat -e cs -o /dev/full -- true
	refused 'No space left' stat -a -I 10 -e cs -x, -o /dev/full
	{ perfgroup stat -a -I 10 -e cs -x, 2>err; echo $? >status; } | head -n 1 >first
	is "$(cat status)" 0
	lacks err 'pipe\|cannot'
	has first ',cs,'
}

test_repeats() {
	stat_csv -r 3 -e faults -- workload faults 500
	is "$(count out 'run')" 3
	is "$(rows out 'statistic { printf "%s ", statistic }')" 'mean stddev min max '
	near "$(sum out 'value * 3' 'statistic == "mean"')" "$(sum out value run)" 0.1
	# shellcheck disable=SC2016 # for the inner shell
	exits 7 perfgroup stat -r 3 -e cs -- sh -c 'echo >>runs; [ "$(wc -l <runs)" != 2 ] || exit 7'
	is "$(wc -l <runs)" 2
}

test_overflow_samples() {
	stat_csv -e '{faults/period=100/,cs}:S' --samples 4 -- workload faults 2000
	is "$(rows out 'event ~ /faults/ { printf "%s ", value }')" '100 200 300 400 '
	every out 'ip ~ /^0x[0-9a-f]+$/ && ip != "0x0"'
	stat_csv -a -e '{cpu-clock/period=2000000/,cs}:S' --samples 30 -- workload spin 60000
	is "$(count out)" 60
	is "$(rows out 'time < last { bad++ } { last = time } END { print bad + 0 }')" 0
}

test_the_documented_example() {
	self_read >out
	# 20 pages, of which the first may be in use already. The first snprintf() also needs a few
	# runs of libc's pages, and stack.
	within "$(cut -d ' ' -f 1 out)" 19 30
}

# Stops "stat" to look, and leaves it stopped if each of 200 groups has a row for each CPU.
has_all_sources() {
	kill -STOP "$stat"
	[ "$(awk -F, '$15 == "ok" && !seen[$3 " " $4]++ { n++ } END { print n }' out)" != $((200 * CPUS)) ] || return 0
	kill -CONT "$stat"
	return 1
}

test_few_descriptors() {
	# shellcheck disable=SC3045 # busybox and dash have it
	ulimit -n 64
	start_stat -a -A -I 50 -e "$(printf 'cs,%.0s' $(seq 199))faults"
	# Before the final read, which gives every group a row whether it ticked or not.
	eventually has_lines out $((200 * CPUS))
	TRIES=20 eventually has_all_sources
	is "$(rows out 'event == "faults" && status == "ok" { print group, cpu }' | sort -u | wc -l)" "$CPUS"
	kill -KILL "$stat"
	stat_csv -a --together -e "{$(printf 'cs,%.0s' $(seq 39))cs}" --timeout 10
	is "$(count out)" 40
}

# The first process of this pid namespace reaps no orphan, so even a brief one stays to be seen.
test_nothing_outlives_a_refused_command() {
	set_limit max_groups 0
	unshare -pf --mount-proc sh -c '{ perfgroup stat -e cs -- true 2>err
		cat /proc/[0-9]*/comm >left; touch finished; } & exec workload await finished'
	has err max_groups
	has left workload
	lacks left perfgroup
}

test_the_module_can_be_removed_only_when_idle() {
	[ -e /lib/modules/perfgroup.ko ] || module=$(modinfo -n perfgroup)
	start_stat -a -e cs
	if rmmod perfgroup; then fail "it was removed while in use"; fi
	kill -KILL "$stat"
	eventually rmmod perfgroup
	on_exit "insmod ${module:-/lib/modules/perfgroup.ko}"
	refused 'not loaded' stat -e cs -- true
	exits 125 perfgroup doctor
}

run_tests
