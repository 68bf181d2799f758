#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# More events than counters, on real drivers and one CPU.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

use_hardware

# A pinned event leaves the others half as many counters as they need.
CROWD="$CLOCK:D,$(clocks $((2 * COUNTERS - 2)))"
NR=$((2 * COUNTERS - 1))

# Totals begin at the enabling, and the time-out may begin at a later tick. So cpu-clock gives their
# time. Braces would make it a group of its own, which starts earlier.
test_twice_as_many_events_as_counters() {
	background workload spin 600000
	for way in '-I 100us' '-I 1' '-I 100' ''; do
		# shellcheck disable=SC2086 # several words
		perfgroup stat -a -e "cpu-clock,$CROWD" $way --timeout 500 --format raw -o raw
		perfgroup report raw --format prometheus >all 2>err
		span=$(awk '/^perfgroup_events_total.*cpu-clock/ { printf "%.0f", $2 * 1e6 }' all)
		# The helper can lose a 4 ms slice or two to the workload, at either end.
		within "$span" 5e8 5.16e8
		grep -v cpu-clock all >out
		awk '/^perfgroup_events_total/ { print $2 }' out >totals
		is "$(wc -l <totals)" "$NR"
		truth=$(awk '/^perfgroup_events_total.*:D/ { print $2 }' out)
		# The whole PMU stands still while perf rotates.
		within "$truth" "$span * $RUNS" "$span + 1e5"
		while read -r total; do
			near "$total" "$truth" 1
		done <totals
		within "$(awk '/^perfgroup_running_ratio/ { n += $2 } END { print n }' out)" "$COUNTERS - 0.1" "$COUNTERS + 0.1"
	done
}

test_rows_hold_their_own_interval() {
	background workload spin 600000
	stat_csv -a -e "$CROWD" -I 1 --interval-count 300
	every out 'status == "scaled" && flags ~ /interpolated/ && raw == 0' 'running == 0'
	every out 'value > 500000 && value < 1500000'
	truth=$(sum out value 'event ~ /:D/')
	within "$truth" "3e8 * $RUNS" 301000000
	for event in $(seq 0 $((NR - 1))); do
		near "$(sum out value "NR % $NR == $event")" "$truth" 1
	done
}

test_real_groups_keep_their_ratio() {
	group="{$(clocks 3),instructions}"
	for target in '-a --' '--no-inherit --' --; do
		# shellcheck disable=SC2086 # several words
		stat_csv --together -e "$group,$group,$group" --metric ipc="instructions/$CLOCK" $target workload spin 200
		every out 'together == "true" && status == "scaled"'
		rows out 'event != "ipc" && group in times && times[group] != enabled " " running { exit 1 }
			{ times[group] = enabled " " running }'
		every out 'value > 0.999 && value < 1.001' 'event == "ipc"'
	done
	stat_csv -e "$group,$group,$group" -- workload spin 200
	every out 'together == "true" && status == "scaled"'
	lacks err together
}

test_surplus_pinned_events_are_errors() {
	for target in -a ''; do
		# shellcheck disable=SC2086 # may be no word
		exits 125 perfgroup stat --format csv -o out -e "$(clocks $((COUNTERS + 1)) | sed "s/$CLOCK/&:D/g")" $target -- workload spin 20
		is "$(count out 'status == "error" && value == ""') $(count out 'status == "ok"')" "1 $COUNTERS"
	done
	most=$((COUNTERS / 2 + 1))
	exits 125 perfgroup stat --format csv -o out -a -e "{$(clocks $most)}:D,{$(clocks $most)}:D" --timeout 20
	is "$(count out 'status == "error"') $(count out 'status == "ok"')" "$most $most"
}

# The host's pinned events take the counters for the last tenth of the command's time.
test_a_pinned_event_that_fails_shortly_before_the_exit_is_an_error() {
	keep hog -a -e "{$(clocks "$COUNTERS")}:D" --disabled
	stat_csv -e "$CLOCK:D" -- workload spin 200 bursts 20
	every out 'status == "ok"'
	exits 125 perfgroup stat --format csv -o out -e "$CLOCK:D" -- \
		sh -c 'workload spin 200; perfgroup enable hog; exec workload spin 20'
	every out 'status == "error" && value == ""'
}

test_a_group_that_never_gets_on() {
	pinned="{$(clocks $((COUNTERS - 2)))}:D" crowded_out="{$(clocks 4)}"
	for events in "$pinned,$crowded_out" "$crowded_out,$pinned"; do
		stat_csv -a --together -e "$events" --timeout 50
		is "$(count out 'status == "not-counted"')" 4
		has err 'NMI watchdog'
	done
	keep never -a --together -e "$crowded_out,$pinned"
	perfgroup disable never
	perfgroup enable never
	perfgroup read never --format csv -o out
	is "$(count out 'status == "not-counted"')" 4
}

test_one_overflow_sample() {
	trigger=$CLOCK/period=1000000/
	[ "${PMU_MODEL:-}" != adl ] || trigger=cpu_core/$CLOCK,period=1000000,name=trigger/
	for target in -a ''; do
		# shellcheck disable=SC2086 # may be no word
		stat_csv -e "{$trigger,$(clocks 3)}:S" --samples 1 $target -- workload spin 50
		is "$(count out)" 4
		every out 'value > 995000 && value < 1005000 && running > 0'
		rows out 'NR == 2 { first = value } value - first > 1000 || first - value > 1000 { exit 1 }'
	done
	refused 'its own PMU' stat -a -e '{cpu-clock/period=1000000/,cycles}:S'
}

test_cgroups_under_multiplexing() {
	on_exit rmdir "$CGROUPS/a" "$CGROUPS/b"
	mkdir "$CGROUPS/a" "$CGROUPS/b"
	stat_csv -G a,b -e "cpu-clock,$(clocks $((2 * COUNTERS)))" -- \
		sh -c 'workload cgroup a spin 700 & workload cgroup b bursts 200 spin 300; wait'
	for name in a b; do
		truth=$(sum out raw "cgroup == \"$name\" && event == \"cpu-clock\"")
		every out "status == \"scaled\" && value > $truth * $RUNS && value < $truth * 1.02" \
			"cgroup == \"$name\" && event == \"$CLOCK\""
	done
}

test_a_raw_file_of_cgroups_has_estimates_and_margins() {
	make_cgroups a b
	for way in '-I 1' '-I 200 --rotate 1' '-I 500' ''; do
		# shellcheck disable=SC2086 # several words
		perfgroup stat -G st,st/a -e "cpu-clock,$(clocks $((2 * COUNTERS)))" $way --format raw -o raw -- \
			sh -c 'workload cgroup st/a spin 600 & workload cgroup st/b spin 600; wait'
		for view in '' -A; do
			# shellcheck disable=SC2086 # may be no word
			perfgroup report raw $view --format csv -o out
			for name in st st/a; do
				truth=$(sum out raw "cgroup == \"$name\" && event == \"cpu-clock\"")
				within "$(sum out value "cgroup == \"$name\" && event == \"$CLOCK\"") / (2 * $COUNTERS)" \
					"$truth * $RUNS" "$truth * 1.02"
			done
			[ "$way" = '-I 1' ] ||
				every out 'status == "scaled" && margin != ""' "cgroup == \"st\" && event == \"$CLOCK\" && tick < 3"
		done
	done
}

test_rows_that_wait_for_a_rate_come_out_when_the_group_stops() {
	keep turns -a -e "$(clocks $((2 * COUNTERS)))" -I 1
	background perfgroup watch turns --format csv -o out
	eventually has_lines out 100
	perfgroup disable turns
	sleep 2
	cp out early
	kill -TERM "$job"
	wait "$job"
	is "$(count early)" "$(count out)"
	is $(($(count out) % (2 * COUNTERS))) 0
}

run_tests
