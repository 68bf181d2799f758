#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Totals that have been kept up by the fast path, or have counted for years.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

use_test_pmus

# First, while the boxes are on a CPU that can go offline. The columns are how often the fast
# path was taken before and after the upset, how often it was left, and how often it was wrong.
test_the_fast_path_agrees_with_the_slow_one() {
	cat /sys/kernel/debug/perfgroup_test/fast >out
	cat out
	is "$(awk '$3 > 0 && $9 == 0 { printf "%s:%d%d ", $1, ($5 > 0), ($7 > 0) }' out)" \
		'steady:10 pause:11 task:11 rotation:11 migration:11 hotplug:01 '
}

# A step is 3 * 2^28 J, and six of them pass 2^64 units.
test_energy_passes_64_bits() {
	keep st -a -I 20 -e pgtest_box_0/energy/
	background perfgroup watch st --format csv -o out 2>err
	eventually has_lines out 3
	for _ in 1 2 3 4 5 6 7; do
		echo $((3 << 60)) >"$KNOBS/energy_step"
		eventually has_lines out $(($(wc -l <out) + 3))
	done
	joules=$((7 * (3 << 28)))
	every out 'status == "ok"'
	within "$(sum out value)" "$joules" "$joules + 1000"
	perfgroup read st --format csv >sum
	every sum "status == \"ok\" && value >= $joules && value < $joules + 1000"
}

run_tests
