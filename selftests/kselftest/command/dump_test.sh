#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# create --history, and dump.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs a guest with ICOUNT=1" grep -qw icount /proc/cmdline

# replay NAME [OPTIONS...]: the rows of its dump, in ./out.
replay() {
	perfgroup dump "$1" -o raw 2>err || fail "dump $1: $(cat err)"
	shift
	perfgroup report raw --format csv -o out "$@"
}

# same_ticks LIVE OTHER: OTHER has the rows of LIVE, as far as that goes.
same_ticks() {
	at_least "$(wc -l <"$1")" 10
	awk -F, -v first="$(sed -n 2p "$1" | cut -d, -f2)" -v last="$(tail -n 1 "$1" | cut -d, -f2)" \
		'NR == 1 || ($2 >= first && $2 <= last)' "$2" >part
	diff "$1" part >difference || fail "$1 differs: $(head -n 12 difference)"
}

test_a_burst_a_second_ago_is_there() {
	keep_page_refills_short
	keep st -a -I 100us --history 1200ms -e faults
	sleep 0.3
	bursts 1 500 50 >log
	read -r begin end _ <log
	sleep 1
	replay st --clock monotonic --hide-zero
	rows out "time > $begin - 5e6 && time < $end + 5e6" | sed '1i time' >burst
	is "$(sum burst raw)" 500
	within "$(sum burst 'time - enabled' 'NR == 2') - $begin" -100000 100000
	within "$(tail -n 1 burst | cut -d, -f1) - $end" -100000 100000
	every burst 'missed == 0 && lost == 0 && flags == ""'
	is "$(perfgroup report raw -x, | wc -l)" 12000
	is "$(listed st subscribers)" 0
}

# The sleeper's earlier faults have left the history when it wakes, and only a baseline has them.
test_a_dump_has_the_rows_of_a_watch() {
	make_cgroups sleeper brief
	mkfifo wake
	background workload cgroup st/sleeper name sleeper sleep 400 faults 700 exec sh -c \
		'read -r _ <wake; exec workload faults 100 sleep 10 faults 50 sleep 10 faults 50 sleep 100000'
	set -- -a '-C 0' "-p $job" '-a --per-thread' '-a --per-process' '--for-each-cgroup st/.*'
	set -f
	for target; do
		# shellcheck disable=SC2086 # several words
		keep "st$((i += 1))" $target -I 5 --history 1s -e '{faults,cs},{cpu-clock,migrations}'
	done
	sleep 1.7
	for i in $(seq $#); do
		background perfgroup watch "st$i" --interval-count 40 --format raw -o "live$i.raw"
		watches="$watches $job"
	done
	sleep 0.1
	echo >wake
	workload cgroup st/brief threads 3 20
	rmdir "$CGROUPS/st/brief"
	# shellcheck disable=SC2086 # a word each
	wait $watches
	for i in $(seq $#); do perfgroup dump "st$i" -o "dump$i.raw"; done
	for i in $(seq $#); do
		perfgroup report "live$i.raw" --format csv -o "live$i"
		perfgroup report "dump$i.raw" --format csv -o out
		same_ticks "live$i" out
	done
	woken=$(sum out raw 'cgroup == "st/sleeper" && event == "faults"')
	# Its 200, a start of the workload, and a few with which the shell gets there.
	stat_csv -e faults -- workload sleep 1
	within "$woken - $(sum out raw)" 195 240
}

test_an_adopted_split_keeps_every_tick() {
	keep st -a --together --per-thread -I 1 --history 1s -e '{cpu-clock,cs}'
	workload name spinner spin 100
	replay st
	within "$(count out 'comm == "spinner" && event == "cs"')" 99 110
	is "$(sum out lost)" 0
}

# The module's longer interval, with fast timers and with slow ones, against sums of short rows.
test_a_slow_watch_has_the_sums() {
	make_cgroups load
	keep st.history --for-each-cgroup st/load -I 500us --history 2s -e faults
	keep st.bare --for-each-cgroup st/load -I 500us -e faults
	workload cgroup st/load faults 100
	background workload cgroup st/load bursts 300
	background perfgroup watch st.bare -I 20 --interval-count 12 --format csv -o bare
	perfgroup watch st.history -I 20 --interval-count 12 --format csv -o live
	wait "$job"
	within "$(listed st.bare samples)" 12 20
	replay st.history -I 20
	cut -d, -f2,7,9,10,12,15,17,18 live >live.counts
	cut -d, -f2,7,9,10,12,15,17,18 out | grep -F -x -f live.counts | diff live.counts -
	every live 'raw > 0'
	every bare 'raw > 0 && missed == 0 && lost == 0 && tick == (first = first ? first : tick) + n++'
	near "$(sum bare raw)" "$(sum live raw)" 5
}

# kfree_rcu() gathers what it is given for up to five seconds.
unreclaimable_kb() {
	sleep 5.5
	awk '/^(SUnreclaim|VmallocUsed):/ { kb += $2 } END { print kb }' /proc/meminfo
}

# Each round is of two spans, in which 100 threads come and go.
test_memory_is_flat_over_ten_spans() {
	keep st -a --per-thread -I 200us --history 100ms -e '{cpu-clock,cs,faults}'
	for round in 1 2 3 4 5 6 7; do
		workload threads 50 1 sleep 100 threads 50 1 sleep 100
		[ $round != 2 ] || { bytes=$(listed st history_bytes) kb=$(unreclaimable_kb); }
	done
	at_least "$bytes" 65536
	# One chunk comes and goes, and each living thread has 512 bytes of baseline once it has run.
	within "$(listed st history_bytes)" 65536 "$bytes + 65536 + 16 * 512"
	is "$(listed st history_held_ns)" 100000000
	within "$(unreclaimable_kb) - $kb" -1e9 512
}

# growth NAME COMMAND...: the bytes that its history takes for each 100 us of the command.
growth() {
	local name="$1" bytes held

	shift
	bytes=$(listed "$name" history_bytes) held=$(listed "$name" history_held_ns)
	"$@"
	echo $((($(listed "$name" history_bytes) - bytes) * 100000 / ($(listed "$name" history_held_ns) - held)))
}

test_a_busy_tick_is_small_at_any_depth() {
	deep=st/1/2/3/4/5/6/7/8/9/10/11/12/13/14/15
	make_cgroups "${deep#st/}"
	set -f
	for rows in '--for-each-cgroup .*' '-a --per-thread' '-a --per-process'; do
		# shellcheck disable=SC2086 # two words
		keep "st$((i += 1))" $rows -e cpu-clock,faults -I 100us --history 10s
		within "$(growth "st$i" workload cgroup $deep spin 400)" 12 40
		perfgroup disable "st$i"
	done
}

test_an_idle_cpu_adds_next_to_nothing() {
	set -f
	for rows in '--for-each-cgroup .*' '-a --per-thread' -a; do
		# shellcheck disable=SC2086 # one word or two
		keep "st$((i += 1))" $rows -e cpu-clock,faults -I 100us --history 10s
		within "$(growth "st$i" sleep 5)" 0 3
		replay "st$i" --time 1,1.1 -e cpu-clock
		within "$(count out 'comm == "" || comm == "swapper"')" 1000 1001
		near "$(sum out raw)" 1e8 0.2
		every out 'status == "ok" && raw <= 105000'
		perfgroup disable "st$i"
	done
}

# chain_ms NAME: how long it takes to make so deep a cgroup that the tracepoints cut its path.
chain_ms() {
	local began

	began=$(cut -d' ' -f1 /proc/uptime)
	(cd "$CGROUPS/st/$1" && for _ in $(seq 600); do mkdir dd && cd dd; done)
	sleep 0.1
	awk "{ print (\$1 - $began) * 1000 }" /proc/uptime
}

test_a_chain_of_cgroups_that_nobody_names_costs_little() {
	make_cgroups named calm watched
	calm=$(chain_ms calm)
	keep st -G st/named -e cpu-clock -I 1s
	within "$(chain_ms watched)" 0 "2 * $calm"
}

test_it_is_said_if_less_fits() {
	set_limit max_history_mb 1
	background workload spin 60000
	keep st -a -I 200us --history 3600s -e "{cpu-clock$(printf ',cs%.0s' $(seq 59))}" 2>err
	has err "'st' has room for about 0\.[0-9]* s of its 3600 s"
	foretold=$(listed st history_fits_ns 2>/dev/null)
	sleep 1.2
	within "$(listed st history_bytes 2>/dev/null)" 900000 1048576
	perfgroup list >out 2>err
	has out 'HISTORY_S HISTORY_KB'
	has err 'has room for about'
	near "$(listed st history_held_ns 2>/dev/null)" "$foretold" 15
	perfgroup dump st --last 20ms -o raw 2>err
	has err 'has room for about'
	perfgroup report raw --format csv -e cpu-clock -o out
	is "$(count out)" 100
	every out 'raw > 150000 && raw < 250000 && missed == 0 && lost == 0'
}

test_it_outlasts_a_pause_and_its_target() {
	background workload await go faults 400
	keep st.task -p "$job" -I 1 --history 200ms -e faults
	keep st.paused -a -I 1 --history 100ms -e cs
	touch go
	wait "$job"
	sleep 0.2
	perfgroup disable st.paused
	samples=$(listed st.task samples)
	sleep 1
	is "$(listed st.task samples)" "$samples"
	replay st.task
	within "$(sum out raw)" 400 600
	replay st.paused
	is "$(count out)" 100
	perfgroup dump st.paused --last 1s -o raw 2>err
	has err 'has only the last 0\.1 s'
}

test_rights_are_those_of_watch() {
	keep st -a -I 1 --history 1s -e cs --readers 4242
	keep st.private -a -I 1 --history 1s -e cs
	keep st.threads -a --per-thread -I 1 --history 1s -e cs
	workload user 65534 4242 exec perfgroup dump st -o - >raw
	perfgroup report raw -x, >out
	has out ',cs,'
	exits 125 workload user 65534 4242 exec perfgroup dump st.private -o - >out
	has err CAP_PERFMON
	exits 125 workload user 65534 65534 exec perfgroup dump st -o - >>out
	exits 125 workload pidns exec sh -c 'perfgroup dump st.threads -o -; exit' >>out
	has err 'pid namespace'
	is "$(wc -c <out)" 0
}

test_export_and_apply() {
	keep st -a -I 1 --history 50ms -e cs
	perfgroup export >saved
	perfgroup delete st
	perfgroup apply saved
	sleep 0.1
	replay st
	is "$(count out)" 50
	sed -i s/50ms/70ms/ saved
	perfgroup apply saved
	is "$(listed st history_ns)" 70000000
}

test_a_refusal_leaves_the_file_alone() {
	keep st -a -e cs
	keep st.new -a -e cs --history 1s --disabled
	echo precious >raw
	refused 'keeps no history' dump st -o raw
	refused 'no tick in its history' dump st.new -o raw
	refused 'no kept group' dump st.none -o raw
	refused 'give -o FILE' dump st.new
	is "$(cat raw)" precious
	perfgroup enable st.new
	sleep 1.1
	refused 'No space left' dump st.new -o /dev/full
}

run_tests
