#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # awk's fields
# Rows for processes, and for the threads or processes of some cgroups, against an exact truth.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/kselftest/command/truth.sh
. "$HERE/truth.sh"

# by_pid CSV [CONDITION]: each process's pid, last name and units, if it has done any.
by_pid() {
	rows "$1" "${2:-1}"' { units[$23] += value; name[$23] = comm }
		END { for (pid in units) if (units[pid]) print pid, name[pid], units[pid] }' | sort -n
}

same() { diff "$1" "$2" || fail "$1 and $2 differ"; }
is_forgotten() { perfgroup read st --format csv >kept && [ "$(count kept 'comm ~ /^family/')" = 0 ]; }
has_gone() { [ "$(count "$1" 'comm ~ /^family/ && status == "gone"')" -ge "$2" ]; }

test_processes_that_end_in_every_way() {
	keep st -a --per-process -e "$UNIT"
	background perfgroup stat --format csv -o threads -a --per-thread -e "$UNIT"
	threads=$job
	eventually has_lines threads 1
	start_stat -a --per-process -I 10 -e "$UNIT"
	perfgroup stat --format csv -o command --per-process -e "$UNIT" -- families 100 >truth
	eventually has_gone out 100
	stop_stat
	kill "$threads"
	wait "$threads"

	by_pid command >found
	same truth found
	is "$(count command)" 101
	by_pid out 'comm ~ /^(family|exe)/' >found
	same truth found
	is "$(count out 'comm ~ /^family/ && status == "gone"')" 100
	by_pid threads 'comm ~ /^(family|thread)/' | cut -d' ' -f1,3 >found
	cut -d' ' -f1,3 truth >wanted
	same wanted found
	eventually is_forgotten
	is "$(sum kept value 'comm == "exited"')" "$(awk '{ n += $3 } END { print n }' truth)"
}

test_a_row_for_each_pid_that_is_named() {
	background workload name one swarm 7 touch ready1 await go laps 10 threads 3 1 units 5
	one=$job
	background workload name two swarm 3 touch ready2 await go laps 10
	two=$job
	background workload name bystander await go units 99
	eventually [ -e ready1 ]
	eventually [ -e ready2 ]
	start_stat -p "$one,$two" --per-process -e "$UNIT"
	touch go
	wait "$stat"
	is "$(by_pid out | xargs)" "$one one 285 $two two 60"
	is "$(count out)" 2
}

test_a_process_counts_once_against_the_limit() {
	set_limit max_threads 1
	stat_csv --per-process -e "$UNIT" -- workload swarm 70 laps 2
	every out 'comm == "workload" && value == 560 && flags == "attributed"'
	stat_csv --per-process -e "$UNIT" -- families 3 >truth
	is "$(sum out value 'comm == "other"')" "$(awk '{ n += $3 } END { print n }' truth)"
}

test_only_the_time_in_the_cgroups_counts() {
	make_cgroups a/below ab b
	for way in --per-process --per-thread; do
		stat_csv -G st/a,st/b $way -e "$UNIT" -- workload units 1 swarm 7 laps 100 \
			cgroup st/a units 10 cgroup st/ab laps 100 cgroup st/a/below laps 1 \
			cgroup st units 3000 cgroup st/b units 200
		is "$(by_pid out | cut -d' ' -f3)" 238
		every out 'comm ~ /^(workload|swarm)/'
	done
	every out 'value == 1 + substr(comm, 6) && tid != $23' 'comm ~ /^swarm/'
	is "$(count out)" 8
}

test_a_task_that_is_moved_while_it_runs() {
	make_cgroups a
	background workload cpu $((CPUS - 1)) name mover spin 100000
	mover=$job
	keep st -G st/a --per-process -e cpu-clock
	echo "$mover" >"$CGROUPS/st/a/cgroup.procs"
	sleep 0.2
	echo "$mover" >"$CGROUPS/cgroup.procs"
	sleep 0.1
	perfgroup read st --format csv >before
	sleep 0.2
	perfgroup read st --format csv >after
	every before 'comm == "mover" && raw > 0'
	is "$(sum after raw)" "$(sum before raw)"
}

test_a_cgroup_that_is_made_again() {
	make_cgroups
	keep st -G st/service --per-process -I 10 -e "$UNIT"
	background perfgroup watch st --format csv -o out
	eventually has_lines out 1
	for _ in 1 2 3; do
		mkdir "$CGROUPS/st/service"
		workload cgroup st/service exec families 10 >>truth
		families 5 >/dev/null
		workload prune st/service
	done
	eventually has_gone out 30
	by_pid out >found
	same truth found
}

test_pids_are_those_of_the_namespace() {
	unshare -pf --mount-proc perfgroup stat --format csv -o out --per-process -e "$UNIT" -- \
		families 10 >truth
	by_pid out >found
	same truth found
}

run_tests
