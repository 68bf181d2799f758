#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Naming and placing events on x86's own drivers. On adl, CPU 0 is a big core and CPU 1 an Atom.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

use_model
skip_unless "needs two CPUs" test "$CPUS" = 2

DEVICES=/sys/bus/event_source/devices
# 120 ms in which user and kernel mode alternate, so that any part of it is like the whole.
STEADY=$(seq 200 | sed 's/.*/spin 5e5 sys 300/')

# measure ARGUMENTS...: counts $LOAD, or else the steady one, on CPU 0, and sets $user and $kernel to its ns.
measure() {
	# shellcheck disable=SC2086 # the steps are words
	taskset 1 perfgroup stat --format csv -o out "$@" -- model ${LOAD:-$STEADY} truth-on 0 \
		>truth 2>err || fail "stat $*: $(cat err)"
	user=$(sed 's/.*user_ns=\([0-9]*\).*/\1/' truth)
	kernel=$(sed 's/.*kernel_ns=\([0-9]*\).*/\1/' truth)
}

value_of() { sum out value "NR == $1 + 1"; }

test_all_aliases_are_listed() {
	perfgroup events '*/*/' >listed
	for alias in "$DEVICES"/cpu*/events/*; do
		case $alias in *.scale | *.unit) continue ;; esac
		has listed "^$(echo "$alias" | cut -d/ -f6,8)/ "
	done
}

test_all_the_cpu_term_limits_an_event() {
	local events=instructions/cpu=0,name=a/u,instructions/cpu=1,name=b/u,instructions:u

	for target in -a --all-user; do
		stat_csv $target -e $events -- taskset 1 model spin 4e7 cpu 1 spin 2e7
		every out 'status == "ok"'
		near "$(value_of 1)" 4e7 3
		near "$(value_of 2)" 2e7 3
		near "$(value_of 3)" "$(value_of 1) + $(value_of 2)" 0.1
	done
	keep st -a -e $events
	model cpu 1 spin 2e7
	perfgroup read st -A --format csv >out
	is "$(rows out '{ print cpu event }' | xargs)" '0a 0instructions:u 1b 1instructions:u'
}

test_all_each_cpu_stands_for_its_package() {
	is "$(cat $DEVICES/power/cpumask)" 0
	stat_csv -C 1 -e power/energy-pkg/ --timeout 500
	near "$(value_of 1)" 10 10
}

test_skx_a_starved_event_names_the_kept_group() {
	keep st -a -e r11,r12,r13,r14,r15,r16,r17,r18
	keep st.soft -a -e cs
	measure -e r21
	every out 'status == "not-counted"'
	has err "in use by the kept group 'st';"
}

test_intel_each_core_has_a_row_for_its_idle_states() {
	stat_csv -a --per-core -e cstate_core/c6-residency/ -- model cpu 1 spin 1e8
	is "$(count out)" 2
	near "$(value_of 1)" 1e8 5
	within "$(value_of 2)" 0 5e6
	keep st -a -e cstate_core/c6-residency/
	perfgroup read st --per-core --format csv >out
	is "$(count out)" 2
}

# Of 12 slots in a ns, user mode retires in 40%, and kernel mode waits for the back end in 40%.
test_topdown_each_keeps_its_modifiers() {
	for events in topdown-retiring:u,topdown-be-bound:k,slots '{topdown-retiring:u,r8300:k,slots}'; do
		for target in --rotate=1ms '-C 0'; do
			# shellcheck disable=SC2086 # an option and its value
			measure $target -e "$events"
			near "$(value_of 1)" "4.8 * $user" 10
			# The exec is outside the truth, and is scaled up if it falls into a turn.
			within "$(value_of 2)" "4.8 * $kernel * 0.85" "4.8 * ($kernel * 1.15 + 5e6)"
			near "$(value_of 3)" "12 * ($user + $kernel)" 10
		done
	done
}

# The driver does not restore a slots counter that stopped at 0, as one for user mode can.
test_topdown_an_idle_group_takes_nothing_from_the_next() {
	for other in slots topdown-retiring:k; do
		measure -C 1 -e topdown-be-bound:u,$other
		within "$(value_of 1)" 0 1000
		for target in '-G /' '-I 1'; do
			# shellcheck disable=SC2086 # an option and its value
			measure $target -e topdown-be-bound:u,$other
			near "$(sum out value 'event ~ /be-bound/')" "3.6 * $user" 10
		done
	done
}

# The first four rows are the four kinds of slot. All that the load has beyond its $user ns is in the
# kernel, and task switches add to that.
shares_are_right() {
	local row=0 slots part

	slots=$(sum out value 'NR <= 5')
	part="12 * $user / $slots"
	for percents in '40 10' '10 20' '20 30' '30 40'; do
		row=$((row + 1))
		# shellcheck disable=SC2086 # in user mode, and in the kernel
		set -- $percents
		within "100 * $(value_of $row) / $slots - $1 * $part - $2 * (1 - $part)" -1 1
	done
}

# The driver saves the shares in 255ths at each switch, which can keep them from following the task.
# Turns cannot place the change of phase more closely than 8 ms, which is 0.15 points of this load.
test_topdown_shares_follow_a_task_that_is_often_switched() {
	local LOAD='spin 9e8 sys 3e6' alone events

	events=$(printf "$CORE/topdown-%s/," retiring bad-spec fe-bound be-bound)
	measure -e "${events}r11,r12,r13,r14,r15,r16,r17,r18,r19"
	shares_are_right
	alone=$user
	background taskset 1 workload periodic 20 100 6000
	measure -e "${events}cs"
	at_least "$(value_of 5)" 50
	user=$alone
	shares_are_right
}

test_topdown_numbers_are_events_too() {
	for events in "$CORE/config=0x8000/u" '{r8000,r400}:u' '{topdown-retiring,slots}:uS'; do
		measure -e "$events"
		every out 'status == "ok"'
		near "$(value_of 1)" "4.8 * $user" 1.5
	done
}

test_topdown_samples_hold_them_too() {
	local trigger="$CORE/cycles,period=20000000,name=trigger/"

	for events in "{$trigger,$CORE/topdown-retiring/}:uS" "{slots,$trigger,$CORE/config=0x8000/}:uS"; do
		for target in --no-inherit '-C 0'; do
			# shellcheck disable=SC2086 # an option and its value
			measure $target -e "$events"
			is "$(count out 'event ~ /0x8000|retiring/ && ip != ""')" 10
			near "$(rows out 'event ~ /0x8000|retiring/ && tick == 10 { print value }')" 4.8e8 1.5
		done
	done
	refused 'cannot trigger' stat -e '{slots/period=20000000/,topdown-retiring}:S' true
}

test_topdown_slots_is_opened_once() {
	measure -e slots,topdown-retiring,topdown.slots,r8000
	every out 'status == "ok"'
	near "$(value_of 3)" "$(value_of 1)" 0.01
	near "$(value_of 4)" "$(value_of 2)" 0.01
	near "$(value_of 1)" "12 * ($user + $kernel)" 2
}

test_topdown_a_kept_group_takes_turns_or_is_named() {
	keep st -a -M TopdownL1
	keep st.other -a -e instructions
	measure -C 0 -e topdown-retiring:u
	every out 'status == "scaled"'
	near "$(value_of 1)" "4.8 * $user" 10
	measure -e topdown-retiring
	every out 'status == "not-counted"'
	has err "in use by the kept group 'st';"
	lacks err watchdog
}

test_topdown_apply_restores_each_leader() {
	keep st -a -e topdown-retiring:u,topdown-be-bound:k,slots:u,r400:u
	replug 1
	reapply
	is "$(listed st state)" enabled
	model cpu 1 spin 1e8
	perfgroup read st -A --format csv >out
	at_least "$(sum out value 'cpu == 1 && event ~ /retiring/')" 1e7
}

test_adl_an_event_of_one_type_is_counted_there() {
	local misses

	measure -e cpu_core/L1-dcache-load-misses/u
	misses=$(value_of 1)
	at_least "$misses" 1e6
	for target in -a --all-user; do
		stat_csv $target -e L1-dcache-load-misses:u -- taskset 1 model spin 1e8 cpu 1 spin 5e7
		every out 'event == "cpu_core/L1-dcache-load-misses/u"'
		near "$(value_of 1)" "$misses * 1e8 / $user" 2
	done
	keep st -a -e L1-dcache-load-misses,topdown-retiring
	reapply 2>err
	lacks err .
	refused 'not supported' stat -e cpu_atom/L1-dcache-load-misses/ true
}

test_adl_braces_wait_for_a_cpu_of_their_type() {
	take_offline 1
	stat_csv -a -e '{cpu_atom/cycles/,cpu_atom/instructions/},cpu-clock' --timeout 10
	every out 'value > 0' 'event == "cpu-clock"'
	keep st -a -e '{cpu_atom/cycles/u,cpu_atom/instructions/u}'
	online 1 1
	sleep 0.1
	model cpu 1 spin 5e7
	perfgroup read st --format csv >out
	is "$(count out)" 2
	at_least "$(value_of 2)" 5e7
	near "$(value_of 1)" "3 * $(value_of 2)" 1
}

test_adl_a_ratio_is_of_one_type() {
	local ratio

	measure -e cpu_core/L1-dcache-load-misses/,cpu_core/L1-dcache-loads/
	ratio="100 * $(value_of 1) / $(value_of 2)"
	stat_csv -M l1d_miss_rate -- taskset 1 model spin 5e7 cpu 1 spin 5e7
	near "$(sum out value 'event ~ /^l1d_miss_rate/')" "$ratio" 2
	stat_csv -M Caches -- taskset 1 model spin 2e8
	every out 'value > 0' 'event ~ /^l1d_miss_rate/'
}

# The second word of a test's name says which models it is for.
case $PMU_MODEL in
zen4) KINDS=all ;;
skx) KINDS='all\|intel\|skx' ;;
spr) KINDS='all\|intel\|topdown' ;;
adl) KINDS='all\|intel\|topdown\|adl' ;;
esac
ONLY=${ONLY:-^test_\\($KINDS\\)_}
run_tests
