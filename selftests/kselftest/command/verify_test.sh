#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# doctor --verify, on this machine's PMUs and those of the test module.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

use_test_pmus

# says STATUS PMU CHECK...
says() {
	local status="$1" pmu="$2" check
	shift 2
	for check; do
		grep -q "^$status  *$pmu  *$check " out || fail "not $status: $(grep " $pmu " out)"
	done
}

# Hides all other PMUs from the command, to save time.
only_pmus() {
	local pmu devices=bus/event_source/devices

	mkdir -p sys/$devices
	for pmu; do
		ln -s "/sys/$devices/$pmu" sys/$devices/
	done
	export SYSFS_PATH="$PWD/sys"
}

test_honest_pmus_agree() {
	perfgroup doctor --verify >out || fail "$(grep disagree out)"
	for pmu in software tracepoint; do
		says agrees $pmu totals reads ticks attribution overflow
	done
	# On 32-bit Arm, perf has no breakpoints for a whole CPU.
	case $(uname -m) in
	armv*) says unchecked breakpoint totals ;;
	*) says agrees breakpoint totals ;;
	esac
	says agrees pgtest_big totals reads ticks attribution
	says unchecked pgtest_big overflow
	says agrees pgtest_box_0 totals reads ticks
	lacks out 'pgtest_box_0  *attribution'
	for pmu in /sys/bus/event_source/devices/*; do
		has out "^[a-z]*  *${pmu##*/}  *totals"
	done
}

# All of the load is on the CPU that is verified. On others, it would have the emulator stop this
# one for tens of milliseconds between two reads, while the test PMU's clock runs on.
test_a_busy_machine_is_no_disagreement() {
	only_pmus software pgtest_big pgtest_card
	for _ in 1 2; do
		background workload cpu 0 spin 600000
	done
	taskset 1 perfgroup doctor --verify >out || fail "$(grep disagree out)"
	says agrees software totals
}

test_a_pmu_that_lies_fails() {
	only_pmus software pgtest_big pgtest_box_0
	set_knob lie 30
	exits 125 perfgroup doctor --verify --format json >found
	has found '^{"usable":false.*"check":"verify","status":"error"'
	tr '{' '\n' <found | awk -F '"' '$2 == "pmu" { print $12, $4, $8, $0 }' >out
	says disagrees pgtest_big totals ticks attribution
	says disagrees pgtest_box_0 totals ticks
	says agrees software totals
}

test_a_pmu_that_counts_again_at_each_read_fails() {
	only_pmus software pgtest_big pgtest_box_0
	set_knob recount 1
	exits 125 perfgroup doctor --verify >out
	for pmu in pgtest_big pgtest_box_0; do
		says disagrees $pmu reads
		says unchecked $pmu totals
	done
}

test_one_that_the_module_knows_agrees() {
	set_knob recount 1
	rename_card amd_iommu_99
	only_pmus amd_iommu_99
	perfgroup doctor --verify >out || fail "$(cat out)"
	says agrees amd_iommu_99 reads
	says unchecked amd_iommu_99 totals
}

test_a_pmu_without_free_counters_is_no_pass() {
	only_pmus pgtest_box_0
	set_knob fail_add 1
	exits 125 perfgroup doctor --verify >out
	has out '^error  *verify.* 0 agree, 0 disagree, 1 unchecked'
	has out '^unchecked  *pgtest_box_0 .*free counters'
}

run_tests
