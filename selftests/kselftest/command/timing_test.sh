#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Being on time. Only under icount does that not depend on the host.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs a guest with ICOUNT=1" grep -qw icount /proc/cmdline

test_every_tick_at_100_us() {
	stat_csv -a -I 100us --interval-count 2000 -e '{cpu-clock,cs}'
	is "$(count out 'event == "cs" && tick == ++n')" 2000
	every out 'missed == 0 && lost == 0'
	near "$(sum out time 'event == "cs" && tick == 2000')" 200000000 0.1
	near "$(sum out raw 'event == "cpu-clock"')" 200000000 0.1
}

test_every_tick_at_10_us() {
	stat_csv -a -I 10us --interval-count 5000 -e cpu-clock
	is "$(count out)" 5000
	is "$(sum out '1 + missed')" "$(rows out 'END { print tick }')"
	within "$(sum out missed)" 0 50
	is "$(sum out lost)" 0
}

test_the_first_long_interval_is_whole() {
	stat_csv -a -I 500 --interval-count 2 -e cpu-clock
	every out 'raw > 499500000 && raw < 500500000'
}

# Enabling 200 groups takes longer than these intervals. What the first counts meanwhile is left out.
test_the_first_interval_starts_at_a_baseline() {
	stat_csv -a -I 100 --interval-count 3 -e cpu-clock
	near "$(sum out raw)" 300000000 0.1
	near "$(sum out raw)" "$(sum out time 'tick == 3')" 0.1
	stat_csv -a -I 500us --interval-count 3 -e "cpu-clock$(printf ',cs%.0s' $(seq 199))"
	near "$(sum out raw 'event == "cpu-clock"')" 1500000 5
}

uptime_cs() { awk '{ printf "%.0f\n", $1 * 100 }' /proc/uptime; }

test_samples_arrive_within_100_ms() {
	for interval in 1 30 200; do
		start=$(uptime_cs)
		perfgroup stat -a -I $interval --interval-count 1 -e cs --format csv -o out
		within "($(uptime_cs) - $start) * 10 - $interval" -10 100
		every out 'tick == 1 && status == "ok"'
	done
}

# The reader shares the one CPU, and now and then pushes two bursts together.
test_a_burst_every_2_ms_is_plain_to_see() {
	stat_csv -I 100us -e faults -- workload bursts 50
	within "$(rows out 'value > 0 && quiet > 10 { n++ } { quiet = value > 0 ? 0 : quiet + 1 } END { print n }')" 42 51
}

test_a_delay_leaves_out_the_start() {
	stat_csv -D 100 -e faults -- workload faults 2000 sleep 200 faults 300
	within "$(sum out value)" 300 320
}

test_every_way_counts_a_process_to_its_end() {
	mkdir "$CGROUPS/selftest"
	on_exit rmdir "$CGROUPS/selftest"
	for way in -p -t '--per-thread -p' -G; do
		for interval in '' '-I 200us' '-I 2' '-I 100'; do
			rm -f go ready
			background workload cgroup selftest touch ready await go \
				faults 1000 sleep 7 faults 1000 sleep 7 faults 1000
			target=$job
			eventually [ -e ready ]
			[ "$way" != -G ] || job=selftest
			# shellcheck disable=SC2086 # several words
			start_stat $way "$job" -e '{faults},{minor-faults}' $interval
			touch go
			wait "$target"
			[ "$way" != -G ] || kill "$stat"
			wait "$stat"
			within "$(sum out value 'event == "faults"')" 3000 3030
			within "$(sum out value 'event == "minor-faults"')" 3000 3030
			[ "$way" = -G ] || is "$(count out 'status == "gone"')" 2
			[ "$interval" != '-I 200us' ] || [ "$way" = -G ] ||
				within "$(sum out value 'status == "gone"')" 0 500
			none out 'flags ~ /partial/ || lost > 0'
		done
	done
}

test_a_terminal_gets_a_table_in_place() {
	TERM=xterm NO_COLOR=1 workload terminal exec perfgroup stat -a -I 1 --interval-count 300 -e cpu-clock >out
	has out '█'
	has out "$(printf '\033')\[3A"
	lacks out '\[[0-9]*m'
}

run_tests
