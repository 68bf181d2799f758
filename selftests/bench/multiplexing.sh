# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # it follows tools.sh; awk has dollars of its own
# How true scaled values are. A pinned event has the truth, and twelve more of the same share the
# other counters: five on the arm64 guest. Each of the twelve is judged alone.

EVENT=instructions:u TARGET=-a

# estimates OPTIONS COMMAND...: a line for each event of the first source: its error and its margin,
# in percent.
estimates() {
	local options="$1"

	shift
	# shellcheck disable=SC2086 # several words, or none
	perfgroup stat $TARGET $options -e "${EVENT}D,$(repeat 12 "$EVENT")" \
		--format csv -o out -- "$@" >/dev/null 2>>errors || fail "cannot count $*"
	tr -d '\r' <out | awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
		NR == 2 { truth = $at["value"] }
		NR > 2 && NR <= 14 { error = 100 * ($at["value"] / truth - 1); margin = $at["margin"]
		if (PLAIN) error = $at["running_ns"] ? 100 * ($at["raw"] * $at["enabled_ns"] / $at["running_ns"] / truth - 1) : 100
		print error < 0 ? -error : error, margin == "" ? "unknown" : 100 * margin / truth }' PLAIN="${options:+1}"
}

# summarise FILE: sets MEAN, WORST and RMS of the errors; MEDIAN of the margins; and COVERED, the
# share of errors within their margin. An unknown margin covers nothing. Busybox has no sqrt().
summarise() {
	read -r MEAN WORST RMS COVERED <<-FIGURES
		$(awk '{ sum += $1; squares += $1 * $1; covered += $2 != "unknown" && $1 <= $2 }
			$1 > worst { worst = $1 }
			END { rms = 100; for (i = 0; i < 30; i++) rms = (rms + squares / NR / rms) / 2
				printf "%.2f %.2f %.2f %.1f", sum / NR, worst, rms, 100 * covered / NR }' "$1")
	FIGURES
	MEDIAN=$(awk '$2 != "unknown" { printf "%09.2f\n", $2 }' "$1" | sort |
		awk '{ margins[NR] = $1 } END { printf "%.2f", margins[int((NR + 1) / 2)] }')
}

accuracy_line() { printf '%-28s %8s %8s %8s %8s %8s %8s\n' "$@"; }

# accuracy_row NAME OURS PERFS: leaves the summary of OURS, and perf's mean error in THEIRS.
accuracy_row() {
	local worst

	summarise "$3"
	THEIRS=$MEAN worst=$WORST
	summarise "$2"
	accuracy_line "$1" "$MEAN" "$WORST" "$MEDIAN" "$COVERED" "$THEIRS" "$worst"
}

# compare NAME COMMAND...
compare() {
	local name="$1"

	shift
	estimates '' "$@" >ours
	estimates '--rotate off' "$@" >perfs
	counted perfgroup "$(cat ours perfs | wc -l)" 24
	accuracy_row "$name" ours perfs
	calc "$MEAN - $THEIRS" '%.2f\n' >>excesses
	cat ours >>all-ours
	cat perfs >>all-perfs
}

# goal WHAT FIGURE CONDITION
goal() {
	printf '%-55s %8s  %-7s %s\n' "$1" "$2" "$3" "$(calc "($2 $3) ? \"met\" : \"MISSED\"" %s)"
}

# The percentage of a busy CPU that the running tools take, with perf's own work for them.
share_taken() {
	sleep 0.3
	calc "100 * (1 - $(meter spin 500) / $CALM)" %.2f
}

rotation_costs() {
	local events

	events=$(repeat 12 instructions:u)
	CALM=$(meter spin 500)
	raw -e "$events" --rotate off
	THEIRS=$(share_taken)
	printf '%-55s %8s\n' "% of a multiplexed CPU: perf's way" "$THEIRS"
	stop
	raw -e "$events"
	goal '% of a multiplexed CPU: stat' "$(share_taken)" "<= $(calc "$THEIRS + 0.5" %.2f)"
	stop
	perfgroup create bench -C 0 -e "$events"
	goal '% of a multiplexed CPU: a kept group' "$(share_taken)" "<= $(calc "$THEIRS + 0.5" %.2f)"
	perfgroup delete bench
}

accuracy_heading() {
	printf '\n%s\n' "Errors of scaled values, in % of the truth: 12 events on $1."
	echo "Perf's way is --rotate off, which leaves perf's own rotation, and count * enabled / running."
	echo 'Periodic loads work a 32nd of the time, for 10 s.'
	accuracy_line '' perfgroup '' median covered "perf's way" ''
	accuracy_line load mean worst margin % mean worst
}

compare_periodic() { compare "every $(calc "$1 / 1000" %.4g) ms${2:-}" workload periodic $(($1 / 32)) "$1" 10000; }

most() { awk 'NR == 1 || $1 > most { most = $1 } END { print most }' "$1"; }

judge_estimates() {
	accuracy_row "all $(wc -l <all-ours) estimates" all-ours all-perfs
	echo
	goal "most that a load's mean error is above perf's, points" "$(most excesses)" '<= 0.5'
	goal 'margins that cover the truth, %' "$COVERED" '>= 93'
	goal 'median margin, over the RMS error' "$(calc "$MEDIAN / $RMS" %.2f)" '<= 3'
}

compare_unlike_tasks() {
	compare 'unlike tasks' sh -c 'workload periodic 300 10000 10000 & workload periodic-units 3000 7000 10000; wait'
	mkdir -p "$CGROUPS/pod/a" "$CGROUPS/pod/b"
	TARGET='--for-each-cgroup pod.*' compare 'their parent cgroup' sh -c \
		'workload cgroup pod/a periodic 300 10000 10000 & workload cgroup pod/b periodic-units 3000 7000 10000; wait'
	rmdir "$CGROUPS/pod/a" "$CGROUPS/pod/b" "$CGROUPS/pod"
}

# Each request starts a client, and a child of the server's.
compare_server() {
	ip link set lo up
	mkdir site
	cp /bin/busybox site/page
	httpd -f -p 127.0.0.1:8080 -h site &
	server=$!
	compare 'a web server' sh -c \
		'for request in $(seq 150); do usleep $((request * 7919 % 100000)); wget -qO /dev/null http://127.0.0.1:8080/page; done'
	kill "$server"
}

part_multiplexing() {
	local period server

	accuracy_heading '5 counters'
	compare steady workload spin 300
	for period in 1000 2000 4000 5000 8000 10000 12000 16000 16667 20000 24000 33333 50000; do
		compare_periodic $period
		echo "$MEAN" >>periodic
	done
	compare 'random bursts' workload erratic 1 250 8000 10000
	compare 'a change of phase' workload periodic 100 16000 5000 spin 100 periodic 200 6000 5000
	compare gzip gzip -c /bin/busybox
	summarise all-ours
	usual=$MEAN
	compare_unlike_tasks
	TARGET='' compare 'a task that works briefly' workload periodic 200 4000 10000
	TARGET='' compare 'a task with two phases' workload spin 1500 periodic-units 3000 1000 1500
	EVENT=instructions:k compare_periodic 16667 ', the kernel'
	EVENT=cycles:uk compare_periodic 16667 ', idleness too'
	compare_server
	# Nothing has been fitted to these seeds. Keep it so: tune with others.
	for seed in ${SEEDS:-9001 9002}; do
		compare "random bursts, seed $seed" workload erratic "$seed" $((seed % 7 * 150 + 100)) $((seed % 5 * 6000 + 5000)) 10000
	done
	judge_estimates
	goal 'mean error of the first 17 loads, %' "$usual" '<= 0.7'
	goal 'highest mean error of a periodic load, %' "$(most periodic)" '< 1'
	rotation_costs
}

part_model_multiplexing() {
	sysctl -qw kernel.nmi_watchdog=0
	accuracy_heading "$PMU_MODEL"
	compare steady workload spin 300
	for period in 4000 16667 24000; do compare_periodic $period; done
	compare 'random bursts' workload erratic 1 250 8000 10000
	compare_unlike_tasks
	judge_estimates
}
