#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The compact stream of histories and raw files: exact counts by CPU, and the parents' sums.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/kselftest/command/truth.sh
. "$HERE/truth.sh"

skip_unless "needs two CPUs" [ "$CPUS" -ge 2 ]

LOAD='name mover cgroup st/a/x cpu 0 units 300 sleep 20 cpu 1 units 500 cgroup st/a/y units 70'
LOAD="$LOAD cpu 0 cgroup st/b units 9"

replay() { perfgroup report raw --format csv -o out "$@" 2>err || fail "report $*: $(cat err)"; }

# by_cpu COLUMN NAME: the units of that cgroup or comm on CPU 0, on CPU 1, and elsewhere.
by_cpu() {
	rows out "$1 == \"$2\" && event == \"$UNIT\" { n[cpu == \"0\" || cpu == \"1\" ? cpu : 2] += value }
		END { print n[0] + 0, n[1] + 0, n[2] + 0 }"
}

units_of() { sum out value "$1 == \"$2\" && event == \"$UNIT\""; }

cgroups_have_their_cpus() {
	replay -A
	is "$(by_cpu cgroup st/a/x), $(by_cpu cgroup st/a), $(by_cpu cgroup st)" '300 500 0, 300 570 0, 309 570 0'
	every out 'status == "ok" && lost == 0'
	replay -C 1
	is "$(units_of cgroup st/a/x) $(units_of cgroup st)" '500 570'
	none out 'cgroup == "st/b" && event ~ /getppid/ && value > 0'
	every out 'status == "ok" && cpu == "" && lost == 0'
	replay
	is "$(units_of cgroup st/a) $(units_of cgroup st)" '870 879'
}

tasks_have_their_cpus() {
	replay -A
	is "$(by_cpu comm mover)" '309 570 0'
	is "$(count out "comm == \"mover\" && event == \"$UNIT\" && status == \"gone\"")" 1
	replay -C 0
	is "$(units_of comm mover)" 309
}

test_a_raw_file_keeps_the_cpus() {
	make_cgroups a/x a/y b
	for way in '-I 2' '-I 100' ''; do
		# shellcheck disable=SC2086 # several words
		perfgroup stat --for-each-cgroup 'st.*' -e "$UNIT,cpu-clock" $way --format raw -o raw -- workload $LOAD
		cgroups_have_their_cpus
		for rows in --per-thread --per-process; do
			# shellcheck disable=SC2086 # several words
			perfgroup stat -a $rows -e "$UNIT" $way --format raw -o raw -- workload $LOAD
			tasks_have_their_cpus
		done
	done
}

has_passed() { [ "$(listed "$1" history_held_ns)" -ge "$2" ]; }

# dump_all NAME: once the ticks so far are complete.
dump_all() {
	eventually has_passed "$1" $(($(listed "$1" history_held_ns) + 300000000))
	perfgroup dump "$1" -o raw
}

test_a_dump_keeps_the_cpus() {
	make_cgroups a/x a/y b
	for interval in 2 100; do
		keep "st.cgroups$interval" --for-each-cgroup 'st.*' -e "$UNIT,cpu-clock" -I $interval --history 600s
		keep "st.threads$interval" -a --per-thread -e "$UNIT" -I $interval --history 600s
	done
	eventually has_passed st.threads100 1
	# shellcheck disable=SC2086 # several words
	workload $LOAD
	for interval in 2 100; do
		dump_all "st.cgroups$interval"
		cgroups_have_their_cpus
		dump_all "st.threads$interval"
		tasks_have_their_cpus
	done
	replay -A -I 200
	is "$(by_cpu comm mover)" '309 570 0'
}

has_all() { [ "$(units_of cgroup st)" = "$1" ]; }

test_a_watch_has_the_cpus_beside_readers_of_samples() {
	make_cgroups a/x a/y b
	keep st --for-each-cgroup 'st.*' -e "$UNIT" -I 5 --history 600s
	background perfgroup watch st -A --format csv -o divided
	background perfgroup watch st --format csv -o whole
	background perfgroup watch st -I 50 --format csv -o slow
	for file in divided whole slow; do eventually has_lines $file 1; done
	sleep 0.2
	# shellcheck disable=SC2086 # several words
	workload $LOAD
	for file in whole slow divided; do
		ln -sf $file out
		eventually has_all 879
	done
	is "$(by_cpu cgroup st/a)" '300 570 0'
	rm out
	dump_all st
	replay
	# Both forms give the same rows, tick by tick.
	rows whole 'value { print tick, cgroup, value, status }' >want
	rows out 'value { print tick, cgroup, value, status }' | diff want -
}

# The module has to add up what leaves a history, for the ancestors too.
test_what_leaves_a_history_is_in_its_baseline() {
	make_cgroups a/x a/y b
	keep st --for-each-cgroup 'st.*' -e "$UNIT,cpu-clock" -I 2 --history 100ms
	# shellcheck disable=SC2086 # several words
	workload $LOAD
	rmdir "$CGROUPS/st/a/y"
	sleep 1
	perfgroup dump st -o raw
	replay
	is "$(count out)" 0
	perfgroup report raw --format prometheus >dumped
	perfgroup read st --format prometheus >totals
	grep '_total{.*cgroup=' totals | sort >want
	has want "cgroup=\"st/a\".* 870$"
	grep '_total{.*cgroup=' dumped | sort | diff want -
}

test_a_chain_with_more_ancestors_than_one_attribute_names() {
	make_parent
	deepest=st$(printf '/d%.0s' $(seq 300))
	mkdir -p "$CGROUPS/$deepest"
	perfgroup stat --for-each-cgroup 'st.*' -e "$UNIT" -I 20 --format raw -o raw -- \
		sh -c "echo 0 >$CGROUPS/$deepest/cgroup.procs && exec workload cpu 1 units 77"
	replay -C 1
	tally out
	is "$(tallied 1) $(tallied 1 'units == 77') $(tallied 1 "name == \"$deepest\"")" '301 301 1'
}

# A CPU has fewer charges than these cgroups, so it logs one at nearly every switch.
test_a_long_tick_does_not_grow_with_its_switches() {
	make_parent
	workload mkdirs st/ 300
	for way in '-I 60s' ''; do
		# shellcheck disable=SC2086 # several words
		perfgroup stat --for-each-cgroup 'st.*' -e "$UNIT" $way --format raw -o raw -- \
			workload swarm-in st/ 300 laps 100 disband
		# Each has three samples, and its held and its last charges. A switch's would be 16 bytes.
		within "$(wc -c <raw)" 1 "300 * (3 * 120 + 2 * (56 + 16 * $CPUS)) + 8192"
		replay -A
		every out 'cpu != ""'
		tally out
		is "$(tallied 1 'lap && units == 100 * lap') $(tallied units 'name == "st"')" "300 $(swarm_units 300 100)"
	done
}

test_a_stalled_reader_loses_cpus_but_no_counts() {
	make_parent
	workload mkdirs st/ 100
	keep st --for-each-cgroup 'st.*' -e "$UNIT" -I 2 --readers 4242
	set_sysctl net.core.rmem_max 16384
	background workload user 65534 4242 exec perfgroup watch st --format=raw -o - >raw
	reader=$job
	eventually [ -s raw ]
	sleep 0.1
	kill -STOP "$reader"
	workload swarm-in st/ 100 laps 100 disband
	workload rmdirs st/ 50
	sleep 0.5
	kill -CONT "$reader"
	sleep 1
	kill -TERM "$reader"
	wait "$reader"
	replay
	tally out
	is "$(tallied 1 'lap && units == 100 * lap') $(tallied gone)" '100 50'
	is "$(tallied units 'name == "st"')" "$(swarm_units 100 100)"
	at_least "$(sum out lost)" 1
	replay -A
	is "$(units_of cgroup st)" "$(swarm_units 100 100)"
	every out 'lost > 0' 'cpu == "" && value > 0'
	replay -C 0
	every out 'flags ~ /partial/' 'lost > 0 && cgroup == "st"'
}

run_tests
