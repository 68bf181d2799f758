#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# wait-clock against the scheduler's own figure for each task.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/kselftest/command/truth.sh
. "$HERE/truth.sh"

skip_unless "needs two CPUs" [ "$CPUS" -ge 2 ]

# delay_of PID...: in ns.
delay_of() { for pid; do cat /proc/"$pid"/task/*/schedstat; done | awk '{ n += $2 } END { printf "%.0f\n", n }'; }

is_asleep() { [ -e "done.$1" ] && grep -q 'State:.S' "/proc/$1/status"; }

# start_task CGROUP STEPS...: it stays, asleep, once it has done them.
start_task() {
	local cgroup="$1"

	shift
	# shellcheck disable=SC2016 # for the inner shell
	background sh -c 'echo $$ >"$0"; exec workload await go "$@" touch done.$$ sleep 600000' \
		"$CGROUPS/$cgroup/cgroup.procs" "$@"
	tasks="${tasks:-} $job"
}

read_waits() { perfgroup read "$1" --format csv -o out; }

# Schedstat ends a wait where a wake-up asks for the switch, and wait-clock at the switch, taking the
# difference off the next wait. An emulated CPU can stand still in between for milliseconds, so
# each task ends by taking turns with a hog.
start_compared() { start_task "$@" fair cpu 0 spin 100; }

# With this feature schedstat is no truth: it takes the sleep of a task that is moved for a wait.
dequeue_at_once() {
	local features=/sys/kernel/debug/sched/features

	grep -qsw DELAY_DEQUEUE $features || return 0
	on_exit "echo DELAY_DEQUEUE >$features"
	echo NO_DELAY_DEQUEUE >$features
}

test_it_agrees_with_schedstat_over_wakeups_preemption_and_migration() {
	dequeue_at_once
	make_cgroups a
	keep st.threads -a --per-thread -e wait-clock
	keep st.cgroup -G st -e cpu-clock,wait-clock -I 10 --history 1s
	background workload cpu 0 await go spin 600000
	start_compared st/a spin 600
	start_compared st/a cpu 0 spin 200 cpu 1 spin 200 cpu 0 spin 200
	start_compared st/a cpu 0 periodic 100 2000 600
	start_compared st spin 600
	start_compared st cpu 1 fifo periodic 500 20000 600
	for pid in $tasks; do
		eventually grep -q workload "/proc/$pid/comm"
		kill -STOP "$pid"
		eventually grep -q 'State:.T' "/proc/$pid/status"
	done
	read_waits st.cgroup
	# shellcheck disable=SC2086 # a word each
	before=$(delay_of $tasks) counted=$(sum out raw 'event == "wait-clock"')
	for pid in $tasks; do kill -CONT "$pid"; done
	touch go
	for pid in $tasks; do eventually is_asleep "$pid"; done
	read_waits st.threads
	for pid in $tasks; do
		near "$(sum out raw "tid == $pid")" "$(delay_of "$pid")" 1
	done
	read_waits st.cgroup
	# shellcheck disable=SC2086 # a word each
	near "$(sum out raw 'event == "wait-clock"') - $counted" "$(delay_of $tasks) - $before" 1
}

test_a_command_has_the_waits_of_all_its_tasks() {
	# shellcheck disable=SC2016 # for the inner shell
	stat_csv -e wait-clock -- taskset 1 sh -c 'for n in 1 2 3 4; do
		sh -c "workload spin 1000 exec cat /proc/self/schedstat >>delays" & done; wait'
	truth=$(awk '{ n += $2 } END { printf "%.0f", n }' delays)
	at_least "$truth" 2e9
	every out "status == \"ok\" && unit == \"msec\" && raw >= $truth * 0.99 && raw < $truth * 1.2"
}

test_a_cpu_has_the_waits_for_it() {
	stat_csv -a -A -e wait-clock -- taskset 2 sh -c 'workload spin 500 & workload spin 500; wait'
	every out 'value > 400' 'cpu == 1'
	every out 'value < 200' 'cpu == 0'
}

has_waited_since() { read_waits st && [ "$(count out "event == \"wait-clock\" && raw > $1")" = 1 ]; }

# The shell stays off the starved CPU. Later kernels than 6.1 give the victim a little time even so.
test_a_task_that_is_starved_shows() {
	set_sysctl kernel.sched_rt_runtime_us -1
	taskset -p 1 "$(sh -c 'echo $PPID')" >/dev/null
	make_cgroups a
	keep st -G st/a -e cpu-clock,wait-clock
	start_task st/a cpu 1 spin 60000
	touch go
	eventually grep -q 'Cpus_allowed_list:.1$' "/proc/$job/status"
	background workload cpu 1 fifo touch hogging spin 60000
	eventually [ -e hogging ]
	read_waits st
	ran=$(sum out raw 'event == "cpu-clock"') waited=$(sum out raw 'event == "wait-clock"')
	eventually has_waited_since "$waited + 3e8"
	[ "$(uname -r | cut -d. -f1,2)" != 6.1 ] ||
		is "$(sum out raw 'event == "cpu-clock"')" "$ran"
}

test_what_cannot_have_it_says_so() {
	refused 'cannot have wait-clock' stat -e '{faults/period=100/}:S,wait-clock' -- true
	stat_csv -a --together -e '{cs,wait-clock},wait-clock' -- sh -c 'workload cpu 0 spin 100 & workload cpu 0 spin 100; wait'
	every out 'value > 20' 'event == "wait-clock"'
	is "$(count out)" 3
}

run_tests
