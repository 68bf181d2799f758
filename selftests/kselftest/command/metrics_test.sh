#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Metrics and the table's ratios, from software events.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

# word FILE PATTERN N: the Nth word of the lines that match; 0 or less counts from the last.
word() { awk "/$2/ { print \$($3 > 0 ? $3 : NF + $3) }" "$1"; }

test_the_table_of_a_command() {
	perfgroup stat -e task-clock,faults -o out -- workload faults 500 spin 100
	has out "Counts for 'workload faults 500 spin 100':"
	clock="$(word out task-clock 1) / 1000"
	near "$(word out 'CPUs utilized' -2)" "$clock / $(word out elapsed 1)" 2
	at_least "$(word out 'seconds user' 1) + $(word out 'seconds sys' 1)" 0.001
	has out 'faults .*# .*/sec$'
}

# The runs make 1000, 2000 and 3000 faults, and some that they all have.
test_the_spread_of_repeated_runs() {
	# shellcheck disable=SC2016 # for the inner shell
	perfgroup stat -r 3 -e faults -o out -- \
		sh -c 'echo >>runs; exec workload faults $(($(wc -l <runs) * 1000))'
	# The faults that all runs have differ by 15 at most, as the address space is random.
	near "$(word out '# stddev' 1)" 1000 1.5
	near "$(word out 'faults.*# mean \+-' 0 | tr -d %)" \
		"100 * $(word out '# stddev' 1) / 1.732 / $(word out 'faults.*# mean' 1)" 1
	has out '^ [0-9.]* seconds elapsed  # mean +- [0-9.]*%$'
}

test_kept_metrics_reach_every_reader() {
	echo "m -C 0 -I 20 -M CPUs_utilized --metric 'each=CPUs_utilized * #num_cpus_online;1 CPUs'" >conf
	on_exit perfgroup delete m
	perfgroup apply conf
	is "$(perfgroup export | grep -c -e '-M CPUs_utilized --metric .*#num_cpus_online')" 1
	perfgroup watch m --interval-count 3 --format raw -o raw
	perfgroup report raw --format csv >reported
	perfgroup read m --format csv >totals
	perfgroup watch m --interval-count 3 --format csv >watched
	for file in reported totals watched; do
		every $file 'value > 0' 'event == "CPUs_utilized"'
		every $file 'unit == "CPUs"' 'event == "each"'
		near "$(sum $file 'value * 1e6' 'event == "each"')" \
			"$(sum $file 'value * 1e6' 'event == "CPUs_utilized"')" 0.01
	done
}

test_a_bad_metric_keeps_nothing() {
	on_exit perfgroup delete m
	refused "unknown name .*'fault'" create m -a -e cs,faults --metric x=cs/fault
	is "$(perfgroup export)" ""
}

run_tests
