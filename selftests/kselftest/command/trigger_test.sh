#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Triggers, clocks and slower readers, against the times that a program has logged.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs a guest with ICOUNT=1" grep -qw icount /proc/cmdline

MS=1000000

# start_bursts ARGUMENTS...: "bursts" in the cgroup st/noisy, and past the faults of its start.
start_bursts() {
	background workload cgroup st/noisy exec bursts "$@" >logged
	bursts=$job
	sleep 0.02
}

keep_cgroups() {
	make_cgroups noisy
	keep k -G st/noisy -e '{faults,cpu-clock}' -I "$1"
	mkdir -p saved
}

# start_watch ARGUMENTS...: its lines go to ./said.
start_watch() {
	background perfgroup watch k -o 'saved/%t.raw' "$@" >said 2>watch.err
	watch=$job
}

logged() { awk "NR == $1 { print \$$2 }" logged; }
files() { find saved -type f | wc -l; }

# replay N ARGUMENTS...: the Nth file, into ./out
replay() {
	local file

	file=$(sed -n "$1s/: at .*//p" said)
	shift
	perfgroup report "$file" -e faults --format csv -o out "$@" 2>notes
}

first() { rows out "${2:-1} { print $1; exit }"; }
last() { (head -n 1 out && tail -n 1 out) | rows - "{ print $1 }"; }

has_no_hole() {
	is "$(rows out 'missed + lost > 0 || flags ~ /gap|partial|late/ || (NR > 2 && tick != was + 1) { print }
		{ was = tick } END { if (NR < 3) print "empty" }')" ''
}

test_a_file_has_the_time_before_and_after() {
	keep_page_refills_short
	keep_cgroups 100us
	background perfgroup watch k --format raw -o live.raw
	live=$job
	start_bursts 1 2000 140
	start_watch --trigger 'faults > 10' --before 30ms --after 10ms --max-files 1 --clock monotonic
	wait "$watch"
	kill "$live"
	wait "$bursts" "$live"
	begin=$(logged 1 1) end=$(logged 1 2)
	has said "^saved/[0-9]*T[0-9]*\.[0-9]*Z\.raw: at .*, 'faults > 10' for st/noisy: faults=[0-9]"
	lacks said 'late\|early'
	within "$(sed 's/.*: at \([0-9.]*\).*/\1/' said) * 1e9 - $begin" 0 200000

	replay 1 --clock monotonic
	has notes "triggered at $(sed 's/.*: at \([0-9.]*\).*/\1/' said), by 'faults > 10' for st/noisy"
	has_no_hole
	within "$begin - $(first time)" $((30 * MS - 100000)) $((31 * MS))
	within "$(last time) - $end" $((10 * MS - 100000)) $((11 * MS))
	is "$(sum out value "event == \"faults\" && time < $end + $MS")" 2000

	# The burst's first row is the one that has its logged time, on each clock.
	for clock in 'monotonic 1' 'boottime 3' 'realtime 4'; do
		replay 1 --clock "${clock% *}"
		within $(($(first time 'event == "faults" && value') - $(logged 1 "${clock#* }"))) 0 110000
	done

	replay 1
	perfgroup report live.raw -e faults --format csv --time "$(printf '0.%09d,0.%09d' "$(first time)" "$(last time)")" |
		cmp - out
}

test_a_storm_makes_one_file() {
	keep_cgroups 1
	start_bursts 8 500 20 50
	start_watch --trigger 'faults > 100' --before 10ms --after 30ms --timeout 400ms --clock monotonic
	wait "$watch" "$bursts"
	is "$(files)" 1
	lacks said late
	replay 1 --clock monotonic
	has_no_hole
	within "$(sum out value 'event == "faults"')" 4000 4050
	within "$(last time) - $(logged 8 2)" $((29 * MS)) $((33 * MS))
}

test_an_endless_storm_makes_one_file_that_ends() {
	keep_cgroups 1
	start_watch --trigger 'faults >= 0' --before 10ms --after 10ms --timeout 500ms
	wait "$watch"
	is "$(files)" 1
	has said 'starts late: the watch had only just begun; ends early: the matches go on'
	replay 1
	within "$(last tick) - $(first tick)" 200 230
}

test_the_number_of_files_is_bounded() {
	keep_cgroups 1
	start_bursts 5 500 60
	start_watch --trigger 'faults > 100' --before 90ms --after 20ms --max-files 3
	wait "$watch"
	is "$(files)" 3
	# It overlaps the file before.
	replay 3
	has_no_hole
	is "$(sum out value 'event == "faults"')" 1000
}

test_a_full_disk_spoils_no_earlier_file() {
	keep_cgroups 1
	mount -t tmpfs -o size=1m none saved
	on_exit umount "$WORK/saved"
	start_bursts 2 500 300
	start_watch --trigger 'faults > 100' --before 50ms --after 50ms
	eventually has_lines said 1
	md5sum saved/* >sums
	exits 1 dd if=/dev/zero of=saved/filler
	status=0
	wait "$watch" || status=$?
	is "$status" 125
	rm saved/filler
	md5sum saved/* | cmp - sums
	is "$(wc -l <said)" 1
	has watch.err "cannot write saved/.*: No space left on device; its trigger was 'faults > 100' for st/noisy"
}

rss() { awk '/^RssAnon/ { print $2 }' "/proc/$watch/status"; }

# The threads' totals are from long before the file, and must not show in it.
test_a_signal_triggers_and_memory_is_flat() {
	mkdir saved
	background workload await go faults 3000 await again faults 700 pause
	keep k -p "$job" --per-thread -e faults,cs,cpu-clock -I 200us
	start_watch --before 50ms --after 200ms --max-files 1
	eventually has_subscribers k 1
	touch go
	sleep 0.3
	early=$(rss)
	sleep 1
	within "$(rss) - $early" -100 20
	kill -USR1 "$watch"
	touch again
	wait "$watch"
	has said ', SIGUSR1; 1 match until'
	replay 1
	within "$(sum out value)" 700 710
}

test_a_file_is_saved_when_the_rows_stop() {
	keep_cgroups 10
	start_watch --before 100ms --after 500ms
	sleep 0.3
	kill -USR1 "$watch"
	sleep 0.1
	perfgroup disable k
	eventually has_lines said 1
	has said 'ends early: the group is not counting'
	perfgroup enable k
	sleep 0.3
	kill -USR1 "$watch"
	sleep 0.1
	kill "$watch"
	wait "$watch"
	has said 'ends early: the watch has ended'
	for file in 1 2; do
		replay $file
		has_no_hole
		within "$(last tick) - $(first tick)" 14 23
	done
}

test_the_line_marks_an_estimate() {
	insmod "${TEST_MODULE:-/lib/modules/perfgroup_test.ko}"
	on_exit rmmod perfgroup_test
	mkdir saved
	keep k -a -I 50 -e "cs,$(printf 'pgtest_box_0/ticks/,%.0s' 1 2 3 4)faults"
	start_watch --trigger 'cs >= 0' --before 10ms --after 10ms --max-files 1
	wait "$watch"
	has said ': cs=[0-9]* .*=~[0-9].* faults=[0-9]'
}

# The match is in the middle of an interval, in the last row of a process.
catch_an_exit() {
	mkdir saved
	background workload await go faults 3000
	keep k -p "$job" -e faults,cs -I 500 "$@"
	start_watch --trigger 'faults > 1000' --before 10ms --after 10ms --max-files 1 --clock monotonic
	eventually has_subscribers k 1
	sleep "$(awk '{ print 1.1 - $1 % 0.5 }' /proc/uptime)"
	touch go
	wait "$watch"
	has said ': faults=[0-9]* cs=[0-9]* (gone); 1 match'
	replay 1
	is "$(last value)" "$(sed 's/.*faults=\([0-9]*\).*/\1/' said)"
	at_least "$(sed 's/.* to \([0-9.]*\);.*/\1/' said)" "$(sed 's/.*: at \([0-9.]*\).*/\1/' said)"
}

test_the_last_row_of_a_process_is_marked_and_saved() { catch_an_exit; }
test_the_last_row_of_a_thread_is_marked_and_saved() { catch_an_exit --per-thread; }

test_a_metric_can_be_called_trigger() {
	mkdir saved
	keep k -a -e cs -I 10 --metric trigger=7 --metric next=trigger+1
	start_watch --trigger 'cs >= 0' --before 10ms --after 10ms --max-files 1
	wait "$watch"
	has said ' trigger=7 next=8'
}

test_a_trigger_is_refused_at_once() {
	keep_cgroups 10
	keep sampled -a -e '{cs/period=1000/,faults}:S'
	echo precious >old
	refused 'needs -o' watch k --trigger 'faults > 1'
	refused 'cannot create none/%t.raw: No such file' watch k --trigger 'faults > 1' -o 'none/%t.raw'
	refused 'cannot create old: File exists' watch k --trigger 'faults > 1' -o old
	has old precious
	refused 'needs %t' watch k --max-files 2 -o new
	refused "'fault'" watch k --trigger 'fault > 1' -o 'saved/%t'
	refused 'raw files' watch k --trigger 'faults > 1' -o 'saved/%t' --format json
	refused 'not a :S group' watch sampled --trigger 'cs > 1' -o 'saved/%t'
	is "$(files)" 0
}

test_a_slow_watch_adds_up_the_fast_one() {
	keep_cgroups 500us
	background perfgroup watch k -e faults --format csv -o fast --timeout 250ms
	fast=$job
	start_bursts 30 300 7
	perfgroup watch k -I 20ms -e faults -G st/noisy --summary --interval-count 4 --format csv -o out
	wait "$fast"
	is "$(count out)" 5
	every out 'event == "faults" && cgroup == "st/noisy" && missed == 0 && lost == 0 && value > 0'
	is "$(count out "tick == $(first tick) + NR - 2")" 4
	is "$(sum out value '!statistic')" "$(sum out value 'statistic == "summary"')"
	for time in $(rows out 'tick { print time }'); do
		is "$(sum out value "time == $time")" \
			"$(sum fast value "event == \"faults\" && time <= $time && time > $time - 19750000")"
	done
	refused 'not a multiple' watch k -I 750us
}

# In ns of its own, while another reader keeps the fast ticks coming.
cost_of_watch() {
	stat_csv -e task-clock -- perfgroup watch "$@" --interval-count 5 --format prometheus -o counts.prom
	sum out raw
}

test_a_slow_watch_costs_what_its_own_interval_costs() {
	keep k -a -e '{cs,cpu-clock}' -I 100us
	keep slow -a -e '{cs,cpu-clock}' -I 50ms
	background perfgroup watch k --format raw -o /dev/null
	thinned=$(cost_of_watch k -I 50ms)
	has counts.prom '^perfgroup_events_total{name="k",event="cs"'
	within "$thinned / $(cost_of_watch slow)" 0.5 1.2
}

test_stat_sums_its_intervals() {
	stat_csv -I 2 --summary -e faults,user_time -- bursts 3 1000 5
	at_least "$(sum out value 'event == "faults" && statistic == "summary"')" 3000
	is "$(sum out value 'event == "faults" && !statistic')" "$(sum out value 'event == "faults" && statistic')"
	every out 'status == "ok"' 'event == "user_time" && statistic'
}

run_tests
