#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# perfgroup in a container that has its own namespaces and clock, and only CAP_PERFMON.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs time namespaces" [ -e /proc/self/ns/time ]

AHEAD=100000

# in_pod SECONDS COMMAND...: in the cgroup "st", which is the container's root.
in_pod() { workload cgroup st exec pod "$@"; }

test_intervals_on_a_clock_that_is_ahead_or_behind() {
	make_cgroups
	for seconds in $AHEAD -1; do
		in_pod "$seconds" perfgroup stat -a -e cpu-clock -I 100 --timeout 450 --format csv -o out
		every out 'time < 60e9 && tick < 600'
		at_least "$(rows out 'END { print time }')" 450e6
		at_least "$(count out)" 2
	done
}

test_the_time_out_is_neither_early_nor_late() {
	make_cgroups
	exits 0 in_pod $AHEAD perfgroup stat -e cs --timeout 60s -- sleep 0.2
	exits 124 in_pod $AHEAD perfgroup stat -e cs --timeout 100 -- sleep 60
}

test_an_unknown_clock_is_refused() {
	make_cgroups
	export NO_PROC=1
	exits 125 in_pod $AHEAD perfgroup stat -e cs --timeout 60s -- touch ran
	has err 'mount /proc'
	[ ! -e ran ]
}

test_threads_have_the_containers_ids() {
	make_cgroups
	in_pod $AHEAD perfgroup stat --per-thread -e faults --format csv -o out -- workload threads 1 500
	is "$(rows out '{ printf "%s ", tid }')" '2 3 '
	within "$(sum out value 'tid == 3')" 500 550
}

test_cgroups_start_at_the_containers_root() {
	make_cgroups web
	in_pod $AHEAD perfgroup stat -G web -e faults --format csv -o out -- workload cgroup web faults 2000
	every out 'cgroup == "web"'
	within "$(sum out value)" 2000 2100
}

test_kept_groups_have_one_time_everywhere() {
	make_cgroups
	keep outside -a -e cpu-clock -I 50
	on_exit perfgroup delete inside
	in_pod $AHEAD perfgroup create inside -a -e cpu-clock -I 50
	for name in inside outside; do
		for place in '' "in_pod $AHEAD"; do
			$place timeout 30 perfgroup watch $name --interval-count 2 --format csv -o out
			is "$(count out)" 2
			every out 'time > 0 && time < 600e9 && tick < 12000 && value > 0'
		done
	done
	before=$(date +%s)
	in_pod $AHEAD perfgroup read outside --format prometheus -o out
	within "$(awk '/^perfgroup_last_update/ { print $2 }' out)" "$before" $(($(date +%s) + 1))
}

test_rights_are_those_on_the_host() {
	make_cgroups
	keep outside -a -e cs
	exits 125 unshare -Urn perfgroup stat -a -e cs -I 10 --interval-count 1
	has err CAP_PERFMON
	exits 125 unshare -Urn perfgroup watch outside --interval-count 1
	has err "no kept group\|CAP_PERFMON"
}

# Without CAP_NET_ADMIN the socket is as small as rmem_max, and holds few of the last samples.
test_last_samples_that_found_no_room_are_waited_for() {
	on_exit "sysctl -qw net.core.rmem_max=$(sysctl -n net.core.rmem_max)"
	sysctl -qw net.core.rmem_max=8192
	background pod 0 perfgroup stat --per-thread -e faults --format csv -o out -- \
		workload touch ready await go threads 600 1 touch finished 2>err
	eventually [ -e ready ]
	helper=$(cat /proc/[0-9]*/stat 2>/dev/null | awk -v job="$job" '$4 == job { print $1 }')
	kill -STOP "$helper"
	touch go
	eventually [ -e finished ]
	kill -CONT "$helper"
	wait "$job"
	is "$(count out 'comm == "worker" && value >= 1')" 600
}

run_tests
