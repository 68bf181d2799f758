#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The summary of repeated runs, when the runs differ in their cgroups.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/kselftest/command/truth.sh
. "$HERE/truth.sh"

# Each run makes "each" twice, for 2 units and then 3. All but the last make "early", for 7.
test_a_cgroup_that_the_last_run_lacks() {
	make_parent
	cat >run <<-'END'
		use() { workload mkdirs "st/$1" 1 cgroup "st/${1}0" units "$2" cgroup . rmdirs "st/$1" 1; }
		echo >>runs
		use each 2
		use each 3
		[ "$(wc -l <runs)" = 3 ] || use early 7
	END
	stat_csv -r 3 --for-each-cgroup 'st/.*' -e "$UNIT,cs,faults" -- sh run
	grep -e ^time -e "$UNIT.*,mean" out >means
	is "$(count means)" 2
	every means 'value == 5 && flags !~ /partial/' 'cgroup == "st/each0"'
	every means 'value == 7 && flags ~ /partial/' 'cgroup == "st/early0"'
}

run_tests
