# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# For the command's tests. Each function named test_* is one; any command that fails ends it.

HERE=$(cd "$(dirname "$0")" && pwd)
PATH=$HERE:$PATH
CGROUPS=/sys/fs/cgroup
PARAMETERS=/sys/module/perfgroup/parameters
CPUS=$(nproc)
KNOBS=/sys/module/perfgroup_test/parameters
export CGROUPS PARAMETERS CPUS
# shellcheck disable=SC1091 # the kernel's, installed beside the tests
. "$HERE/../kselftest/ktap_helpers.sh"

fail() { echo "FAILED: $*" >&2; exit 1; }

# rows FILE PROGRAM: awk over --format csv, with a variable for each column.
rows() {
	awk -F, 'NR == 1 { next } { sub(/\r$/, ""); time = $1; tick = $2; group = $3; cpu = $4; tid = $5
		comm = $6; cgroup = $7; ip = $8; event = $9; value = $10; unit = $11; raw = $12
		enabled = $13; running = $14; status = $15; together = $16; missed = $17; lost = $18
		flags = $19; run = $20; statistic = $21; margin = $22; span = $NF } '"$2" "$1"
}

# sum FILE EXPRESSION [CONDITION]. A sum of no rows is "?", which fails every comparison.
sum() { rows "$1" "${3:-1} { met++; total += $2 } END { printf met ? \"%.0f\\n\" : \"?\\n\", total }"; }

# count FILE [CONDITION]
count() { rows "$1" "${2:-1} { met++ } END { print met + 0 }"; }

is() { [ "$1" = "$2" ] || fail "got '$1', not '$2'"; }
within() { awk "BEGIN { exit !($1 >= $2 && $1 <= $3) }" || fail "$1 is not within $2 to $3"; }
at_least() { within "$1" "$2" 1e30; }
near() { within "$1" "($2) * (1 - $3 / 100)" "($2) * (1 + $3 / 100)"; }
has() { grep -q -e "$2" "$1" || fail "no '$2' in: $(head -c 2000 "$1")"; }

# Only grep's status 1 means that it read the file and found nothing.
lacks() {
	local status=0

	grep -q -e "$2" "$1" || status=$?
	[ "$status" != 0 ] || fail "'$2' is in: $(head -c 2000 "$1")"
	[ "$status" = 1 ] || fail "cannot look for '$2' in $1"
}

# every FILE CONDITION [AMONG]: there are such rows, and all of them meet it.
every() {
	at_least "$(count "$1" "${3:-1}")" 1
	[ "$(count "$1" "(${3:-1}) && !($2)")" = 0 ] ||
		fail "not $2: $(rows "$1" "(${3:-1}) && !($2)" | head -n 5)"
}

# none FILE CONDITION: there are rows, and none meets it.
none() { every "$1" "!($2)"; }

# exits STATUS COMMAND...: its standard error is left in ./err.
exits() {
	local want="$1" got=0
	shift
	"$@" 2>err || got=$?
	[ "$got" = "$want" ] || fail "status $got, not $want, from $*: $(cat err)"
}

# refused TEXT ARGUMENTS...
refused() {
	local text="$1"
	shift
	exits 125 perfgroup "$@"
	has err "$text"
}

stat_csv() { perfgroup stat --format csv -o out "$@" 2>err || fail "stat $*: $(cat err)"; }

# background COMMAND...: sets $job, and has it killed when the test ends.
background() {
	"$@" &
	job=$!
	echo "$job" >>"$WORK/jobs"
}

eventually() {
	local tries=${TRIES:-600}
	until "$@"; do
		tries=$((tries - 1))
		[ "$tries" -gt 0 ] || fail "it never came true: $*"
		sleep 0.05
	done
}

has_lines() { [ -e "$1" ] && [ "$(wc -l <"$1")" -ge "$2" ]; }

# Starts "stat" into ./out and waits until it counts, which is when it writes the header.
start_stat() {
	rm -f out
	background perfgroup stat --format csv -o out "$@" 2>err
	stat=$job
	eventually has_lines out 1
}

stop_stat() {
	kill -TERM "$stat"
	wait "$stat"
}

online() { echo "$2" >"/sys/devices/system/cpu/cpu$1/online"; }

# on_exit COMMAND: run when the test ends, however it does; the latest first.
on_exit() {
	{ echo "$*"; cat "$WORK/undo"; } >"$WORK/undo.new"
	mv "$WORK/undo.new" "$WORK/undo"
}

take_offline() {
	on_exit "online $1 1"
	online "$1" 0
}

set_limit() {
	on_exit "echo $(cat "$PARAMETERS/$1") >$PARAMETERS/$1"
	echo "$2" >"$PARAMETERS/$1"
}

# Since 6.7 a burst of faults has the kernel fetch up to 2,016 pages with interrupts off, which
# takes longer than a tick of 100 us. A short list of free pages on each CPU prevents that.
keep_page_refills_short() {
	local knob=/proc/sys/vm/percpu_pagelist_high_fraction

	[ -e $knob ] || return 0
	on_exit "echo $(cat $knob) >$knob"
	echo 100000 >$knob
}

# keep NAME ARGUMENTS...: a kept group, until the test ends.
keep() {
	on_exit perfgroup delete "$1"
	perfgroup create "$@"
}

# listed NAME KEY: what "list" says of a kept group.
listed() { perfgroup list --format json | grep "\"name\":\"$1\"" | sed "s/.*\"$2\":\"*\([a-z0-9]*\).*/\1/"; }
has_subscribers() { [ "$(listed "$1" subscribers)" = "$2" ]; }

# make_cgroups PATH...: below the cgroup "st", until the test ends.
make_cgroups() {
	on_exit "find $CGROUPS/st -depth -type d -exec rmdir {} +"
	mkdir "$CGROUPS/st"
	(cd "$CGROUPS/st" && mkdir -p . "$@")
}

# skip_unless REASON COMMAND...: for a whole file.
skip_unless() {
	local reason="$1"
	shift
	"$@" && return
	ktap_print_header
	ktap_skip_all "$reason"
	exit "$KSFT_SKIP"
}

# use_test_pmus: for a whole file.
use_test_pmus() {
	skip_unless "needs the test module" insmod "${TEST_MODULE:-/lib/modules/perfgroup_test.ko}"
	trap 'rmmod perfgroup_test' EXIT
}

# use_hardware: for a whole file, under icount. Sets CLOCK, an event of CPU 0's PMU that counts
# nanoseconds; COUNTERS, how many of those fit beside the NMI watchdog; and RUNS, the least share of
# the time for which a crowded PMU runs. It stands still at each rotation, longer with more counters.
# shellcheck disable=SC2034 # the tests read these
use_hardware() {
	CLOCK=rfefe RUNS=0.98
	case ${PMU_MODEL:-} in
	skx) COUNTERS=4 ;;
	zen4) COUNTERS=5 ;;
	spr | adl) COUNTERS=8 RUNS=0.97 ;;
	*)
		skip_unless "needs a PMU_MODEL, or the arm64 guest with ICOUNT=1" \
			grep -q 'ttyAMA0.* icount' /proc/cmdline
		CLOCK=cycles COUNTERS=7
		;;
	esac
}

# use_model: likewise, for the x86 models only, with their drivers loaded. CORE is CPU 0's PMU.
# shellcheck disable=SC2034
use_model() {
	skip_unless "needs a PMU_MODEL" test -n "${PMU_MODEL:-}"
	use_hardware
	CORE=cpu
	[ "$PMU_MODEL" != adl ] || CORE=cpu_core
	insmod /lib/modules/rapl.ko 2>/dev/null
	insmod /lib/modules/intel-cstate.ko 2>/dev/null
}

# clocks N: a list of so many of CLOCK.
clocks() { seq "$1" | sed "s/.*/$CLOCK/" | paste -sd,; }

set_watchdog() {
	on_exit "sysctl -qw kernel.nmi_watchdog=$(sysctl -n kernel.nmi_watchdog)"
	sysctl -qw kernel.nmi_watchdog="$1"
}

# lists NAME KEY VALUE
lists() { [ "$(listed "$1" "$2")" = "$3" ]; }
reapply() { perfgroup export | perfgroup apply /dev/stdin; }

replug() {
	take_offline "$1"
	online "$1" 1
}

# set_knob NAME VALUE: of the test PMUs, until the test ends.
set_knob() {
	on_exit "echo $(cat "$KNOBS/$1") >$KNOBS/$1"
	echo "$2" >"$KNOBS/$1"
}

bind_card() {
	local driver=/sys/bus/platform/drivers/pgtest_card

	echo pgtest_card >$driver/unbind
	echo pgtest_card >$driver/bind
}

# rename_card NAME: has the module take the card for another driver's, until the test ends.
rename_card() {
	on_exit bind_card
	set_knob card_name "$1"
	bind_card
}

run_one() {
	local status

	WORK=$(mktemp -d)
	chmod 755 "$WORK"
	: >"$WORK/jobs"
	: >"$WORK/undo"
	(set -e; cd "$WORK"; "$1") >"$WORK/log" 2>&1
	status=$?
	xargs -r kill -9 <"$WORK/jobs" 2>/dev/null
	# shellcheck disable=SC1091 # written by on_exit
	. "$WORK/undo" 2>/dev/null
	if [ "$status" = 0 ]; then
		ktap_test_pass "${1#test_}"
	else
		cat "$WORK/log" "$WORK/err" 2>/dev/null | head -n 40 | sed 's/^/# /'
		ktap_test_fail "${1#test_}"
	fi
	rm -rf "$WORK"
}

# ONLY in the environment is a pattern for the tests to run.
run_tests() {
	local tests name

	tests=$(sed -n 's/^\(test_[a-z0-9_]*\)().*/\1/p' "$0" | grep -e "${ONLY:-}")
	ktap_print_header
	ktap_set_plan "$(echo "$tests" | wc -l)"
	for name in $tests; do
		run_one "$name"
	done
	ktap_finished
}
