#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# report --blame with known culprits, under icount. The victim is st/web, on CPU 0.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs two CPUs" [ "$CPUS" -ge 2 ]
taskset -p 2 $$ >/dev/null

start_recorder() {
	make_cgroups web/app batch a b c decoy
	keep st --for-each-cgroup '.*' -e cpu-clock,wait-clock -I 1 --history 20s
}

# on CGROUP STEPS...: on CPU 0, in the background.
on() {
	local cgroup="$1"

	shift
	background workload cgroup "st/$cgroup" cpu 0 "$@"
	started="${started:-} $job"
}

# Leaves the causes in ./out, the plain rows in ./rows, and the victim's wait in $waited.
blame() {
	# shellcheck disable=SC2086 # a word each
	wait $started
	sleep 0.1
	perfgroup dump st -o raw
	perfgroup report raw --format csv -o rows
	waited=$(sum rows value 'cgroup == "st/web" && event == "wait-clock"')
	perfgroup report raw --blame st/web --format csv -o out
	within "$(sum out value)" "$waited - 1" "$waited + 1"
}

# blamed CONDITION MS: within a tenth, or a tick.
blamed() { within "$(sum out value "$1")" "($2) * 0.9 - 1" "($2) * 1.1 + 1"; }
cpu_time() { sum rows value "cgroup == \"st/$1\" && event == \"cpu-clock\""; }
throttled_ms() { awk '$1 == "throttled_usec" { print $2 / 1000 }' "$CGROUPS/st/web/cpu.stat"; }

set_quota() {
	on_exit "echo -cpu >$CGROUPS/st/cgroup.subtree_control; echo -cpu >$CGROUPS/cgroup.subtree_control"
	echo +cpu >"$CGROUPS/cgroup.subtree_control"
	echo +cpu >"$CGROUPS/st/cgroup.subtree_control"
	echo "$1" >"$CGROUPS/st/web/cpu.max"
}

test_a_real_time_neighbour_and_not_a_busier_bystander() {
	start_recorder
	background workload cgroup st/decoy cpu 1 periodic 500 1000 150
	# It leaves the bystander's CPU before it becomes the victim, or it would truly wait there.
	background workload cpu 0 cgroup st/web periodic 20 1000 150
	started=$job
	on batch fifo sleep 50 spin 30
	blame
	is "$(rows out 'NR == 2 { print cgroup, event }')" 'st/batch wait-clock'
	blamed 'cgroup == "st/batch"' 30
	none out 'cgroup == "st/decoy" && value > 0.5'
}

test_many_fair_neighbours() {
	start_recorder
	on web spin 250
	on a sleep 20 spin 60
	on b sleep 20 spin 120
	on c sleep 20 spin 180
	blame
	for name in a b c; do blamed "cgroup == \"st/$name\"" "$(cpu_time $name)"; done
}

test_its_own_tasks() {
	start_recorder
	for _ in 1 2 3; do on web/app spin 120; done
	blame
	at_least "$waited" 200
	blamed 'cgroup == "st/web" && event == "wait-clock"' "$waited"
}

test_many_of_its_tasks_behind_one_neighbour() {
	start_recorder
	for _ in 1 2 3 4 5; do on web sleep 30 periodic 5 2000 100; done
	on batch fifo sleep 80 spin 30
	blame
	blamed 'cgroup == "st/batch"' '5 * 29'
}

# The neighbour only takes the time that the quota leaves.
test_an_ancestors_quota_beside_a_busy_neighbour() {
	start_recorder
	set_quota '10000 50000'
	on web/app spin 200
	background nice -n 19 workload cgroup st/a cpu 0 spin 200
	echo 1 >"$CGROUPS/st/a/cpu.weight"
	blame
	at_least "$(throttled_ms)" 100
	blamed 'event == "throttled"' "$(throttled_ms)"
}

test_two_causes_at_once() {
	start_recorder
	on web/app spin 100 touch halfway await limited spin 150
	on batch fifo sleep 30 spin 30
	eventually [ -e halfway ]
	set_quota '10000 50000'
	touch limited
	blame
	blamed 'cgroup == "st/batch"' 30
	blamed 'event == "throttled"' "$(throttled_ms)"
}

test_a_victim_that_is_moved_while_it_waits() {
	start_recorder
	on web spin 150
	victim=$job
	on batch fifo sleep 20 touch hogging spin 100
	workload await hogging sleep 30
	taskset -p 2 "$victim" >/dev/null
	blame
	is "$(rows out 'NR == 2 { print cgroup }')" st/batch
	perfgroup report raw -C 0 -G st/web -e wait-clock --format csv -o there
	at_least "$(sum there value)" 30
	blamed 'cgroup == "st/batch"' "$(sum there value)"
}

test_a_pid_in_a_recording_by_process() {
	# shellcheck disable=SC2016 # for the inner shell
	perfgroup stat -a --per-process -e wait-clock -I 1 --format raw -o raw -- sh -c \
		'workload cpu 0 periodic 20 1000 100 & echo $! >victim; workload name hog cpu 0 fifo sleep 30 spin 30; wait'
	perfgroup report raw --blame "$(cat victim)" --format csv -o out
	is "$(rows out 'NR == 2 { print comm }')" hog
	blamed 'comm == "hog"' 30
	none out 'comm == "swapper"'
}

test_a_trigger_names_the_first_culprit() {
	start_recorder
	background perfgroup watch st -G st/web --trigger 'wait-clock > 10' --before 100ms --after 20ms -o spike.raw >said
	watcher=$job
	eventually has_subscribers st 1
	on web periodic 20 1000 300
	on batch fifo sleep 150 spin 30
	wait "$watcher"
	has said '; kept waiting by st/batch for [23][0-9]\.[0-9]* of '
}

run_tests
