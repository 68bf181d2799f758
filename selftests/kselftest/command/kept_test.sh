#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Kept groups, their readers, and configuration.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

total() { perfgroup read "$1" --format csv >total && sum total raw; }

test_a_group_outlives_its_maker_and_describes_itself() {
	keep st -a -e '{cpu-clock,faults/name=my faults/}'
	workload faults 1000
	perfgroup read st --format csv >out
	at_least "$(sum out value 'event == "my faults"')" 1000
	every out 'unit == "msec"' 'event == "cpu-clock"'
	perfgroup list >out
	has out '^st  *enabled'
	is "$(listed st samples)" 0
	dmesg | has /dev/stdin 'perfgroup: st created by pid'
	refused exists create st -e cs
	refused 'not a name' create 'a b' -e cs
	perfgroup delete st
	dmesg | has /dev/stdin 'perfgroup: st deleted by pid'
	refused "no kept group 'st'" read st
}

test_disable_and_enable() {
	keep st -a -e cpu-clock --disabled
	is "$(total st)" 0
	perfgroup enable st
	perfgroup disable st
	paused=$(total st)
	at_least "$paused" 1
	is "$(total st)" "$paused"
	is "$(listed st state)" disabled
}

test_sixteen_readers_agree_while_another_is_stopped() {
	keep st -C 0 -I 20 -e '{cpu-clock,cs}'
	background perfgroup watch st -o /dev/null
	eventually has_subscribers st 1
	kill -STOP "$job"
	readers=
	for reader in $(seq 16); do
		background perfgroup watch st --format csv -o "out$reader"
		readers="$readers $job"
	done
	eventually has_subscribers st 17
	for reader in $(seq 16); do
		eventually has_lines "out$reader" 60
	done
	# shellcheck disable=SC2086 # a word each
	kill -TERM $readers
	eventually has_subscribers st 1
	# A reader's first row may stretch back to its own baseline, if that tick was missed. Its last
	# ends at its own signal.
	for reader in $(seq 16); do
		every "out$reader" 'lost == 0'
		rows "out$reader" 'NR > 3 { print tick, event, value, enabled }' | head -n -2
	done | sort | uniq -c >all
	is "$(awk '{ print $2, $3 }' all | sort | uniq -d)" ''
	at_least "$(awk '$1 == 16' all | wc -l)" 20
	at_least "$(listed st sampling_ns)" 1
}

test_a_watcher_hears_of_a_deletion() {
	keep st -a -I 10 -e cs
	background perfgroup watch st -x, -o out 2>err
	eventually has_lines out 2
	perfgroup delete st
	status=0
	wait "$job" || status=$?
	is "$status" 125
	has err deleted
}

# Not "sh -c": a new shell calls getppid(), which the test counts.
reads_ok() {
	perfgroup read "$1" --format csv 2>/dev/null | grep -q ,ok,
}

test_a_deletion_closes_an_interval_that_had_hotplug() {
	last=$((CPUS - 1))
	keep st -C $last -I 1h -e syscalls:sys_enter_getppid
	background perfgroup watch st --format csv -o out 2>err
	eventually has_lines out 1
	replug $last
	perfgroup list >/dev/null
	eventually reads_ok st
	workload cpu $last units 300
	perfgroup delete st
	exits 125 wait "$job"
	is "$(sum out raw)" 300
}

# resume_and_delete BEFORE_DELETING CREATE_OPTIONS WATCH_OPTIONS: within one of the watcher's intervals.
# shellcheck disable=SC2086 # several words
resume_and_delete() {
	rm -f out
	keep st -C "$last" -e syscalls:sys_enter_getppid $2
	background perfgroup watch st $3 --format csv -o out 2>watch.err
	eventually has_lines out 1
	workload cpu "$last" units 300
	perfgroup disable st
	sleep 0.3
	perfgroup enable st
	workload cpu "$last" units 20
	eval "$1"
	perfgroup delete st
	exits 125 wait "$job"
	is "$(sum out raw)" 320
	every out 'lost == 0'
}

test_a_deletion_closes_an_interval_that_had_a_pause() {
	last=$((CPUS - 1))
	for before in true 'perfgroup disable st'; do
		for split in '' '-G /'; do
			resume_and_delete "$before" "-I 1h $split" ''
			every out 'missed == 0'
			resume_and_delete "$before" "-I 100 $split" '-I 1h'
			every out 'missed == 0'
		done
	done
}

test_a_deletion_after_a_pause_has_the_counts_of_an_offline_cpu() {
	last=$((CPUS - 1))
	resume_and_delete "take_offline $last; sleep 0.3" '-I 100' '-I 1h'
	online $last 1
	resume_and_delete "perfgroup disable st; take_offline $last; perfgroup list >/dev/null" '-I 1h' ''
}

# The second pause takes no tick, so only the CPU's own last sample can bring its counts.
test_a_watcher_hears_of_a_cpu_that_left_during_a_pause() {
	last=$((CPUS - 1))
	for split in '' '-G /'; do
		# shellcheck disable=SC2086 # several words
		keep st -a -I 2s -e syscalls:sys_enter_getppid $split
		background perfgroup watch st --format csv -o out 2>watch.err
		eventually has_lines out 1
		perfgroup disable st
		perfgroup enable st
		workload cpu "$last" units 300
		perfgroup disable st
		take_offline "$last"
		perfgroup list >/dev/null
		perfgroup enable st
		sleep 4.5
		# Delete just after a tick. A tick that the deletion interrupts is rightly partial.
		eventually has_lines out $(($(wc -l <out) + 1))
		perfgroup delete st
		exits 125 wait "$job"
		is "$(sum out raw)" 300
		none out 'flags ~ /partial/'
		online "$last" 1
		rm out
	done
}

test_a_deletion_while_a_watcher_ends_loses_nothing() {
	keep st -a -I 100 -e syscalls:sys_enter_getppid
	mkfifo pipe
	exec 3<>pipe
	yes '' | head -c 65536 >&3
	# After its timeout it waits for the full pipe, and only then takes its final read.
	background perfgroup watch st --timeout 2s --format csv >pipe 2>watch.err
	eventually has_subscribers st 1
	sleep 3 &
	sleep 0.5
	workload units 300
	wait $!
	perfgroup delete st
	exec 4<pipe 3>&-
	grep . <&4 >out
	exits 125 wait "$job"
	has watch.err 'deleted or replaced'
	is "$(sum out raw)" 300
}

test_a_watcher_hears_why_there_are_no_rows() {
	last=$((CPUS - 1))
	keep st -C $last -I 10 -e cs
	keep st.split -C $last -I 10 -e cs -G /
	keep st.all -a -I 10 -e cs
	background perfgroup watch st.split -x, -o during 2>during.err
	eventually has_subscribers st.split 1
	workload cpu $last spin 200
	eventually has_lines during 1
	take_offline $last
	for name in st st.split; do
		exits 0 perfgroup watch $name --timeout 100ms -x, -o out
		has err "'$name' has no rows for now: its CPUs are offline"
	done
	exits 0 perfgroup watch st.all --interval-count 2 -x, -o out
	lacks err 'no rows'
	eventually grep -q 'its CPUs are offline' during.err
	sleep 2
	is "$(grep -c 'no rows' during.err)" 1
	before=$(wc -l <during)
	online $last 1
	background workload cpu $last spin 60000
	eventually has_lines during $((before + 1))
	perfgroup disable st
	exits 0 perfgroup watch st --timeout 100ms -x, -o out
	has err "'st' has no rows for now: it is disabled"
}

test_a_watcher_hears_that_a_running_cpu_has_lost_its_events() {
	last=$((CPUS - 1))
	keep st -C $last -I 10 -e signal:signal_generate --filter sig==23
	take_offline $last
	online $last 1
	eventually lists st state gone
	exits 0 perfgroup watch st --timeout 100ms -x, -o out
	has err "'st' has no rows for now: .* lost their events"
}

test_readers() {
	keep st -a -I 10 -e cs --readers 4242
	keep st.private -a -e cs
	workload user 65534 4242 exec perfgroup read st -x, >out
	has out ',cs,'
	workload user 65534 4242 exec perfgroup watch st --interval-count 2 -x, >out
	is "$(wc -l <out)" 2
	unshare -npf workload user 65534 4242 exec perfgroup watch st --interval-count 2 -x, >out
	is "$(wc -l <out)" 2
	is "$(workload user 65534 4242 exec perfgroup list | awk 'NR > 1 { print $1 }')" st
	for action in 'read st.private' 'disable st' 'delete st'; do
		# shellcheck disable=SC2086 # two words
		exits 125 workload user 65534 4242 exec perfgroup $action
		has err CAP_PERFMON
	done
	exits 125 workload user 65534 65534 exec perfgroup read st
	is "$(workload user 65534 65534 exec perfgroup list)" ''
	refused 'no Unix group' create st2 -e cs --readers no-such-group
}

test_export_delete_reload_apply() {
	[ -e /lib/modules/perfgroup.ko ] || module=$(modinfo -n perfgroup)
	keep st.a -a -I 250 -e "{cs,faults/name='a, b'/}" --readers 7
	keep st.b --for-each-cgroup 'x\.y|z' -e cs --disabled
	perfgroup export >saved
	if rmmod perfgroup; then fail "kept groups were dropped"; fi
	perfgroup delete st.a
	perfgroup delete st.b
	rmmod perfgroup
	insmod "${module:-/lib/modules/perfgroup.ko}"
	perfgroup apply saved
	is "$(perfgroup export)" "$(cat saved)"
	is "$(listed st.a state) $(listed st.b state)" 'enabled disabled'
}

test_apply_keeps_what_means_the_same_and_survives_a_bad_line() {
	on_exit 'perfgroup delete st.a; perfgroup delete st.b; perfgroup delete st.c'
	printf '\357\273\277# groups\r\n\r\nst.a\t-a --event="faults"  # first\r\nst.b -a -e cs\r\n' >conf
	perfgroup apply conf
	workload faults 5000
	printf 'st.a -a -e faults\nst.b -a -e migrations\n' >conf
	perfgroup apply conf
	at_least "$(total st.a)" 5000
	perfgroup export >before
	is "$(cat before)" "$(cat conf)"
	printf 'st.a -e faults -I 1s\nst.b -C 200 -e cs\nst.c -a -e cs\n' >conf
	refused 'conf:2: .*CPU 200' apply conf
	has err "'st.b' has not been applied"
	at_least "$(total st.a)" 5000
	echo 'st.c -a -e cs' >>before
	is "$(perfgroup export)" "$(cat before)"
	printf 'st.a -a -e cs\nst.b --nonsense\n' >conf
	refused 'conf:2: ' apply conf
	is "$(perfgroup export)" "$(cat before)"
}

test_changes_wait_for_an_apply() {
	on_exit 'perfgroup delete st.a; perfgroup delete st.b; perfgroup delete st.c'
	printf 'st.a -a -e cs\nst.b -e cs -G st.later\n' >first
	printf 'st.a -a -e faults\nst.b -a -e faults\n' >second
	keep st.old -a -e cs
	# The first stops half way, at its note about the cgroup.
	mkfifo pipe
	exec 3<>pipe
	head -c 65536 /dev/zero >&3
	background perfgroup apply first 2>&3
	eventually grep -q '^[0-9]* 0x2 ' "/proc/$job/syscall"
	waiting=$job
	for change in 'apply second' 'create st.c -a -e cs' 'delete st.old'; do
		# shellcheck disable=SC2086 # several words
		background perfgroup $change
		waiting="$waiting $job"
	done
	# Without the right to change groups, nobody gets to the lock.
	exits 125 workload user 65534 65534 exec perfgroup apply second
	has err CAP_PERFMON
	sleep 2
	is "$(perfgroup export)" 'st.old -a -e cs'
	head -c 65536 <&3 >/dev/null
	for job in $waiting; do wait "$job"; done
	is "$(perfgroup export | grep -v st.c)" "$(cat second)"
	lists st.c state enabled
}

# Signals that the shell on the last CPU sends itself; only signal 23 is ignored by default.
signal_on_last_cpu() { taskset -c $((CPUS - 1)) sh -c 'kill -23 $$; kill -23 $$; kill -0 $$'; }

test_apply_restores_real_groups_after_hotplug() {
	on_exit 'perfgroup delete st.real; perfgroup delete st.filter'
	cat >conf <<-EOF
		st.real -a --together -e {faults,cs}
		st.filter -a -e signal:signal_generate --filter sig==23
	EOF
	perfgroup apply conf
	signal_on_last_cpu
	workload cpu $((CPUS - 1)) faults 3000
	take_offline $((CPUS - 1))
	online $((CPUS - 1)) 1
	eventually lists st.real recreated true
	eventually lists st.filter state gone
	lists st.real state enabled
	perfgroup list 2>err >out
	has err "'st.real' is no longer together"
	has err "'st.filter' has lost"
	workload cpu $((CPUS - 1)) faults 3000
	perfgroup apply conf 2>err
	perfgroup list 2>>err >out
	lacks err .
	lists st.real recreated false
	lists st.filter state enabled
	signal_on_last_cpu
	workload cpu $((CPUS - 1)) faults 3000
	is "$(total st.filter)" 4
	at_least "$(total st.real)" 9000
}

test_a_raw_file_replays_the_same_rows() {
	keep st -a -I 10 -e '{cpu-clock,cs},faults'
	background perfgroup watch st -A --format csv -o live
	eventually has_lines live 10
	perfgroup watch st --format raw -o raw --interval-count 20
	perfgroup report raw -A --format csv >replayed
	is "$(rows replayed '!seen[tick]++ { n++ } END { print n }')" 20
	eventually grep -qF "$(tail -n 1 replayed)" live
	kill "$job"
	# After the first rows of each CPU, which reach back to the reader's own baseline.
	rows replayed 'seen[cpu event]++' >later
	is "$(grep -cvxFf "$(tr -d '\r' <live >plain && echo plain)" later)" 0
}

test_raw_files_of_totals_and_threads() {
	perfgroup stat --per-thread -e faults --format raw -o raw -- workload threads 3 400
	perfgroup report raw --format csv >out
	every out 'value >= 400 && value < 420' 'comm == "worker"'
	is "$(count out)" 4
}

test_prometheus_follows_cgroups() {
	on_exit rmdir "$CGROUPS/st"
	mkdir "$CGROUPS/st"
	keep st --for-each-cgroup st -I 20 -e faults
	workload cgroup st faults 700
	background perfgroup watch st --format prometheus -o st.prom
	eventually grep -qs '^perfgroup_events_total{.*cgroup="st"} 7[0-2][0-9]$' st.prom
	workload cgroup st faults 1000
	rmdir "$CGROUPS/st"
	eventually grep -q '^perfgroup_events_total{.*cgroup="st"} 17[0-4][0-9]$' st.prom
	mkdir "$CGROUPS/st"
	workload cgroup st faults 300
	eventually grep -q '^perfgroup_events_total{.*cgroup="st"} 3[0-2][0-9]$' st.prom
	is "$(grep -c '^perfgroup_events_total' st.prom)" 1
}

test_doctor() {
	perfgroup doctor --format json >out
	has out '"usable":true'
	exits 125 workload user 65534 65534 exec perfgroup doctor >out
	has out 'error  *rights'
}

run_tests
