#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Hardware counters, on QEMU's arm64 PMU: seven counters, and a cycle each nanosecond.

# shellcheck source=selftests/kselftest/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs the arm64 guest with ICOUNT=1" grep -q 'ttyAMA0.* icount' /proc/cmdline

cycles() { printf 'cycles,%.0s' $(seq $(($1 - 1))); echo cycles; }

test_twice_as_many_events_as_counters() {
	background workload spin 600000
	for way in '-I 100us' '-I 1' '-I 100' ''; do
		# shellcheck disable=SC2086 # several words
		perfgroup stat -a -e "cycles:D,$(cycles 12)" $way --timeout 500 --format raw -o raw
		perfgroup report raw --format prometheus >out 2>err
		awk '/^perfgroup_events_total/ { print $2 }' out >totals
		is "$(wc -l <totals)" 13
		truth=$(awk '/^perfgroup_events_total.*cycles:D/ { print $2 }' out)
		# The whole PMU stands still while perf rotates.
		within "$truth" 490000000 501000000
		while read -r total; do
			near "$total" "$truth" 1
		done <totals
		within "$(awk '/^perfgroup_running_ratio/ { n += $2 } END { print n }' out)" 6.9 7.1
	done
}

test_rows_hold_their_own_interval() {
	background workload spin 600000
	stat_csv -a -e "cycles:D,$(cycles 12)" -I 1 --interval-count 300
	every out 'status == "scaled" && flags ~ /interpolated/ && raw == 0' 'running == 0'
	every out 'value > 500000 && value < 1500000'
	truth=$(sum out value 'event == "cycles:D"')
	within "$truth" 294000000 301000000
	for event in $(seq 0 12); do
		near "$(sum out value "NR % 13 == $event")" "$truth" 1
	done
}

test_real_groups_keep_their_ratio() {
	group='{cycles,cycles,cycles,instructions}'
	for target in '-a --' '--no-inherit --' --; do
		# shellcheck disable=SC2086 # several words
		stat_csv --together -e "$group,$group,$group" --metric ipc=instructions/cycles $target workload spin 200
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
		exits 125 perfgroup stat --format csv -o out -e "$(cycles 8 | sed 's/cycles/&:D/g')" $target -- workload spin 20
		is "$(count out 'status == "error" && value == ""') $(count out 'status == "ok"')" '1 7'
	done
	exits 125 perfgroup stat --format csv -o out -a -e "{$(cycles 4)}:D,{$(cycles 4)}:D" --timeout 20
	is "$(count out 'status == "error"') $(count out 'status == "ok"')" '4 4'
}

test_a_group_that_never_gets_on() {
	stat_csv -a --together -e "{$(cycles 5)}:D,{$(cycles 4)}" --timeout 50
	is "$(count out 'status == "not-counted"')" 4
	has err 'NMI watchdog'
}

test_one_overflow_sample() {
	for target in -a ''; do
		# shellcheck disable=SC2086 # may be no word
		stat_csv -e '{cycles/period=1000000/,cycles,cycles,cycles}:S' --samples 1 $target -- workload spin 50
		is "$(count out)" 4
		every out 'value > 995000 && value < 1005000 && running > 0'
		rows out 'NR == 2 { first = value } value - first > 1000 || first - value > 1000 { exit 1 }'
	done
	refused 'its own PMU' stat -a -e '{cpu-clock/period=1000000/,cycles}:S'
}

test_cgroups_under_multiplexing() {
	on_exit rmdir "$CGROUPS/a" "$CGROUPS/b"
	mkdir "$CGROUPS/a" "$CGROUPS/b"
	stat_csv -G a,b -e "cpu-clock,$(cycles 14)" -- \
		sh -c 'workload cgroup a spin 700 & workload cgroup b bursts 200 spin 300; wait'
	for name in a b; do
		truth=$(sum out raw "cgroup == \"$name\" && event == \"cpu-clock\"")
		every out "status == \"scaled\" && value > $truth * 0.98 && value < $truth * 1.02" \
			"cgroup == \"$name\" && event == \"cycles\""
	done
}

test_rows_that_wait_for_a_rate_come_out_when_the_group_stops() {
	keep turns -a -e "$(cycles 14)" -I 1
	background perfgroup watch turns --format csv -o out
	eventually has_lines out 100
	perfgroup disable turns
	sleep 2
	cp out early
	kill -TERM "$job"
	wait "$job"
	is "$(count early)" "$(count out)"
	is $(($(count out) % 14)) 0
}

run_tests
