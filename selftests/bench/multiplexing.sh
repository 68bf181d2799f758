# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # it follows tools.sh; awk has dollars of its own
# How true scaled values are, on the arm64 guest's six general counters. A pinned event has the truth,
# and twelve more of the same share the other five counters. Each of the twelve is judged alone.

# estimates ROTATE COMMAND...: a line for each event: its error and its margin, in percent.
estimates() {
	local rotate="$1"

	shift
	perfgroup stat -a --rotate "$rotate" -e "instructions:uD,$(repeat 12 instructions:u)" \
		--format csv -o out -- "$@" >/dev/null 2>>errors || fail "cannot count $*"
	tr -d '\r' <out | awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
		NR == 2 { truth = $at["value"]; next }
		{ error = 100 * ($at["value"] / truth - 1); margin = $at["margin"]
		print error < 0 ? -error : error, margin == "" ? "unknown" : 100 * margin / truth }'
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
	estimates 1ms "$@" >ours
	estimates off "$@" >perfs
	counted perfgroup "$(cat ours perfs | wc -l)" 24
	accuracy_row "$name" ours perfs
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
	printf '%-55s %8s\n' "% of a multiplexed CPU: perf's way" "$(share_taken)"
	stop
	raw -e "$events"
	goal '% of a multiplexed CPU: stat' "$(share_taken)" '<= 1.5'
	stop
	perfgroup create bench -C 0 -e "$events"
	goal '% of a multiplexed CPU: a kept group' "$(share_taken)" '<= 0.5'
	perfgroup delete bench
}

part_multiplexing() {
	local period

	printf '\n%s\n' 'Errors of scaled values, in % of the truth: 12 events on 5 counters.'
	echo "Perf's way is --rotate off, which leaves perf's own rotation, and scales by time as perf does."
	echo 'Periodic loads work a 32nd of the time, for 10 s.'
	accuracy_line '' perfgroup '' median covered "perf's way" ''
	accuracy_line load mean worst margin % mean worst
	compare steady workload spin 300
	for period in 1000 2000 4000 5000 8000 10000 12000 16000 16667 20000 24000 33333 50000; do
		compare "every $(calc "$period / 1000" %.4g) ms" workload periodic $((period / 32)) $period 10000
	done
	compare 'random bursts' workload erratic "${SEED:-1}" 250 8000 10000
	compare 'a change of phase' workload periodic 100 16000 5000 spin 100 periodic 200 6000 5000
	compare gzip gzip -c /bin/busybox
	accuracy_row "all $(wc -l <all-ours) estimates" all-ours all-perfs
	echo
	goal 'mean error, %' "$MEAN" '< 3'
	goal "mean error, over that of perf's way" "$(calc "$MEAN / $THEIRS" %.3f)" '<= 0.25'
	goal 'margins that cover the truth, %' "$COVERED" '>= 90'
	goal 'median margin, over the RMS error' "$(calc "$MEDIAN / $RMS" %.2f)" '<= 3'
	rotation_costs
}
