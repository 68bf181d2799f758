#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# check.sh SUITE...: run each, and end on "N passed, N failed". A suite is a guest's name, or one
# of those at the end of this file.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/vm/lib.sh"

RESULTS=$TOP/build/results
MODULE_TESTS=({ioctl,read,stream,access,random}_test)
PASSED=0 FAILED=0
mkdir -p "$RESULTS"

# judge NAME COMMAND...: the command prints TAP.
judge() {
	local name=$1 start=$SECONDS status=0 passed failed
	shift
	say "$name"
	"$@" | tee "$RESULTS/$name.tap" | grep --line-buffered -E '^(not )?ok ' || status=$?
	awk -f "$TOP/selftests/tap.awk" "$RESULTS/$name.tap" >"$RESULTS/$name.verdict" || true
	read -r passed _ failed _ < <(tail -n 1 "$RESULTS/$name.verdict")
	[ "$status" = 0 ] || [ "$failed" != 0 ] || failed=1
	if [ "$failed" != 0 ]; then
		grep -B 15 -E '^(# )?not ok' "$RESULTS/$name.tap" | head -n 150 || true
		head -n -1 "$RESULTS/$name.verdict"
	fi
	say "$name: passed $passed, failed $failed, status $status, in $((SECONDS - start)) s"
	PASSED=$((PASSED + passed)) FAILED=$((FAILED + failed))
}

# in_guest NAME COMMAND: takes the guest's settings from the environment.
in_guest() {
	echo "$2" >"$RESULTS/$1.sh"
	judge "$1" "$VM/run.sh" "$RESULTS/$1.sh"
}

kselftests() {
	local name=$1
	shift
	in_guest "$name" "/kselftest/run_kselftest.sh$(printf ' -t perfgroup:%s' "$@")"
}

# Each guest runs every program that it can, so that any skip is an error.
guest() {
	local programs=("${MODULE_TESTS[@]}" {stat,pmu,tasks,cgroups,kept}_test.sh)
	local timed=(timing_test.sh)

	export TARGET=$1 TIMEOUT=1800
	"$VM/build.sh" "$TARGET"
	case $TARGET in
	arm64) programs+=(cycles_test.sh) timed+=(multiplex_test.sh) ;;
	armv7) programs+=(cycles_test.sh) ;;
	# Its instrumentation takes longer than the intervals that are timed.
	debug) programs+=(ioctl32_test peer_test.sh fault_test) timed=() TIMEOUT=5400 ;;
	*) programs+=(ioctl32_test peer_test.sh) ;;
	esac
	SMP=4 ICOUNT=0 kselftests "$TARGET" "${programs[@]}"
	[ ${#timed[@]} = 0 ] || SMP=1 ICOUNT=1 kselftests "$TARGET-icount" "${timed[@]}"
}

# The debug kernel takes minutes for each file of CLI tests; these programs drive the module alone.
debug_short() {
	"$VM/build.sh" debug
	TARGET=debug SMP=4 ICOUNT=0 TIMEOUT=1800 kselftests debug-short \
		"${MODULE_TESTS[@]}" ioctl32_test fault_test
}

# torture READS HOTPLUG_CYCLES RELOADS SECONDS: ends at the first warning, as a hang may follow it.
torture() {
	"$VM/build.sh" debug
	TARGET=debug SMP=4 ICOUNT=0 TIMEOUT=$4 in_guest torture \
		"sysctl -qw kernel.panic_on_warn=1 && /kselftest/perfgroup/torture ${SEED:-1} $1 $2 $3"
}

for suite; do
	case $suite in
	host) judge host "$TOP/selftests/host/run.sh" ;;
	fuzz) judge fuzz "$TOP/selftests/host/fuzz.sh" ;;
	dkms | prometheus) judge "$suite" "$TOP/selftests/install/$suite.sh" ;;
	debug-short) debug_short ;;
	torture) torture 1000000 500 200 7200 ;;
	torture-short) torture 20000 10 5 900 ;;
	*) guest "$suite" ;;
	esac
done
echo "$PASSED passed, $FAILED failed"
[ "$FAILED" = 0 ] && [ "$PASSED" != 0 ]
