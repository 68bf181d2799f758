#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What views show at their edges: at a pause, an exit, a signal or a deletion, and after a stall.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/kselftest/command/truth.sh
. "$HERE/truth.sh"

skip_unless "needs a guest with ICOUNT=1" grep -qw icount /proc/cmdline

CSV='--format csv --clock monotonic'

# follows_the_log CSV CGROUP: a whole row has the bursts within its span, and none outside it.
follows_the_log() {
	rows "$1" "cgroup == \"st/$2\" && flags !~ /partial/ { print time - span, time, raw }" |
		awk 'NR == FNR { from[NR] = $1; to[NR] = $2; units[NR] = $3; next }
		{
			least = most = 0
			for (i in units) {
				least += from[i] > $1 + 1e5 && to[i] < $2 - 1e5 ? units[i] : 0
				most += to[i] > $1 - 1e5 && from[i] < $2 + 1e5 ? units[i] : 0
			}
			if ($3 < least || $3 > most)
				wrong = wrong " [" $0 "] for " least " to " most
		} END { if (wrong || !FNR) { print wrong; exit 1 } }' CONVFMT=%.0f OFMT=%.0f "$2.log" - ||
		fail "$1 does not follow the log of $2"
	is "$(sum "$1" raw "cgroup == \"st/$2\"")" "$(awk '{ n += $3 } END { print n }' "$2.log")"
}

# The host's tests have more seeds, and more that happens: see test_model.py.
test_every_view_follows_random_work() {
	make_cgroups a b
	for seed in ${SEEDS:-1 2}; do
		keep st -G st/a,st/b -e "$UNIT" -I 20 --history 30s
		readers=
		for view in fast:20 slow:200 slowest:1min stalled:20; do
			# shellcheck disable=SC2086 # several words
			background perfgroup watch st -I "${view#*:}" $CSV -o "${view%:*}" 2>/dev/null
			readers="$readers $job"
		done
		eventually has_subscribers st 4
		sleep 0.3
		stalled=$job
		background workload cgroup st/a random-units "$seed" 30 >a.log
		workload cgroup st/b random-units "1$seed" 10 >b.log
		kill -STOP "$stalled"
		wait "$job"
		kill -CONT "$stalled"
		# Each seed ends in another way.
		[ $((seed % 2)) = 0 ] || perfgroup disable st
		# shellcheck disable=SC2086 # a word each
		kill $readers && wait $readers
		perfgroup disable st
		perfgroup dump st -o raw
		# shellcheck disable=SC2086 # several words
		perfgroup report raw $CSV -o dumped && perfgroup read st $CSV -o total
		for view in fast slow slowest stalled dumped total; do
			follows_the_log $view a
			follows_the_log $view b
		done
		perfgroup delete st
	done
}

test_a_pause_closes_its_interval_and_is_in_no_span() {
	keep st -a -e "$UNIT,cpu-clock" -I 200 --history 30s
	# shellcheck disable=SC2086 # several words
	background perfgroup watch st $CSV -o live 2>/dev/null
	eventually has_lines live 3
	workload units 700
	perfgroup disable st
	eventually grep -q 'getppid,700,' live
	perfgroup dump st -o raw
	perfgroup report raw --format csv -o out
	is "$(sum out raw 'event != "cpu-clock"')" 700
	sleep 1
	perfgroup enable st
	workload sleep 450 units 90
	perfgroup delete st
	exits 125 wait "$job"
	is "$(sum live raw 'event != "cpu-clock"')" 790
	every live 'span > raw - 1e5 && span < raw + 1e5' 'event == "cpu-clock"'
}

test_a_slow_reader_that_joins_in_a_pause_has_right_spans() {
	keep st -a -e cpu-clock -I 10
	background perfgroup watch st -I 2s -o /dev/null
	eventually has_subscribers st 1
	perfgroup disable st
	background perfgroup watch st -I 500 --interval-count 2 --format csv -o out 2>/dev/null
	eventually has_subscribers st 2
	perfgroup enable st
	wait "$job"
	every out 'span > raw - 1e5 && span < raw + 1e5'
}

test_a_second_pause_within_an_interval_is_in_the_dump() {
	keep st -a --per-process -e "$UNIT" -I 1min --history 10min
	for units in 30 400; do
		perfgroup enable st
		workload units $units
		perfgroup disable st
	done
	perfgroup dump st -o raw
	perfgroup report raw --format csv -o out
	is "$(sum out raw)" 430
}

test_the_end_of_a_process_reaches_a_dump_and_a_slow_reader() {
	for split in '' --per-process; do
		start_load pause units 300
		keep st -p "$load" $split -e "$UNIT" -I 2s --history 20s
		background perfgroup watch st -I 1min --format csv -o live
		eventually has_subscribers st 1
		finish_load
		wait "$job"
		is "$(sum live raw)" 300
		perfgroup dump st -o raw
		perfgroup report raw --format csv -o out
		is "$(sum out raw)" 300
		perfgroup delete st
	done
}

# An unprivileged reader has a small socket, which a hundred busy cgroups fill. Newer kernels allow 4 MB.
test_a_rate_is_right_after_a_loss() {
	on_exit "sysctl -qw net.core.rmem_max=$(sysctl -n net.core.rmem_max)"
	sysctl -qw net.core.rmem_max=212992
	make_parent
	workload mkdirs st/c 100
	mkdir "$CGROUPS/st/steady"
	chmod 777 .
	keep st --for-each-cgroup 'st/.*' -e cpu-clock -I 20 --readers 4242
	background workload user 65534 4242 exec perfgroup watch st --format csv -o out 2>err
	reader=$job
	background workload cgroup st/steady periodic 100 1000 60000
	eventually has_lines out 10
	kill -STOP "$reader"
	for _ in $(seq 60); do workload visit st/c 100 sleep 20; done
	kill -CONT "$reader"
	sleep 0.5
	kill "$reader" && wait "$reader"
	has err 'samples lost'
	at_least "$(sum out span 'cgroup == "st/steady" && span > 1e8')" 5e8
	every out 'raw < 0.2 * span' 'cgroup == "st/steady" && span > 1e7'
}

test_counting_ends_with_the_command_however_late_the_rows_are() {
	stat_csv -a -I 10us -e "sched:sched_process_exit$(printf ',cs%.0s' $(seq 8))" -- workload spin 60
	within "$(rows out 'event != "cs" && raw > 0 { end = time } END { print time - end }')" 0 1e7
}

test_an_earlier_file_outlives_a_failure() {
	mkdir small
	mount -t tmpfs -o size=64k small small
	on_exit umount "$PWD/small"
	keep st -a -e cs,faults,cpu-clock -I 100us --history 3s
	workload spin 500
	perfgroup dump st --last 5ms -o small/file
	cp small/file earlier
	refused 'No space' dump st -o small/file
	is "$(echo small/*)" small/file
	cmp earlier small/file
	refused 'earlier file is kept as' watch st -x, -o small/file
	cmp earlier small/file.*.old
	rm small/file.*.old
	perfgroup read st -x, -o small/file
	is "$(echo small/*) $(wc -l <small/file)" 'small/file 3'
}

test_a_file_that_is_mounted_by_itself_is_written_over() {
	echo old | tee real >mounted
	mount --bind real mounted
	on_exit umount "$PWD/mounted"
	perfgroup stat -x, -e cs -o mounted -- true
	has real ',cs,'
}

test_an_oversized_configuration_is_refused_before_it_is_read_through() {
	set_limit max_groups 10
	{ seq 11 | sed 's/.*/st.& -e cs/'; echo 'st --nonsense'; } >conf
	refused 'conf:11: .*max_groups' apply conf
}

test_an_orphan_that_is_detached_is_flagged() {
	cp "$HERE/workload" setuid
	chown 65534 setuid
	chmod u+s setuid
	stat_csv -e faults -- sh -c '( (sleep 0.1; exec ./setuid faults 5000) & ); sleep 0.4'
	every out 'flags ~ /detached/'
}

# Tasks that die in their exec, here for lack of memory, keep their places among those that are in one.
test_an_orphan_is_flagged_among_many_execs() {
	cp "$HERE/workload" setuid
	chown 65534 setuid
	chmod u+s setuid
	stat_csv -e faults -- workload failed-execs 70 exec sh -c 'workload faults 10'
	none out 'flags ~ /detached/'
	stat_csv -e faults -- workload failed-execs 70 exec \
		sh -c '( (sleep 0.1; exec ./setuid faults 5000) & ); sleep 0.4'
	every out 'flags ~ /detached/'
}

test_samples_of_a_first_thread_are_partial_once_there_are_more() {
	stat_csv -e '{faults/period=100/}:S' -- workload faults 300 threads 1 500 faults 300
	is "$(rows out '{ printf "%d", flags ~ /partial/ }' | tr -s 01)" 01
	stat_csv -i -e '{faults/period=100/}:S' -- workload threads 1 500 faults 300
	none out 'flags ~ /partial/'
}

test_harnesses_find_what_they_look_for() {
	ln -s "$(command -v perfgroup)" perf
	./perf stat --log-fd 2 --delay 500 echo 1 >out 2>err
	./perf stat --log-fd 2 --detailed --detailed --detailed --delay 1 sh -c 'sleep 0.1; echo own >&2' 2>err
	is "$(grep -c -e ^own -e 'Performance counter stats' -e 'seconds time elapsed' err)" 3
	is "$(grep -m1 -e ^own -e Performance err)" own
	./perf stat --log-fd 2 --field-separator , --interval-print 100 --event faults,cs sleep 0.25 2>err
	is "$(grep -c '^ *[0-9.]*,[0-9]*,,faults,' err)" 3
	./perf stat --log-fd 3 true 3>/dev/null
	./perf stat --percore-show-thread true 2>err
	make_cgroups a b
	./perf stat -I 50 -j --for-each-cgroup st/a,st/b -e '{cs,faults}' --interval-count 2 2>out
	is "$(grep -c '"cgroup" : "st/[ab]"' out)" 8
}

run_tests
