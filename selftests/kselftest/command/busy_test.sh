#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Attribution on a busy CPU, at its limits, and what it costs the tasks that it counts.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/kselftest/command/truth.sh
. "$HERE/truth.sh"

skip_unless "needs a guest with ICOUNT=1" grep -qw icount /proc/cmdline

# is_exact CSV TASKS UNITS_EACH_LAP
is_exact() {
	local exact

	tally "$1"
	exact=$(tallied 1 "lap && units == lap * $3 && !partial")
	[ "$exact" = "$2" ] || fail "$1: $exact of $2 are exact;" \
		"other has $(tallied units 'name == "other"') of $(swarm_units "$2" "$3") units"
	lacks tally '^other,[1-9]'
}

# count_three_ways OPTIONS...: runs the paused load to its next pause, and leaves what a kept
# group without a reader, a total and a stream made of that in ./kept, ./total and ./stream.
count_three_ways() {
	keep st "$@"
	background perfgroup stat --format csv -o total "$@"
	total=$job
	background perfgroup stat --format csv -o stream -I 200 "$@"
	stream=$job
	eventually has_lines total 1
	eventually has_lines stream 1
	resume
	perfgroup read st --format csv -o kept
	kill -TERM "$total" "$stream"
	wait "$total"
	wait "$stream"
}

all_are_exact() { for way in kept total stream; do is_exact $way "$@"; done; }

test_10000_runnable_threads() {
	set_sysctl kernel.threads-max 30000
	start_load swarm 10000 pause laps 2 pause
	count_three_ways -a --per-thread -e "$UNIT"
	all_are_exact 10000 2
}

test_10000_runnable_cgroups() {
	set_sysctl kernel.threads-max 30000
	make_parent
	start_load mkdirs st/ 10000 swarm-in st/ 10000 pause laps 2 pause
	count_three_ways --for-each-cgroup 'st|st/.*' -e "$UNIT"
	all_are_exact 10000 2
	is "$(tallied units 'name == "st"')" "$(swarm_units 10000 2)"
}

# The first and the last member count units, so a row has them twice.
test_64_members() {
	stat_csv --per-thread -e "{$UNIT,$(printf 'cs,%.0s' $(seq 62))$UNIT}" -- workload swarm 400 laps 10
	grep -F "$UNIT" out >units
	is_exact units 400 20
}

# No worker runs from before the first thread starts until after the last has ended.
test_threads_that_starve_the_workers() {
	set_sysctl kernel.sched_rt_runtime_us -1
	for way in '' '-I 10'; do
		# shellcheck disable=SC2086 # two words or none
		stat_csv --per-thread -e "$UNIT" $way -- workload fifo swarm 1000 laps 10
		is_exact out 1000 10
	done
}

test_cgroups_that_starve_the_workers() {
	set_sysctl kernel.sched_rt_runtime_us -1
	make_parent
	start_load pause fifo mkdirs st/ 1000 swarm-in st/ 1000 laps 10 pause
	count_three_ways --for-each-cgroup 'st/.*' -e "$UNIT"
	all_are_exact 1000 10
}

test_exited_threads_are_not_other() {
	start_load pause swarm 7 laps 1 disband units 5 pause
	keep st -p "$load" --per-thread -e "$UNIT"
	resume
	sleep 0.2
	perfgroup read st --format csv >out 2>err
	every out 'value == 28 && flags ~ /exited/ && flags !~ /other/' 'comm == "exited"'
	every out 'value == 5' "tid == $load"
	none out 'flags ~ /other|partial/'
	lacks err max_threads
}

names_only_the_limit() { is "$(grep -c 'max_[a-z]' err) $(grep -c "$1" err)" '1 1'; }

# The command's first thread takes one of the ten places.
test_beyond_max_threads() {
	set_limit max_threads 10
	stat_csv --per-thread -e "$UNIT" -- workload swarm 30 laps 2
	tally out
	is "$(tallied 1 'lap && units == 2 * lap')" 9
	is "$(tallied units 'name == "other"')" $(($(swarm_units 30 2) - $(tallied units lap)))
	is "$(tallied 1 'lap && units != 2 * lap && !partial')" 0
	names_only_the_limit max_threads
}

test_threads_that_get_a_row_late_are_partial() {
	set_limit max_threads 10
	start_load pause swarm 30 laps 1 pause laps 1 pause
	keep st -p "$load" --per-thread -e "$UNIT"
	resume
	sleep 0.2
	echo 100 >"$PARAMETERS/max_threads"
	sleep 0.2
	resume
	perfgroup read st --format csv >out 2>err
	tally out
	is "$(tallied units)" "$(swarm_units 30 2)"
	is "$(tallied 1 'lap && units == lap && partial') $(tallied 1 'lap && units == 2 * lap')" '21 9'
	names_only_the_limit max_threads
}

# The root and "st" may each take one of the ten places.
test_beyond_max_cgroups_parents_stay_whole() {
	make_parent
	set_limit max_cgroups 10
	for way in '' '-I 10'; do
		# shellcheck disable=SC2086 # two words or none
		stat_csv --for-each-cgroup 'st|st/.*' -e "$UNIT" $way -- workload mkdirs st/ 30 visit st/ 30
		tally out
		is "$(tallied units 'name == "st" && !partial')" 30
		within "$(tallied 1 'lap && units == 1')" 8 10
		is "$(tallied units 'name == "other"')" $((30 - $(tallied units lap)))
		is "$(tallied 1 'lap && units != 1 && !partial')" 0
		names_only_the_limit max_cgroups
		workload rmdirs st/ 30
	done
}

test_named_cgroups_come_first() {
	make_parent
	workload mkdirs st/ 30
	set_limit max_cgroups 10
	keep st -G st/29,st/late0 --for-each-cgroup 'st/.*' -e "$UNIT"
	stat_csv -G st/15,st/29 -e "$UNIT" -- workload visit st/ 30
	tally out
	is "$(tallied 1 'lap && units == 1 && !partial')" 2
	workload mkdirs st/late 1 cgroup st/late0 units 40
	perfgroup read st --format csv >out
	every out 'value == 1 && flags !~ /partial/' 'cgroup == "st/29"'
	every out 'value == 40 && flags !~ /partial/' 'cgroup == "st/late0"'
}

test_refused_cgroups_are_retried_and_partial() {
	make_parent
	set_limit max_cgroups 10
	keep st --for-each-cgroup 'st|st/.*' -e "$UNIT"
	workload mkdirs st/ 30 sleep 200 cgroup st/29 units 100 sleep 200 rmdirs st/ 25 sleep 500 units 7
	perfgroup read st --format csv >out 2>err
	every out 'value == 7 && flags ~ /partial/' 'cgroup == "st/29"'
	every out 'value == 100' 'flags ~ /other/'
	every out 'value == 107 && flags !~ /partial/' 'cgroup == "st"'
	names_only_the_limit max_cgroups

	perfgroup read st --format prometheus >prom
	has prom '^# TYPE perfgroup_partial gauge$'
	labels=$(sed -n 's|^perfgroup_events_total\({.*cgroup="st/29".*}\) 7$|\1|p' prom)
	has prom "^perfgroup_partial$labels 1\$"
	lacks prom '^perfgroup_partial{.*cgroup="st"[,}].* 1$'
}

test_a_full_memory_cgroup_kills_nobody() {
	on_exit "echo -memory >$CGROUPS/cgroup.subtree_control"
	echo +memory >"$CGROUPS/cgroup.subtree_control"
	make_parent
	echo +memory >"$CGROUPS/st/cgroup.subtree_control"
	maker=$CGROUPS/st/maker
	mkdir "$maker" "$CGROUPS/st/rest"
	on_exit perfgroup delete st
	workload cgroup st/maker exec perfgroup create st --for-each-cgroup 'st/rest.*' \
		-e "{$UNIT,cs,faults,cpu-clock}"
	start_load cgroup st/maker faults 1 pause
	echo $(($(cat "$maker/memory.current") + 65536)) >"$maker/memory.max"
	workload mkdirs st/rest/ 1500 visit st/rest/ 1500 sleep 500
	is "$(sed -n 's/^oom_kill //p' "$maker/memory.events")" 0
	kill -0 "$load"
	perfgroup read st --format csv | grep -e ^time -e ',st/rest,' >out
	every out 'value == 1500' "event == \"$UNIT\""
}

# Left alone, these two would fill the parent in two seconds, and the program would be killed.
test_histories_leave_their_maker_room() {
	on_exit "echo -memory >$CGROUPS/cgroup.subtree_control"
	make_cgroups st.a st.b
	for parent in "$CGROUPS" "$CGROUPS/st"; do echo +memory >"$parent/cgroup.subtree_control"; done
	echo 8M >"$CGROUPS/st/memory.max"
	for name in st.a st.b; do
		on_exit perfgroup delete $name
		workload cgroup st/$name exec perfgroup create $name -a -I 100us --history 1000s \
			-e "{cs$(printf ',cs%.0s' $(seq 49))}" 2>err
		has err 'has room for about'
	done
	sleep 2.5
	within "$(listed st.a history_bytes) + $(listed st.b history_bytes)" 1900000 2097152
	workload cgroup st/st.a faults 500
	is "$(sed -n 's/^oom_kill //p' "$CGROUPS/st/memory.events")" 0
}

# Has the kernel put whoever takes memory for the cgroup st/slow to sleep, for seconds at a time.
make_slow_cgroup() {
	on_exit "echo -memory >$CGROUPS/cgroup.subtree_control"
	make_cgroups slow
	for parent in "$CGROUPS" "$CGROUPS/st"; do echo +memory >"$parent/cgroup.subtree_control"; done
}

test_a_reader_above_memory_high_holds_up_nobody() {
	make_slow_cgroup
	keep st -a -I 100us --history 2s -e "{cs$(printf ',cs%.0s' $(seq 49))}"
	sleep 2
	echo 1M >"$CGROUPS/st/slow/memory.high"
	background workload cgroup st/slow exec perfgroup dump st -o dumped
	sleep 4
	at_least "$(sed -n 's/^high //p' "$CGROUPS/st/slow/memory.events")" 1
	kill -KILL "$job"
	wait "$job" || true
	is "$(listed st lost)" 0
}

# Each new thread takes memory in the history's baseline. "list" waits for a flush that sleeps.
test_a_maker_above_memory_high_holds_up_no_flush() {
	make_slow_cgroup
	on_exit perfgroup delete st
	workload cgroup st/slow exec perfgroup create st -a --per-thread -I 1ms --history 10ms \
		-e "{cs$(printf ',cs%.0s' $(seq 19))}"
	workload cgroup st/slow exec dd if=/dev/zero of=ballast bs=1M count=64 status=none
	echo 32M >"$CGROUPS/st/slow/memory.high"
	start_load swarm 500 laps 1 pause
	read -r start _ </proc/uptime
	sleep 0.3
	at_least "$(listed st history_bytes)" 500000
	within "$(cut -d ' ' -f 1 /proc/uptime) - $start" 0.3 0.5
}

# late_answers FILE OPTIONS...: of 1,000.
late_answers() {
	perfgroup stat -e '{cpu-clock,cs,faults}' -I 100us --format raw -o "$@" -- workload questions st/ 1000
}

test_recording_cgroups_delays_nobody() {
	make_parent
	workload mkdirs st/ 2
	within "$(late_answers all -a)" 0 1
	within "$(late_answers two -G st/0,st/1)" 0 1
	perfgroup report two -x, >out
	at_least "$(grep -c '^[^,]*,[1-9][0-9]*,,cs,st/1,' out)" 990
}

test_a_recording_holds_only_the_cgroups_asked_for() {
	make_parent
	workload mkdirs st/ 2
	late_answers all -a
	late_answers one -G st/1
	perfgroup report one -x, >out
	lacks one st/0
	# A sample for each interval in which the cgroup ran: two for an answer that a tick cuts.
	within "$(wc -c <one)" 1 "$(wc -c <all) + 230 * $(grep -c ',cs,st/1,[1-9]' out)"
	at_least "$(grep -c '^[^,]*,[1-9][0-9]*,,cs,st/1,' out)" 990
}

vmalloc_and_slab_kb() { awk '/^(SUnreclaim|VmallocUsed):/ { kb += $2 } END { print kb }' /proc/meminfo; }

# The limit has room for the queues of one of these 17 groups.
test_rings_are_held_only_for_a_reader() {
	limit=$(cat "$PARAMETERS/max_memory_mb")
	set_limit max_memory_mb 3
	before=$(vmalloc_and_slab_kb)
	keep st -a -I 20us -e "$(printf '{cs,cs,cs,cs,cs,cs,cs,cs},%.0s' $(seq 15))cs"
	within "$(vmalloc_and_slab_kb)" 0 "$before + 1024"
	echo "$limit" >"$PARAMETERS/max_memory_mb"
	perfgroup watch st -x, --interval-count 3 >out
	at_least "$(wc -l <out)" 121
	sleep 2
	within "$(vmalloc_and_slab_kb)" 0 "$before + 1024"
}

# An account of four members is a little over 1 KiB, for which the allocator takes 2.
test_accounts_stay_within_max_memory_mb() {
	start_load swarm 5000 pause laps 1 pause
	set_limit max_memory_mb 4
	before=$(vmalloc_and_slab_kb)
	keep st -a --per-thread -e '{cs,cs,cs,cs}'
	resume
	within "$(vmalloc_and_slab_kb) - $before" 3072 4608
}

test_a_greedy_group_leaves_others_their_overflows() {
	set_limit max_overflow_rate 1000
	start_load pause units 5000 pause
	for period in 1 100; do
		keep "st.$period" -t "$load" -e "{$UNIT/period=$period/}:S"
		background perfgroup watch "st.$period" --format csv -o "out$period"
		eventually has_lines "out$period" 1
	done
	resume
	sleep 0.2
	is "$(count out100 'value == 100 * tick && lost == 0')" 50
	# The limit is 100 in each tenth of a second, and the load lies in one of those or in two.
	within "$(count out1)" 100 200
}

run_tests
