#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Cgroups that come and go.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs cgroup v2" [ -e "$CGROUPS/cgroup.controllers" ]

test_parents_include_their_children() {
	make_cgroups a/b idle
	stat_csv -G st,/st/a/b/,st/idle,/ -e faults -- workload cgroup st/a faults 1000 cgroup st/a/b faults 500
	within "$(sum out value 'cgroup == "st/a/b"')" 500 530
	within "$(sum out value 'cgroup == "st"')" 1500 1540
	at_least "$(sum out value 'cgroup == "/"')" 1540
	every out 'value == 0 && status == "ok"' 'cgroup == "st/idle"'
	is "$(count out)" 4
	refused "no cgroup 'st/absent'" stat -G st/absent -e cs --timeout 1
}

test_the_regex_matches_whole_paths() {
	make_cgroups a ab b/a
	stat_csv --for-each-cgroup 'st/a|st/b/.*' -e cs --timeout 10
	is "$(rows out '{ print cgroup }' | sort | xargs)" 'st/a st/b/a'
}

test_idle_cgroups_print_only_if_named() {
	make_cgroups named idle busy
	stat_csv -G st/named --for-each-cgroup 'st/.*' -I 20 -e cs -- workload cgroup st/busy spin 200
	none out 'cgroup == "st/idle"'
	at_least "$(count out 'cgroup == "st/busy"')" 2
	at_least "$(count out 'cgroup == "st/named" && value == 0')" "$(count out 'cgroup == "st/busy"')"
}

test_later_and_short_lived_cgroups() {
	make_cgroups
	for way in '' '-I 50'; do
		# shellcheck disable=SC2086 # several words
		start_stat --for-each-cgroup 'st/.*' -e faults $way
		for name in $(seq 10); do
			mkdir "$CGROUPS/st/$name" "$CGROUPS/st/empty$name"
			workload cgroup "st/$name" faults 200
			rmdir "$CGROUPS/st/$name" "$CGROUPS/st/empty$name"
		done
		stop_stat
		is "$(count out 'status == "gone"')" 20
		is "$(rows out '{ sum[cgroup] += value }
			END { for (name in sum) n += sum[name] >= 200 && sum[name] < 230; print n }')" 10
	done
}

has_gone() { [ "$(count out 'status == "gone"')" = 1 ]; }

test_removed_and_made_again() {
	make_cgroups a
	start_stat -G st/a -I 20 -e faults
	workload cgroup st/a faults 1000
	rmdir "$CGROUPS/st/a"
	eventually has_gone
	mkdir "$CGROUPS/st/a"
	workload cgroup st/a faults 300
	stop_stat
	within "$(rows out 'after { n += value } status == "gone" { after = 1 } END { print n }')" 300 330
	within "$(sum out value)" 1300 1360
}

test_rows_for_each_cpu() {
	make_cgroups a
	stat_csv -A -G st/a -e faults -- workload cpu 1 cgroup st/a faults 400
	within "$(sum out value 'cpu == 1')" 400 430
	none out 'cpu != 1 && value > 0'
}

test_a_thousand_under_few_descriptors() {
	# shellcheck disable=SC2046 # a word each
	make_cgroups $(seq 1000)
	# shellcheck disable=SC3045 # busybox and dash have it
	ulimit -n 64
	stat_csv --for-each-cgroup 'st/.*' -e faults,cs -- workload cgroup st/777 faults 300
	is "$(count out)" 2000
	within "$(sum out value 'event == "faults"')" 300 330
}

test_what_does_not_fit_goes_to_other() {
	make_cgroups
	set_limit max_cgroups 0
	start_stat --for-each-cgroup 'st/.*' -e faults
	mkdir "$CGROUPS/st/surplus"
	workload cgroup st/surplus faults 400
	stop_stat
	every out 'cgroup == "other" && value >= 400 && value < 430'
}

test_v1_alone_is_refused() {
	exits 125 unshare -m sh -c "mount --make-rprivate / && umount -l $CGROUPS && perfgroup stat -G a -e cs"
	has err 'v1 is not supported'
}

run_tests
