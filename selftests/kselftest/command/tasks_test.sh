#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Processes and threads that come and go.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

start_target() {
	background workload touch ready await go "$@"
	target=$job
	eventually [ -e ready ]
}

test_a_process_with_later_threads_and_children() {
	start_target faults 300 threads 4 250 children 2 500
	start_stat -p "$target,$target" -e faults
	touch go
	wait "$stat"
	within "$(sum out value)" 2300 2450
	every out 'status == "gone"'
}

test_threads_that_start_and_end_during_the_attach_count_once() {
	for way in '' --together '-I 500us'; do
		rm -f go ready
		background workload touch ready crowd 100 go 100
		eventually [ -e ready ]
		# shellcheck disable=SC2086 # several words
		start_stat -p "$job" -e '{faults,cs,minor-faults}' $way
		touch go
		wait "$stat"
		within "$(sum out value 'event == "faults"')" 10000 10450
		near "$(sum out value 'event == "minor-faults"')" "$(sum out value 'event == "faults"')" 0.5
	done
}

test_one_thread_and_no_inherit() {
	for way in -t '--no-inherit -p'; do
		rm -f go ready
		start_target faults 300 threads 2 1000
		# shellcheck disable=SC2086 # several words
		start_stat $way "$target" -I 50 -e faults
		touch go
		wait "$stat"
		within "$(sum out value)" 300 350
		is "$(count out 'status == "gone"')" 1
	done
}

test_each_later_thread_gets_its_row() {
	start_target threads 40 500
	start_stat -p "$target" --per-thread -e faults
	touch go
	wait "$stat"
	is "$(count out 'comm == "worker"')" 40
	every out 'value >= 500 && value <= 520 && status == "gone"' 'comm == "worker"'
}

test_a_reused_tid_is_a_new_thread() {
	on_exit "echo $(cat /proc/sys/kernel/pid_max) >/proc/sys/kernel/pid_max"
	echo 400 >/proc/sys/kernel/pid_max
	stat_csv --per-thread -e faults -- workload threads 500 10
	is "$(count out 'comm == "worker"')" 500
	at_least "$(rows out 'seen[tid]++ { n++ } END { print n + 0 }')" 1
}

resident() { awk '/VmRSS/ { print $2 }' "/proc/$1/status"; }

# With room for only 600, no thread may land in "other": each has to be freed as it ends.
test_short_threads_leave_no_memory_behind() {
	set_limit max_threads 600
	start_target threads 1000 1 touch first await more threads 4000 1 touch second await end
	start_stat -p "$target" --per-thread -e faults
	touch go
	eventually [ -e first ]
	before=$(resident "$stat")
	touch more
	until [ -e second ]; do sleep 0.5; done
	within "$(resident "$stat") - $before" -1000 250
	touch end
	wait "$stat"
	is "$(count out 'comm == "worker"')" 5000
	none out 'flags ~ /other/'
}

test_what_does_not_fit_goes_to_other() {
	set_limit max_threads 4
	on_exit perfgroup delete selftest
	perfgroup create selftest -a --per-thread -e faults
	workload crowd 10 /dev/null 200
	perfgroup read selftest --format csv >out
	at_least "$(sum out raw 'comm == "other" && flags ~ /other/')" 1500
}

test_below_a_millisecond() {
	stat_csv -I 200us -e faults -- workload faults 1000 children 2 1000
	within "$(sum out value)" 3000 3250
	every out 'flags ~ /attributed/'
	at_least "$(count out)" 10
	has err attribution
}

test_intervals_per_thread_end_with_a_last_row() {
	stat_csv --per-thread -I 5 -e faults -- workload threads 5 1500 sleep 100
	within "$(sum out value 'comm == "worker"')" 7480 7550
	is "$(count out 'comm == "worker" && status == "gone"')" 5
	rows out 'over[tid] { exit 1 } status == "gone" { over[tid] = 1 }'
}

test_a_kept_process_pauses_and_resumes_with_its_children() {
	start_target children 1 500 touch a await b children 1 3000 touch c await d children 1 500 touch e await f
	on_exit perfgroup delete selftest
	perfgroup create selftest -p "$target" -e faults
	touch go
	eventually [ -e a ]
	perfgroup disable selftest
	touch b
	eventually [ -e c ]
	perfgroup enable selftest
	touch d
	eventually [ -e e ]
	perfgroup read selftest --format csv >out
	within "$(sum out value)" 1000 1150
}

test_pids_are_the_callers() {
	workload pidns exec perfgroup stat --format csv -o out --per-thread -e faults -- workload threads 1 10
	is "$(rows out '{ printf "%s ", tid }')" '2 3 '
	# shellcheck disable=SC2016 # for the inner shell
	workload pidns exec sh -c 'workload sleep 1000 faults 700 & perfgroup stat --format csv -o out -p $! -e faults'
	within "$(sum out value)" 700 900
}

test_a_setuid_exec_is_reported_as_detached() {
	cp "$HERE/workload" setuid
	chown 65534 setuid
	chmod u+s setuid
	for way in '' '-I 500us' --per-thread; do
		# shellcheck disable=SC2086 # several words
		stat_csv $way -e faults -- sh -c './setuid faults 5000; true'
		has err detached
		within "$(sum out value)" 1 1000
		at_least "$(count out 'flags ~ /detached/')" 1
	done
	stat_csv --per-thread -I 20 -e faults -- ./setuid sleep 500
	has err detached
	stat_csv -e faults -- sh -c 'workload faults 1; true'
	lacks err detached
}

test_a_command_that_outlives_the_target_is_left_to_finish() {
	for way in '' '-I 20' --per-thread; do
		rm -f go ready out
		start_target faults 300
		# shellcheck disable=SC2086 # several words
		exits 7 perfgroup stat -p "$target" $way -e faults --format csv -o out -- \
			sh -c 'touch go; until grep -q gone out; do sleep 0.1; done; sleep 0.3; exit 7'
		within "$(sum out value)" 300 350
	done
}

test_names_stay_text() {
	name=$(printf '=a,"\033[1m\377')
	perfgroup stat --per-thread -e cs --format csv -o out -- workload name "$name"
	has out '"'"'"'=a,""\\x1b\[1m\\xff"'
	perfgroup stat --per-thread -e cs -o out -- workload name "$name"
	lacks out "$(printf '\033')"
}

run_tests
