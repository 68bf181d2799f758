# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2034,SC2153 # it follows tools.sh, and shares its variables
# What is measured. PARTS chooses among the functions named part_*.

ALL_PARTS='sample switches rows sums startup streams history recorder waits slow cgroups growth memory reads'

repeat() { for _ in $(seq "$1"); do printf '%s,' "$2"; done | sed 's/,$//'; }
raw() { start perfgroup stat -C 0 --format raw -o out "$@"; }
record() { start_perf record -B -N -C 0 -c 100000 -e "{$FOUR}:S" -o "out$1"; }

# Sets COST to that of a sample.
one_sample() {
	start perfgroup stat -C 0 --format raw -o recording -I 100us -e "{$FOUR}"
	cost 10000
	perfgroup report recording -x, --interval-count 12000 >rows
	counted perfgroup "$(grep -c ,cs, rows)" 11900
	rm recording rows
}

part_sample() {
	heading 'a sample of 4 members at 100 us'
	calibrate
	one_sample
	ours=$COST
	if has_bpf; then
		start_bpf samples
		cost 10000
		counted BPF "$(cat said)" 12000
		row 'to a raw file' "$ours" "$COST" 'lean BPF'
	fi
	record 0
	cost 10000
	row 'to a raw file' "$ours" "$COST" 'perf record :S'
}

# our_switch CGROUP ROWS OPTIONS...: the meter's switches must show in so many rows.
our_switch() {
	local other="$1" rows="$2"

	shift 2
	start perfgroup stat -C 0 --format csv -e "{$FOUR}" "$@"
	switch_cost "$other"
	counted perfgroup "$(awk -F, '$9 == "cs" && $10 >= 9000' said | wc -l)" "$rows"
}

# bpf_switch CGROUP MODE SWITCHES
bpf_switch() {
	COST=0
	has_bpf || return 0
	start_bpf "$2"
	switch_cost "$1"
	counted BPF "$(cat said)" "$3"
}

part_switches() {
	heading 'added to a task switch'
	make_cgroups 200
	BARE=$(meter switch bench/0 bench/1)
	our_switch bench/1 2 --for-each-cgroup 'bench/.*'
	ours=$COST
	bpf_switch bench/1 cgroups 9000
	row 'between two of 200 cgroups' "$ours" "$COST" 'lean BPF'
	our_switch bench/1 2 --per-thread
	ours=$COST
	bpf_switch bench/1 threads 9000
	row 'between threads' "$ours" "$COST" 'lean BPF'

	BARE=$(meter switch bench/0 bench/0)
	our_switch bench/0 1
	our_count=$COST
	bpf_switch bench/0 count 18000
	their_count=$COST
	row 'counting alone' "$our_count" "$their_count" 'a perf group'
	our_switch bench/0 1 --for-each-cgroup 'bench/.*'
	ours=$COST
	bpf_switch bench/0 cgroups 1
	row 'within one cgroup, beyond counting alone' $((ours - our_count)) \
		$((COST - their_count)) 'lean BPF'
	remove_cgroups
}

# Sets COST to that of a whole run of 2,000 ticks, which is 8,000 rows.
print_rows() {
	COST=$(meter taken "$CALM" perfgroup stat -C 0 -I 100us --interval-count 2000 \
		-e "{$FOUR}" -o out "$@")
	[ "$*" = '--format raw' ] || counted "$*" "$(grep -c migrations out)" 1990
	stop
}

part_rows() {
	heading 'a row at 100 us, above raw'
	calibrate
	print_rows --format raw
	unprinted=$COST
	for format in '-x,' -j '--format json' '--format csv' '--format table' '--format trace'; do
		# shellcheck disable=SC2086 # one word or two
		print_rows $format
		row "$format" $(((COST - unprinted) / 8000)) $((unprinted / 8000)) 'a whole raw run, per row'
	done
}

# replay CPUS: sets COST to that of each CPU's sample.
replay() {
	COST=$(($(meter taken "$CALM" perfgroup report "$FILES/$1.raw" -x, -o out) / ($1 * 800)))
	counted report "$(grep -c ",$1,,cs," out)" 800
	stop
}

part_sums() {
	heading "a CPU's sample, summed into -x rows"
	calibrate
	replay 16
	few=$COST
	replay 128
	row 'a recording of 128 CPUs at 100 us' "$COST" "$few" '16 CPUs'
}

# startup WHEN PAUSE_MS
startup() {
	ours=$(meter elapsed "$2" perfgroup stat -o out -- true 2>>errors) || fail 'stat failed'
	counted perfgroup "$(grep -c faults out)" 1
	theirs=$(meter elapsed "$2" perf stat -o out -- true)
	row "stat -- true, $1" $((ours / 1000)) $((theirs / 1000)) 'perf stat'
	stop
}

# A second after the last event on a task has gone, the kernel takes its perf hooks out of the
# scheduler. Whoever comes next waits for them to be put back.
part_startup() {
	heading 'elapsed' microseconds
	startup 'run after run' 0
	startup 'after a pause' 1500
}

part_streams() {
	heading 'each sample or interval'
	calibrate
	start_perf stat -C 0 -A -x, -I 1 -e "{$FOUR}" -o out
	# It drifts, so its intervals are counted.
	lines=$(wc -l <out)
	spun=$(meter spin 1000)
	peer=$(calc "(1 - $spun / $CALM) * 1e9 / (($(wc -l <out) - $lines) / 4)")
	stop
	start perfgroup stat -C 0 -A -x, -I 1 -e "{$FOUR}" -o out
	cost 1000
	row '4 members at 1 ms, as -x text' "$COST" "$peer" 'perf stat -I 1'

	for reader in $(seq 8); do record "$reader"; done
	cost 10000
	peer=$COST
	perfgroup create bench -C 0 -I 100us -e "{$FOUR}"
	for reader in $(seq 8); do start perfgroup watch bench --format raw -o "out$reader"; done
	cost 10000
	perfgroup delete bench
	settle
	row '8 subscribers at 100 us' "$COST" "$peer" '8 perf record :S'

	one_sample
	one=$COST
	raw -I 100us -e "$(repeat 10 "{$FOUR}")"
	cost 10000
	row '10 groups on one grid at 100 us' "$COST" "$one" '1 group'
}

# recorded WORK OPTIONS...: a kept group's cost with a full history, and with a raw file instead.
recorded() {
	local work="$1"

	shift
	perfgroup create bench -C 0 -I 100us -e "{$FOUR}" "$@"
	start perfgroup watch bench --format raw -o out
	cost 10000
	perfgroup delete bench
	peer=$COST
	perfgroup create bench -C 0 -I 100us -e "{$FOUR}" --history 200ms "$@"
	cost 10000
	counted history "$(perfgroup dump bench -o - | perfgroup report - -x, | grep -c ,cs,)" 1990
	perfgroup delete bench
	settle
	row "$work" "$COST" "$peer" 'watch, to a raw file'
}

part_history() {
	heading 'a tick of 4 members at 100 us, into a history'
	calibrate
	recorded 'of a CPU'
	recorded 'by thread' --per-thread
	recorded 'by cgroup' -G /
}

# recorder WORK CGROUP OPTIONS...: rows for its time and its memory, with the loop in that cgroup.
# PLAIN and PLAIN_BYTES are those of a recorder of CPUs.
recorder() {
	local work="$1" bytes

	mkdir -p "$CGROUPS/$2"
	echo $$ >"$CGROUPS/$2/cgroup.procs"
	shift 2
	perfgroup create bench -e "cpu-clock,${ALSO:-faults}" -I 100us --history 200ms "$@"
	cost 10000
	counted history "$(perfgroup dump bench -o - | perfgroup report - -x, | grep -c ,cpu-clock,)" 1990
	perfgroup delete bench
	perfgroup create bench -e "cpu-clock,${ALSO:-faults}" -I 100us --history 10s "$@"
	${LOAD:-meter spin 1000} >/dev/null
	bytes=$(perfgroup list --format json | sed 's/.*"history_held_ns":\([0-9]*\).*"history_bytes":\([0-9]*\).*/\2 * 1e5 \/ \1/')
	bytes=$(calc "$bytes")
	perfgroup delete bench
	echo $$ >"$CGROUPS/cgroup.procs"
	PLAIN=${PLAIN:-$COST} PLAIN_BYTES=${PLAIN_BYTES:-$bytes}
	[ -n "${LOAD:-}" ] || row "$work" "$COST" "$PLAIN" 'of a CPU'
	row "$work: bytes" "$bytes" "$PLAIN_BYTES" 'of a busy CPU'
	settle
}

part_recorder() {
	heading 'a tick of cpu-clock,faults at 100 us, recorded'
	calibrate
	recorder 'of a CPU' . -a
	for path in 1 1/2/3/4 1/2/3/4/5/6/7/8 "$(seq -s / 32)"; do
		recorder "by cgroup, ${path##*/} deep" "$path" --for-each-cgroup '.*'
	done
	ALSO=wait-clock recorder 'with wait-clock, 4 deep' 1/2/3/4 --for-each-cgroup '.*'
	recorder 'by thread' . -a --per-thread
	recorder 'by process' . -a --per-process
	LOAD='sleep 9' recorder 'by cgroup, idle' . --for-each-cgroup '.*'
	find "$CGROUPS/1" -depth -type d -exec rmdir {} +
}

# added_by_waits OPTIONS...: sets COST to what wait-clock adds to a switch, beside cpu-clock.
added_by_waits() {
	local without

	perfgroup create bench -e cpu-clock "$@"
	without=$(meter switch bench/0 bench/1)
	perfgroup delete bench
	perfgroup create bench -e cpu-clock,wait-clock "$@"
	COST=$(calc "$(meter switch bench/0 bench/1) - $without")
	counted perfgroup "$(perfgroup read bench -x, | grep -c '^[1-9][0-9.]*,msec,wait-clock')" 1
	perfgroup delete bench
}

part_waits() {
	heading 'added to a task switch by wait-clock'
	make_cgroups 2
	BARE=$(meter switch bench/0 bench/1)
	bpf_switch bench/1 waits 1
	theirs=$COST
	added_by_waits -a
	row 'of CPUs' "$COST" "$theirs" 'lean BPF'
	added_by_waits --for-each-cgroup 'bench/.*' -I 1s
	row 'by cgroup, with what --blame needs' "$COST" "$theirs" 'lean BPF'
	perfgroup stat -e cpu-clock --for-each-cgroup 'bench/.*' -o /dev/null -- meter switch bench/0 bench/1 >without
	perfgroup stat -e cpu-clock,wait-clock --for-each-cgroup 'bench/.*' -o /dev/null -- meter switch bench/0 bench/1 >with
	row 'by cgroup' "$(calc "$(cat with) - $(cat without)")" "$theirs" 'lean BPF'
	remove_cgroups
}

# For comparing guests with different numbers of CPUs, all of which are counted.
part_wide() {
	heading "a split of all $(grep -c ^processor /proc/cpuinfo) CPUs"
	calibrate
	for cgroups in 200 2000; do
		make_cgroups $cgroups
		BARE=$(meter switch bench/0 bench/1)
		for way in '' -A; do
			start perfgroup stat --for-each-cgroup 'bench/.*' $way --format csv -e "{$FOUR}"
			switch_cost bench/1
			counted perfgroup "$(awk -F, '$9 == "cs" && $10 >= 9000' said | wc -l)" 2
			row "added to a switch, $cgroups cgroups $way" "$COST" 0 ''
		done
		perfgroup create bench --for-each-cgroup '.*' -e "{$FOUR}" -I 1 --history 200ms
		cost $(($(grep -c ^processor /proc/cpuinfo) * 1000))
		perfgroup delete bench
		row "a CPU's tick at 1 ms, recorded, $cgroups cgroups" "$COST" 0 ''
		remove_cgroups
	done
}

# watched OPTIONS...: sets COST to that of a reader of the group "bench", for each 100 ms.
watched() {
	start perfgroup watch bench -x, -o rows "$@"
	cost 10
	counted watch "$(grep -c ,cs, rows)" 10
	perfgroup delete bench
	settle
}

part_slow() {
	heading 'an interval of a reader at 100 ms, as -x text'
	calibrate
	perfgroup create bench -C 0 -I 100 -e "{$FOUR}"
	watched
	own=$COST
	perfgroup create bench -C 0 -I 100us -e "{$FOUR}"
	watched -I 100
	row 'of a group at 100 us' "$COST" "$own" 'of a group at 100 ms'
	perfgroup create bench -C 0 -I 100us -e "{$FOUR}" --history 200ms
	cost 10
	alone=$COST
	watched -I 100
	row 'added to a history at 100 us' $((COST - alone)) "$own" 'of a group at 100 ms'
}

part_cgroups() {
	heading 'cgroups'
	calibrate
	set -- --for-each-cgroup 'bench/.*' -C 0 -x, -o out -e "{$FOUR}"
	make_cgroups 200
	BARE=$(meter switch bench/0 bench/1)
	# shellcheck disable=SC3045 # busybox and dash have it
	ulimit -n 4096
	start_perf stat "$@"
	switch_cost bench/1
	peer=$COST
	our_switch bench/1 2 --for-each-cgroup 'bench/.*'
	few=$COST
	row 'added to a switch, 200 cgroups' "$few" "$peer" 'perf stat --for-each-cgroup'
	start_perf stat "$@" -I 100
	cost 10
	peer=$COST
	start perfgroup stat "$@" -I 100
	cost 10
	usual=$COST
	row 'an interval of 100 ms, 200 cgroups' "$usual" "$peer" 'perf stat --for-each-cgroup'
	remove_cgroups

	make_cgroups 2000
	our_switch bench/1 2 --for-each-cgroup 'bench/.*'
	row 'added to a switch, 2,000 cgroups' "$COST" "$few" '200 cgroups'
	start perfgroup stat "$@" -I 100
	cost 10
	row 'an interval of 100 ms, 2,000 cgroups' "$COST" "$usual" '200 cgroups'
	remove_cgroups
}

resident_kb() { awk '/^VmRSS:/ { print $2 }' "/proc/${JOBS# }/status"; }

# Sets COST and KB for a stream of these events at 1 ms.
footprint() {
	KB=$(kernel_kb)
	raw -I 1 -e "$1"
	KB=$(($(kernel_kb) - KB))
	cost 1000
}

part_growth() {
	heading 'ten times the size, at 1 ms'
	calibrate
	footprint "{$FOUR}"
	usual=$COST
	footprint "{$(repeat 10 "$FOUR")}"
	row '40 members' "$COST" "$usual" '4 members'
	footprint "$(repeat 10 "{$FOUR}")"
	usual=$COST usual_kb=$KB
	footprint "$(repeat 100 "{$FOUR}")"
	row '100 groups' "$COST" "$usual" '10 groups'
	row "100 groups: the kernel's KiB" "$KB" "$usual_kb" '10 groups'

	start perfgroup stat -C 0 -I 20us -x, -o /dev/null -e cs
	sleep 2
	early=$(resident_kb)
	sleep 18
	row "the helper's KiB after 1,000,000 samples" "$(resident_kb)" "$early" 'after 100,000'
	stop
}

# swarm_kb TASKS STEP OPTIONS...: sets KB to what a kept group takes once these tasks, which
# exist before it, have all run. ACTIVE is how many of them it has charged.
swarm_kb() {
	local tasks="$1" step="$2"

	shift 2
	# shellcheck disable=SC2086 # a step and its argument
	start workload $step "$tasks" touch ready await go laps 3 touch ready await end
	await ready
	KB=$(kernel_kb)
	perfgroup create bench -C 0 -e "{$FOUR}" "$@"
	touch go
	await ready
	KB=$(($(kernel_kb) - KB))
	ACTIVE=$(perfgroup read bench -x, | grep -E 'swarm|bench/' | grep -c -E '(^|,)[1-9][0-9]*,,cs,')
	perfgroup delete bench
	touch end
	wait
	JOBS=
	rm go end
}

part_memory() {
	heading "the kernel's memory for a kept group" KiB
	for interval in 1s 100us; do
		before=$(kernel_kb)
		perfgroup create bench -C 0 -I $interval -e "{$FOUR}"
		alone=$(($(kernel_kb) - before))
		start perfgroup watch bench --format raw -o /dev/null
		row "at $interval, without a reader" "$alone" $(($(kernel_kb) - before)) 'with one'
		stop
		perfgroup delete bench
	done

	swarm_kb 1000 swarm --per-thread
	usual=$KB
	swarm_kb 10000 swarm --per-thread
	row "10,000 active threads ($ACTIVE charged)" "$KB" "$usual" '1,000'
	make_cgroups 1000
	swarm_kb 1000 'swarm-in bench/' --for-each-cgroup 'bench/.*'
	usual=$KB
	remove_cgroups
	make_cgroups 10000
	swarm_kb 10000 'swarm-in bench/' --for-each-cgroup 'bench/.*'
	row "10,000 active cgroups ($ACTIVE charged)" "$KB" "$usual" '1,000'
	remove_cgroups
}

part_reads() {
	heading 'a read of 8 members'
	row "a thread's own" "$(meter read perfgroup -1)" "$(meter read perf -1)" 'read(2) of a perf group'
	row 'of this CPU' "$(meter read perfgroup 0)" "$(meter read perf 0)" 'read(2) of a perf group'
	[ ! -d /sys/devices/system/cpu/cpu1 ] ||
		row 'of another CPU' "$(meter read perfgroup 1)" "$(meter read perf 1)" 'read(2) of a perf group'
}

for part in ${PARTS:-}; do
	command -v "part_$part" >/dev/null || fail "no part '$part'; there are: $ALL_PARTS"
done
echo "$(uname -m), Linux $(uname -r)"
settle
for part in ${PARTS:-$ALL_PARTS}; do
	"part_$part"
done
