#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # for awk and inner shells
# Cache and memory on the kernel's own resctrl. In the model a task moves 4 bytes in each busy ns, 3
# of them locally. CPUs 0 and 1 share a socket and its cache, and CPU 2 has the other. The CPUs take
# turns on one clock, so tasks that run at once on two are each busy for both's time. An exec takes 2 ms.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

use_model
skip_unless "needs the skx model with three CPUs" test "$PMU_MODEL$CPUS" = skx3

ROOT=/sys/fs/resctrl
BYTES=mbm_total_bytes

# Unmounting removes every group, so each test checks that its runs have left none.
use_resctrl() {
	on_exit umount $ROOT
	mount -t resctrl resctrl $ROOT
	# The kernel frees the ids of an earlier test's groups once a second.
	sleep 1.1
}

ours() { find $ROOT -name 'perfgroup-*'; }
has_none_left() { is "$(ours)" ''; }
bytes() { sum out value "event == \"$BYTES\""; }
has_threads() { [ "$(find "/proc/$1/task" -maxdepth 1 | wc -l)" -gt "$2" ]; }

test_a_command_with_its_children_beside_the_counters() {
	use_resctrl
	stat_csv -e instructions,llc_occupancy,$BYTES,mbm_local_bytes --metric "each=$BYTES/instructions" -- \
		sh -c 'model spin 1e8 & model cpu 2 spin 5e7; wait'
	every out 'status == "ok" && flags !~ /partial|gap/'
	near "$(bytes)" "4 * $(sum out value 'event == "instructions"')" 2
	near "$(sum out value 'event ~ /local/')" "$(bytes) * 3 / 4" 1
	near "$(rows out 'event == "each" { print value }')" 4 2
	at_least "$(sum out value 'event ~ /occupancy/')" 65536
	has_none_left
}

test_two_processes_have_their_own_traffic() {
	use_resctrl
	for millions in 200 500; do
		background workload cpu 0 await go exec model spin ${millions}e6
		background perfgroup stat -p "$job" -e $BYTES,llc_occupancy --format csv -o $millions 2>err
	done
	eventually sh -c "[ \$(cat $ROOT/mon_groups/*/tasks | wc -l) = 2 ]"
	sleep 0.1
	touch go
	wait
	near "$(sum 200 value 'event ~ /mbm/')" 8e8 2
	near "$(sum 500 value 'event ~ /mbm/')" 2e9 2
	has err 'starts too low'
	has_none_left
}

test_threads_that_were_there_and_that_start_meanwhile() {
	use_resctrl
	background workload cpu 0 swarm 5 await go laps 300 threads 20 6000 touch over pause
	eventually has_threads "$job" 6
	start_stat -p "$job" -I 50 -e instructions,$BYTES
	is "$(wc -l <"$(ours)/tasks")" 6
	touch go
	eventually test -e over
	stop_stat
	near "$(bytes)" "4 * $(sum out value 'event == "instructions"')" 2
	none out 'flags ~ /partial/'
	has_none_left
}

test_a_thread_does_not_keep_its_children() {
	use_resctrl
	background sh -c 'workload await go; workload pause; :'
	load=$job
	start_stat -t "$load" -I 50 -e $BYTES
	touch go
	eventually grep -q partial out
	has err 'new thread or child'
	eventually sh -c "[ \"\$(cat $(ours)/tasks)\" = $load ]"
	stop_stat
	killall workload
}

test_intervals_sockets_and_raw_files() {
	use_resctrl
	for target in '' -a; do
		# shellcheck disable=SC2086 # may be no word
		perfgroup stat $target --per-socket -I 50 -e instructions,$BYTES --format raw -o raw -- \
			taskset 1 model spin 2e8 cpu 2 spin 1e8
		perfgroup report raw --format csv -o out
		near "$(bytes)" "4 * $(sum out value 'event == "instructions"')" 2
		[ -n "$target" ] || every out 'value > 1.9e8 && value < 2.1e8 && status == "ok"' \
			'event ~ /mbm/ && tick < 4 && flags !~ /interpolated/'
		perfgroup report raw --per-socket --summary -x, | grep "$BYTES.*summary" >sockets
		near "$(awk -F, '$2 == "S0" { print $4 }' sockets)" 8e8 10
		near "$(awk -F, '$2 == "S1" { print $4 }' sockets)" 4e8 10
	done
	perfgroup stat --per-socket -e instructions,$BYTES -x, -o out -- taskset 4 model spin 3e8
	near "$(awk -F, '$1 == "S1" && /instructions/ { print $3 }' out)" 3e8 2
	near "$(awk -F, '$1 == "S1" && /mbm/ { print $3 }' out)" 1.2e9 2
}

# A fifo stands in for the counter's file, and gives each number 30 ms after it is opened.
test_a_reading_that_is_held_up_midway_is_not_exact() {
	use_resctrl
	mkfifo slow
	on_exit umount -l $ROOT/mon_data/mon_L3_00/$BYTES
	mount -o bind slow $ROOT/mon_data/mon_L3_00/$BYTES
	background sh -c 'for n in $(seq 100); do { sleep 0.03; echo ${n}000; } >slow; sleep 0.01; done'
	stat_csv -a -I 100 --interval-count 4 -e $BYTES
	every out 'flags ~ /interpolated/' 'tick < 4'
}

test_only_the_counted_time_counts() {
	use_resctrl
	mkfifo ctl ack
	stat_csv -D -1 --control fifo:ctl,ack -e instructions,$BYTES -- sh -c '
		ask() { echo $1 >ctl; head -c 5 ack >/dev/null; }
		model spin 1e8; ask enable; model spin 1e8; ask disable; model spin 1e8
		ask enable; model spin 1e8'
	near "$(bytes)" 8.1e8 2
	stat_csv -r 3 -e $BYTES -- model spin 2e8
	every out 'value > 8e8 && value < 8.16e8' 'run != ""'
	has_none_left
}

test_a_reader_that_is_stopped_loses_nothing() {
	use_resctrl
	background workload await go exec model spin 5e8
	load=$job
	start_stat -p "$load" -I 20 -e $BYTES
	touch go
	sleep 0.1
	kill -STOP "$stat"
	sleep 0.2
	kill -CONT "$stat"
	wait
	near "$(bytes)" 2e9 2
	every out 'value < 8.4e7'
	every out 'status == "scaled"' 'flags ~ /interpolated/'
}

test_each_thread_keeps_its_allocation() {
	use_resctrl
	mkdir $ROOT/gold
	background workload cpu 0 await go exec model spin 4e8
	gold=$job
	echo "$gold" >$ROOT/gold/tasks
	background workload cpu 0 await go exec model spin 4e8
	plain=$job
	start_stat -p "$gold,$plain" -I 50 -e $BYTES
	load=$stat
	is "$(cat $ROOT/gold/mon_groups/perfgroup-*/tasks)" "$gold"
	is "$(cat $ROOT/mon_groups/perfgroup-*/tasks)" "$plain"
	is "$(cat $ROOT/gold/tasks)" "$gold"
	kill -KILL "$load"
	wait "$load" || true
	start_stat -p "$gold,$plain" -I 50 -e $BYTES
	is "$(ours | wc -l)" 2
	stop_stat
	has_none_left
	is "$(cat $ROOT/gold/tasks)" "$gold"
	background perfgroup stat -a -e $BYTES --format csv -o host
	host=$job
	start_stat -p "$gold,$plain" -I 200 -e instructions,$BYTES
	touch go
	wait "$gold" "$plain"
	kill "$host"
	wait
	near "$(bytes)" "4 * $(sum out value 'event == "instructions"')" 2
	at_least "$(sum host value 'event ~ /mbm/')" 3.2e9
}

test_no_task_is_taken_from_another_monitor() {
	use_resctrl
	mkdir $ROOT/mon_groups/other
	background workload pause
	theirs=$job
	echo "$theirs" >$ROOT/mon_groups/other/tasks
	refused "monitoring group 'other'" stat -p "$theirs" -e $BYTES
	background workload pause
	stat_csv -p "$theirs,$job" -e $BYTES,cs --timeout 50
	has err "1 threads stay in other monitoring groups, such as 'other'"
	is "$(rows out 'flags ~ /partial/ { print event }')" $BYTES
	is "$(cat $ROOT/mon_groups/other/tasks)" "$theirs"
	has_none_left
}

test_no_task_is_taken_from_a_monitor_of_its_cpus() {
	use_resctrl
	mkdir $ROOT/mon_groups/cores
	echo 2 >$ROOT/mon_groups/cores/cpus_list
	background taskset 6 workload pause
	sleep 0.1
	refused "monitoring group 'cores'" stat -p "$job" -e $BYTES
	taskset 3 perfgroup stat --format csv -o out -e $BYTES -- model spin 2e8
	near "$(bytes)" 8e8 2
	has_none_left
}

test_a_thread_that_is_taken_and_ends_between_two_ticks_is_noticed() {
	use_resctrl
	mkdir $ROOT/mon_groups/other
	stat_csv -I 10s -e $BYTES -- sh -c "echo \$\$ >$ROOT/mon_groups/other/tasks; exec model spin 5e8"
	every out 'flags ~ /partial/'
}

test_a_task_that_another_monitor_takes_is_noticed() {
	use_resctrl
	mkdir $ROOT/mon_groups/other
	background workload pause
	load=$job
	start_stat -p "$load" -I 50 -e $BYTES,cs
	eventually has_lines out 5
	none out 'flags ~ /partial/'
	echo "$load" >$ROOT/mon_groups/other/tasks
	eventually sh -c '[ "$(grep -c partial out)" -gt 2 ]'
	stop_stat
	has err "moved thread $load"
	none out 'event == "cs" && flags ~ /partial/'
	is "$(cat $ROOT/mon_groups/other/tasks)" "$load"
}

test_no_monitoring_id_is_left() {
	use_resctrl
	for n in $(seq 100); do mkdir $ROOT/mon_groups/"$n" 2>/dev/null || break; done
	refused 'monitoring ids' stat -e $BYTES -o out -- touch ran
	[ ! -e ran ]
	[ ! -e out ]
	stat_csv -a -e $BYTES -- model spin 1e8
	at_least "$(bytes)" 4e8
}

test_every_end_removes_the_group_and_the_next_run_what_a_kill_leaves() {
	use_resctrl
	exits 127 perfgroup stat -e $BYTES -- /absent
	refused 'cannot' stat -e $BYTES -o /absent/out -- true
	background workload pause
	load=$job
	for signal in TERM INT HUP QUIT USR1 KILL; do
		has_none_left
		start_stat -p "$load" -I 50 -e $BYTES
		kill -$signal "$stat"
		# A background job has SIGQUIT ignored, and SIGUSR1 is only for a command.
		case $signal in QUIT | USR1) kill "$stat" ;; esac
		wait "$stat" || true
	done
	left=$(ours)
	[ -d "$left" ]
	mkdir $ROOT/mon_groups/perfgroup-mine
	start_stat -p "$load" -I 50 -e $BYTES
	[ ! -e "$left" ]
	stat_csv -e $BYTES -- true
	is "$(ours | wc -l)" 2
	stop_stat
	is "$(ours)" $ROOT/mon_groups/perfgroup-mine
}

test_a_host_without_the_mount_is_told_so() {
	refused 'resctrl is not mounted' stat -e $BYTES -- true
	use_resctrl
	perfgroup doctor >said
	has said '^ok *resctrl *llc_occupancy, mbm_total_bytes, mbm_local_bytes'
	is "$(perfgroup events resctrl | grep -c "^llc\|^mbm")" 3
}

run_tests
