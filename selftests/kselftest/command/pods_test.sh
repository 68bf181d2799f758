#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Cgroups by their owners' names, and rows that add up to the whole once.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs cgroup v2" [ -e "$CGROUPS/cgroup.controllers" ]

UNIT=syscalls:sys_enter_chdir
UID_=0a1b2c3d-1111-2222-3333-444455556666
ID=$(printf '5e%.0s' $(seq 32))
POD=st/burstable/pod$UID_
VM=st/qemu-1-web.libvirt-qemu

# work CGROUP N: exactly so many of UNIT.
work() {
	# shellcheck disable=SC2016 # for the inner shell
	workload cgroup "$1" exec sh -c 'for i in $(seq "$0"); do cd /; done' "$2"
}

work_in_a_tree() {
	work st/a 1
	work st/a/b 20
	work st/a/b/c 300
	work st/a/d 4000
}

# Each cgroup's sum in ./out, unless that is 0.
sums() { rows out '{ sums[cgroup] += value } END { for (c in sums) if (sums[c]) print c "=" sums[c] }' | sort | xargs; }

TREE='st/a/b/c=300 st/a/b=20 st/a/d=4000 st/a=1'

test_own_rows_in_every_view() {
	make_cgroups a/b/c a/d
	keep st --for-each-cgroup 'st|st/.*' -e $UNIT -I 10 --history 60s
	background perfgroup watch st --own -I 50 --format csv -o watched
	watcher=$job
	eventually has_subscribers st 1
	sleep 0.2
	for way in '' '-I 10' '-A -I 100' --per-socket; do
		# shellcheck disable=SC2086 # several words
		start_stat --for-each-cgroup 'st|st/.*' --own -e $UNIT $way
		work_in_a_tree
		stop_stat
		is "$(sums)" "$TREE"
		# Without icount a busy host makes the guest miss ticks, which loses no counts.
		is "$(grep -v 'ticks were missed and 0 samples lost' err)" ''
	done
	kill -TERM "$watcher"
	wait "$watcher"
	perfgroup disable st
	perfgroup dump st -o raw
	perfgroup read st --format raw -o totals
	for view in 'read st' 'report totals' 'report raw' 'report raw -A -I 1s'; do
		# shellcheck disable=SC2086 # several words
		perfgroup $view --own --format csv -o out
		is "$(sums)" 'st/a/b/c=1200 st/a/b=80 st/a/d=16000 st/a=4'
	done
	mv watched out
	is "$(sums)" 'st/a/b/c=1200 st/a/b=80 st/a/d=16000 st/a=4'
	perfgroup report raw --own -G st/a/b --format csv -o out
	is "$(sums)" st/a/b=80
}

test_own_leaves_out_children_that_have_no_row() {
	make_cgroups a/b/c a/d
	keep st -G st/a,st/a/b/c -e $UNIT
	start_stat -G st/a,st/a/b --own -e $UNIT
	work_in_a_tree
	stop_stat
	is "$(sums)" 'st/a/b=20 st/a=1'
	perfgroup read st --own --format csv -o out 2>err
	is "$(sums)" 'st/a/b/c=300 st/a=4021'
	has err "'st/a' is counted as a whole"
	refused 'rows by cgroup' stat -a --own -e cs --timeout 1
}

test_a_removed_cgroup_is_no_part_of_its_parents_own() {
	make_cgroups a/b/c a/d
	keep st --for-each-cgroup 'st/.*' -e $UNIT -I 20
	keep recorder --for-each-cgroup 'st/.*' -e $UNIT -I 20 --history 10s
	start_stat --for-each-cgroup 'st/.*' --own -e $UNIT
	work_in_a_tree
	rmdir "$CGROUPS/st/a/b/c" "$CGROUPS/st/a/b"
	stop_stat
	is "$(sums)" "$TREE"
	for name in st recorder; do
		perfgroup read $name --own --format csv -o out
		is "$(sums)" 'exited=320 st/a/d=4000 st/a=1'
		perfgroup read $name --format csv -o out
		is "$(sums)" 'st/a/d=4000 st/a=4321'
	done
	perfgroup watch st --own --format prometheus -o said --interval-count 3
	is "$(grep ^perfgroup_events_total said | sed 's/.*cgroup=//' | tr -d '"' | sort | xargs)" \
		'exited,exited=true} 320 st/a/d} 4000 st/a} 1'
}

test_top_tables_and_blame_say_names() {
	make_cgroups "${POD#st/}/$ID" "${VM#st/}/vcpu0"
	keep st --for-each-cgroup 'st/.*' -e cpu-clock,wait-clock -I 10 --history 60s
	background workload cpu 0 cgroup "$POD/$ID" spin 100000
	background workload cpu 0 cgroup "$VM/vcpu0" spin 100000
	sleep 0.3
	perfgroup top st --own -I 200 --interval-count 2 >said
	has said '^pod:0a1b2c3d/5e5e5e5e5e5e  *[1-9]'
	has said '^vm:web/vcpu0  *[1-9]'
	lacks said '^vm:web  *[1-9]'
	perfgroup read st >said
	has said "^$POD/$ID .*  pod:$UID_/5e5e5e5e5e5e\$"
	perfgroup dump st -o raw
	for victim in pod:0a1b2c3d "pod:$UID_" "container:$ID" pod:0a1b2c3d/5e5e5e5e5e5e; do
		perfgroup report raw --blame "$victim" --top 1 >said
		has said "^$VM/vcpu0 .*# vm:web/vcpu0\$"
	done
	refused "no cgroup 'vm:db'" report raw --blame vm:db
	mkdir "$CGROUPS/st/qemu-2-web.libvirt-qemu"
	work st/qemu-2-web.libvirt-qemu 1
	perfgroup disable st
	perfgroup dump st -o raw
	refused "'vm:web' is both" report raw --blame vm:web
}

run_tests
