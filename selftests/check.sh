#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# check.sh SUITE...: run each, and end on "N passed, N failed". A suite is a guest's name, or one
# of those in jobs_of(). Suites are cut into jobs, which run side by side, LANES at a time; a job's
# output is shown when it ends. A job can be named too, as in "check.sh x86:module".

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/vm/lib.sh"

RESULTS=$TOP/build/results
LANES=${LANES:-$((JOBS < 4 ? JOBS : 4))}
MODELS=$(echo {x86,x86-6.12}-{skx,spr,adl,zen4} x86-5.10-skx)
mkdir -p "$RESULTS"

# jobs_of SUITE: the longest first.
jobs_of() {
	case $1 in
	host | tables | fuzz | dkms | kernels | prometheus | tools | *:*) echo "$1" ;;
	compat) echo compat:{command,programs} ;;
	library) echo library:{arm64,sanitizers,x86-skx,x86-6.12-adl,armv7,installed} ;;
	torture) echo {debug,x86-skx,x86-6.12-adl}:torture ;;
	torture-short) echo x86:torture-short arm64:torture-short ;;
	# The debug kernel takes minutes for each file of the command's tests.
	debug-short) echo debug:module ;;
	# Its instrumentation takes longer than the intervals that are timed.
	debug) echo debug:{module,stat,split,charges,options,pmu,rotate} debug-adl:{overflows,torture-short} ;;
	lockdep) echo lockdep:{module,pmu,torture-short,isolation} ;;
	clang) echo clang:{module,stat,dkms} ;;
	models) for model in $MODELS; do jobs_of "$model"; done ;;
	*-skx | *-spr | *-adl | *-zen4)
		# Every metric group takes minutes, and the kernel makes little difference to it.
		if [[ $1 == x86-6.12-* ]]; then echo "$1:metrics-all"; else echo "$1:metrics"; fi
		echo "$1":{lines,estimates,multiplex,outages,overflows,events} "library:$1"
		[[ $1 != *-adl ]] || echo "$1:hybrid"
		[[ $1 != *-skx ]] || echo "$1:resctrl"
		;;
	# The kernels that are built here have no memory cgroups and no NO_HZ_FULL.
	busy) echo {x86,x86-6.12,x86-rt}:{busy,stall,quiet} ;;
	estimates) echo {arm64,arm64-6.12}:estimates ;;
	*-quick) target "${1%-quick}" && echo "${1%-quick}":{split,stat,module,icount,rotate} ;;
	*)
		target "$1"
		echo "$1":{split,stat,storm,module,recorder,views,charges,options,topology,pmu,icount,rotate}
		[ "$KERNEL_ARCH" != arm64 ] || echo "$1":{multiplex,overflows,blame,cores}
		# It takes kprobes, and histogram triggers, which Debian 11's kernel lacks.
		[[ $1 != x86* || $1 == x86-5.10 ]] || echo "$1:locks"
		;;
	esac
}

# programs_of PART: each guest runs every program that it can, so that any skip is an error.
programs_of() {
	case $1 in
	module)
		echo {ioctl,read,stream,requests,access,random,history,description}_test
		[ "$KERNEL_ARCH" != x86 ] || echo ioctl32_test
		if [ "$TARGET" = debug ]; then echo fault_test; else echo property_test; fi
		;;
	stat)
		echo {stat,wrapper}_test.sh
		if [ "$KERNEL_ARCH" = x86 ]; then echo peer_test.sh; else echo cycles_test.sh; fi
		;;
	split)
		echo {tasks,cgroups,pods,kept,repeat}_test.sh
		# It runs the command, which is too slow there for the job "module".
		[ "$TARGET" != debug ] || echo property_test
		# Its kernel has no time namespaces.
		[ "$TARGET" = armv7 ] || echo container_test.sh
		;;
	options)
		echo {processes,metrics}_test.sh
		[ "$KERNEL_ARCH" != x86 ] || echo {perf_options,top}_test.sh
		;;
	topology) echo topology_test.sh ;;
	charges) echo {charges,waits}_test.sh ;;
	blame | locks | isolation) echo "$1_test.sh" ;;
	recorder)
		echo {dump,trigger}_test.sh
		[ "$KERNEL_ARCH" != arm64 ] || echo table_metrics_test.sh
		;;
	pmu)
		echo {pmu,hybrid,braces,lasting,verify}_test.sh
		echo {wrap,hotplug,revoke}_test
		# The kernels that are built here cannot hibernate.
		[[ $TARGET != x86* ]] || echo hibernate_test
		;;
	cores) echo hybrid_test.sh ;;
	outages) echo {hotplug,x86_package,suspend}_test x86_outage_test.sh ;;
	overflows) echo overflow_test ;;
	multiplex)
		echo multiplex_test.sh
		[ -z "${PMU_MODEL:-}" ] || echo x86_braces_test.sh rotate_tasks_test
		;;
	storm | busy | quiet | views) echo "$1_test.sh" ;;
	stall) echo stall_test.sh {fairness,deliveries}_test ;;
	icount) echo timing_test.sh ;;
	rotate)
		echo rotate_test
		# Before 6.2 perf does not multiplex the test module's core PMUs.
		[[ $TARGET == @(x86|x86-5.10) ]] || echo rotate_tasks_test
		;;
	events | lines | metrics | hybrid | resctrl) echo "x86_$1_test.sh" ;;
	metrics-all) echo x86_metrics_test.sh ;;
	estimates) echo rotate_cost_test estimates_test.sh ;;
	*) die "a guest has no job called '$1'" ;;
	esac
}

# in_guest COMMAND: takes the guest's settings from the environment.
in_guest() {
	echo "$1" >"$JOB.sh"
	CONSOLE=$JOB.console "$VM/run.sh" "$JOB.sh"
}

# torture GOAL...: ends at the first warning, as a hang may follow it.
torture() {
	in_guest "sysctl -qw kernel.panic_on_warn=1 && /kselftest/perfgroup/torture ${SEED:-1} $*"
}

# guest TARGET PART
guest() {
	local programs

	target "$1"
	"$VM/build.sh" "$TARGET" >&2
	export TARGET SMP=4 ICOUNT=0 PARALLEL=0 TIMEOUT=1800
	[ "$TARGET" != debug ] || TIMEOUT=5400
	case $2 in
	icount | recorder | views | demo | storm | busy | stall | estimates | multiplex | overflows) SMP=1 ICOUNT=1 ;;
	blame) SMP=2 ICOUNT=1 ;;
	cores) ICOUNT=1 ;;
	rotate | options | charges) SMP=2 ;;
	events | lines | metrics-all) SMP=2 ;;
	metrics) export SMP=2 CMDLINE=METRIC_GROUPS=few ;;
	topology) [ "$KERNEL_ARCH" != x86 ] || export QEMU_FLAGS='-smp sockets=2,cores=2' ;;
	isolation) export CMDLINE=isolcpus=3 ;;
	quiet) export CMDLINE='isolcpus=2,3 nohz_full=2,3' ;;
	pmu) [ "$KERNEL_ARCH" != x86 ] || SMP=2 ;;
	# The last CPU is a package of its own, and Alder Lake's only Atom. One more is possible.
	outages | hybrid | resctrl) export SMP=3 QEMU_FLAGS='-smp sockets=2,cores=2,maxcpus=4' ;;
	esac
	case $2 in
	torture) PARALLEL=1 TIMEOUT=7200 torture 1000000 20000 500 200 ;;
	demo) in_guest "$(cat "$TOP/selftests/demo.sh")" >&2 && printf '1..1\nok 1 demo\n' ;;
	torture-short) TIMEOUT=900 torture 20000 500 10 5 ;;
	*)
		programs=$(programs_of "$2")
		# shellcheck disable=SC2086 # a word each
		in_guest "/kselftest/run_kselftest.sh$(printf ' -t perfgroup:%s' $programs)"
		;;
	esac
}

# Prints the job's TAP.
run_job() {
	case $1 in
	host) "$TOP/selftests/host/run.sh" ;;
	tables) METRIC_MODELS=all "$TOP/selftests/host/run.sh" test_vendor_metrics.py ;;
	newest:tables)
		"$VM/prepare.sh" newest >&2
		METRIC_TABLES=$CACHE/kernel-newest/build/tools/perf/pmu-events/arch run_job tables
		;;
	fuzz) "$TOP/selftests/host/fuzz.sh" ;;
	dkms | kernels | prometheus) "$TOP/selftests/install/$1.sh" ;;
	*:dkms) "$TOP/selftests/install/dkms.sh" "${1%:*}" ;;
	tools) "$TOP/selftests/tools_test.sh" ;;
	compat:*) "$TOP/selftests/compat/check.sh" "${1#*:}" ;;
	library:*) "$TOP/selftests/library/run.sh" "${1#*:}" ;;
	*) guest "${1%:*}" "${1#*:}" ;;
	esac
}

files_of() { echo "$RESULTS/${1/:/-}"; }

# judge JOB: runs it, shows what happened in one piece, and leaves its two counts in a file.
judge() {
	local status passed failed

	JOB=$(files_of "$1")
	flock "$RESULTS/lock" echo "==> $1 starts: see ${JOB#"$TOP/"}.{log,tap}"
	# Not as a condition, where the shell would ignore "set -e" all the way down.
	set +e
	(set -e; run_job "$1") >"$JOB.tap" 2>"$JOB.log"
	status=$?
	set -e
	awk -f "$TOP/selftests/tap.awk" "$JOB.tap" >"$JOB.verdict" || true
	read -r passed _ failed _ < <(tail -n 1 "$JOB.verdict")
	[ "$status" = 0 ] || [ "$failed" != 0 ] || failed=1
	{
		flock 9
		cat "$JOB.log"
		grep -aE '^(not )?ok ' "$JOB.tap" || true
		if [ "$failed" != 0 ]; then
			grep -aB 15 -E '^(# )?not ok' "$JOB.tap" | head -n 150 || true
			head -n -1 "$JOB.verdict"
		fi
		echo "==> $1: passed $passed, failed $failed, status $status, in $SECONDS s"
	} 9>"$RESULTS/lock"
	echo "$passed $failed" >"$JOB.counts"
}

if [ "${1:-}" = --judge ]; then
	judge "$2"
	exit
fi

QUEUE=() LATE=() SLOW_KERNELS=()
NAMES=$(for suite; do jobs_of "$suite" || exit; done)
for job in $(xargs -n 1 <<<"$NAMES" | awk '!seen[$0]++'); do
	rm -f "$(files_of "$job").counts"
	case $job in
	debug[-:]* | newest[-:]* | lockdep:* | clang:*)
		LATE+=("$job")
		[[ " ${SLOW_KERNELS[*]} " == *" ${job%%[-:]*} "* ]] || SLOW_KERNELS+=("${job%%[-:]*}")
		;;
	*) QUEUE+=("$job") ;;
	esac
done
QUEUE+=("${LATE[@]}")
[ ${#QUEUE[@]} != 0 ] || die "usage: check.sh SUITE..."

# Kernels that take a build get the time that the other jobs leave. If one fails here, the jobs
# that need it try again, and report.
for kernel in "${SLOW_KERNELS[@]}"; do
	[ -e "$CACHE/kernel-$kernel/.stamp" ] ||
		say "building the $kernel kernel meanwhile: allow 20 minutes on two cores"
	env --default-signal=INT nice -n 19 "$VM/prepare.sh" "$kernel" >"$RESULTS/$kernel-kernel.log" 2>&1 &
done
printf '%s\n' "${QUEUE[@]}" | xargs -P "$LANES" -n 1 "$0" --judge || true
wait

PASSED=0 FAILED=0
for job in "${QUEUE[@]}"; do
	read -r passed failed <"$(files_of "$job").counts" || passed=0 failed=1
	[ "$failed" = 0 ] || echo "$job failed"
	PASSED=$((PASSED + passed)) FAILED=$((FAILED + failed))
done
echo "$PASSED passed, $FAILED failed"
[ "$FAILED" = 0 ] && [ "$PASSED" != 0 ]
