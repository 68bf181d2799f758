#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Counts, for each spinlock that the module takes at task switches and ticks, the CPUs that take it.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/kselftest/command/truth.sh
. "$HERE/truth.sh"

TRACING=/sys/kernel/tracing
LOCKS=$TRACING/events/kprobes/locks

skip_unless "needs x86, for the probes' arguments" [ "$(uname -m)" = x86_64 ]
skip_unless "needs two CPUs" [ "$CPUS" -ge 2 ]

# The flush and the other jobs run with interrupts on, so they use _raw_spin_lock_irq().
count_locks() {
	local start size

	read -r size start <<-END
		$(awk '$1 == "perfgroup" { print $2, $6 }' /proc/modules)
	END
	on_exit "echo '-:locks' >>$TRACING/kprobe_events"
	for function in _raw_spin_lock _raw_spin_lock_irqsave; do
		echo "p:locks $function lock=%di:u64 caller=\$stack0:u64" >>"$TRACING/kprobe_events"
	done
	trigger="hist:keys=lock,common_cpu:size=8192 if caller >= $start && caller < $(printf %#x $((start + size)))"
	on_exit "echo '!$trigger' >>$LOCKS/trigger"
	echo "$trigger" >>"$LOCKS/trigger"
}

# take_locks OPTIONS...: 200 cgroups' tasks yield to each other on all CPUs, under such a group.
take_locks() {
	make_parent
	workload mkdirs st/ 200
	keep st -e "$UNIT" "$@"
	background perfgroup watch st --format raw -o /dev/null
	eventually has_subscribers st 1
	start_load swarm-in st/ 200 laps 1 pause laps $((20 + 2 * CPUS)) sleep 1100 pause disband
	count_locks
	resume
	cat "$LOCKS/hist" >hist
	finish_load
	has hist 'Dropped: 0'
	awk '$2 == "lock:" { cpus[$3]++; taken[$3] += $NF; all += $NF }
		END { for (lock in cpus) shared += (cpus[lock] > 1) * taken[lock]; print all, shared + 0 }' hist >counts
	read -r all shared <counts
	echo "# $CPUS CPUs took $all locks, $shared of them one that another took too" >&3
	at_least "$all" 2000
	is "$shared" 0
}

test_cgroups_at_a_long_interval() { take_locks --for-each-cgroup '.*' -I 1s; }
test_a_recorder() { take_locks --for-each-cgroup '.*' -I 40 --history 1s; }

test_cgroups_that_have_no_account() {
	set_limit max_cgroups 10
	take_locks --for-each-cgroup '.*' -I 1s
}

run_tests 3>&1
