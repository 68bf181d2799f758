#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The vendors' metrics on the kernel's own x86 drivers, in a guest with a PMU_MODEL and two CPUs.
#
# METRIC_GROUPS names the groups of metrics to compare; "few" stands for some telling ones. Without
# it, every group of the CPU's tables is compared.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

skip_unless "needs a guest with a PMU_MODEL and two CPUs" test "${PMU_MODEL:+$CPUS}" = 2

STEP=0 TOPDOWN=TopdownL1,TopdownL2
case $PMU_MODEL in
skx) FOLDER=skylakex FEW="Default TopdownL2 Summary BrMispredicts" ;;
spr) FOLDER=sapphirerapids FEW="Default TopdownL3 Summary" STEP=0.4 ;;
adl) FOLDER=alderlake FEW="Default TopdownL2 Summary" STEP=0.4 ;;
zen4) FOLDER=amdzen4 FEW="Default PipelineL2 l2_cache" TOPDOWN=PipelineL1 ;;
esac

# The events of what the model lacks: uncore boxes, and C-states without their module.
UNCORE='UNC_\|unc_\|uncore_\|cha\|imc\|cstate_\|l3_\|umc_\|local_\|remote_'

# These are about the kernel's work, which is no part of the steady load. They only need a value.
UNSTEADY='_per_second$|_kernel_'

# Parsing the tables is most of a short run, so it gets a copy without uncore events and prose.
use_short_tables() {
	local file

	mkdir -p "tables/x86/$FOLDER"
	cp "$PERFGROUP_TABLES/x86/mapfile.csv" tables/x86
	for file in "$PERFGROUP_TABLES/x86/$FOLDER"/*.json; do
		case $file in
		*/uncore-*) ;;
		*) grep -v '^ *"\([A-Za-z]*Description\|MetricThreshold\)": .*,$' "$file" \
			>"tables/x86/$FOLDER/${file##*/}" ;;
		esac
	done
	PERFGROUP_TABLES=$PWD/tables
}

# Prints each group of metrics to compare, and how many metrics it has.
list_groups() {
	local names=${METRIC_GROUPS:-}

	[ "$names" != few ] || names=$FEW
	sed -n 's/^ *"MetricGroup": "\([^"]*\)".*/\1/p' "$PERFGROUP_TABLES/x86/$FOLDER"/*.json |
		tr ';' '\n' | awk -v names="$names" 'NF { size[$1]++ } END {
			if (split(names, chosen))
				for (i in chosen) print chosen[i], size[chosen[i]] + 0
			else
				for (name in size) print name, size[name] }' | sort
}

# measure FILE CPU MILLISECONDS ARGUMENTS...: perfgroup is on the load's CPU, which so never halts.
measure() {
	local file="$1" cpu="$2" instructions="$3e6"
	shift 3
	taskset -c "$cpu" perfgroup stat --metric-only --format csv -o "$file" "$@" -- \
		model spin "$instructions" 2>err
}

# metrics_of TYPE: the names of the metrics for that type of core.
metrics_of() {
	awk -F'"' -v type="$1" '$2 == "MetricName" { name = $4 }
		$2 == "Unit" && $4 == type && name { print name } /}/ { name = "" }' \
		"$PERFGROUP_TABLES/x86/$FOLDER"/*.json
}

# differences TYPE: prints the metrics that differ between ./command and ./host, but for those of
# that type of core, whose names are in ./absent.
#
# Beyond their margins, they may differ by 3%: CPUs also count perfgroup's own work round the
# command, about 1% of the shortest load, and a metric can be a product of several counts. The
# topdown register has steps of 0.4 points. A share of the slots can be two steps off in each run,
# and mispredictions are only 13 steps.
differences() {
	awk -F, -v idle="[$1]" -v unsteady="$UNSTEADY" -v step="$STEP" '
		{ sub(/\r$/, "") }
		FILENAME == "absent" { is_idle[$0]; next }
		FNR == 1 || $9 in is_idle || index($9, idle) { next }
		FILENAME == "command" { command[$9] = $10; margin[$9] = $22; next }
		!($9 in command) { next }
		{
			a = command[$9]; b = $10; gap = a > b ? a - b : b - a
			share = step && $9 ~ /misprediction_cost/ ? 0.03 + 1 / 13 : 0.03
			bound = share * (b < 0 ? -b : b) + margin[$9] + $22
			if ($9 ~ /^tma_/ && ($11 == "%" || $9 ~ /_bottleneck_|_botlnk_/))
				bound += 4 * step
			if (a == "" || b == "" || gap > bound && $9 !~ unsteady)
				print $9 " is " a " +- " margin[$9] " on a command, and " b " +- " $22 \
				      (margin[$9] == "" || $22 == "" ? ", without a margin" : "")
			print $9 >>"compared"
			delete command[$9]
		}
		END { for (name in command) print name " has no row on CPUs" }' absent command host
}

# compare_group GROUP MILLISECONDS CPU TYPE TARGET...: fails if the group is refused.
#
# An event needs several turns on the PMU for a value and a margin, and one metric can have a
# hundred events. So the load grows while a metric that differs has no margin yet.
compare_group() {
	local group="$1" ms="$2" cpu="$3" idle="$4"
	shift 4

	while :; do
		measure host "$cpu" "$ms" "$@" -M "$group" || return
		measure command "$cpu" "$ms" -M "$group" || return
		differences "$idle" >differing
		grep -q "without a margin" differing || break
		[ "$ms" -lt 2000 ] || break
		ms=$((ms * 4))
	done
	echo "# $group, in $ms ms: $(wc -l <differing) metrics differ" >&3
	sed "s/^/$group: /" differing >>found
}

# compare_groups CPU TYPE TARGET...: a command on that CPU against the target. Neither has a core
# of that type.
compare_groups() {
	local cpu="$1" idle="$2" group size
	shift 2

	use_short_tables
	list_groups >groups
	metrics_of "$idle" >absent
	: >found
	while read -r group size; do
		if compare_group "$group" $((50 + 10 * size)) "$cpu" "$idle" "$@"; then
			echo "$group" >>ran
		elif ! grep -q "it needs \($UNCORE\|$idle\)\|cannot count .* the CPUs of $idle are" err; then
			echo "$group: $(tail -n 1 err)" >>found
		fi
	done <groups
	[ ! -s found ] || fail "$(cat found)"
	at_least "$(sort -u compared | wc -l)" 10
	echo "# $(wc -l <ran) of $(wc -l <groups) groups ran on CPU $cpu," \
		"with $(sort -u compared | wc -l) metrics" >&3
}

test_groups_agree_on_a_command_and_on_all_cpus() {
	take_offline 1
	compare_groups 0 cpu_atom -a
}

# That is the Atom on Alder Lake. Elsewhere it is like the first, and a few groups are enough.
test_groups_agree_on_the_second_cpu() {
	[ "$PMU_MODEL" = adl ] || METRIC_GROUPS=Default,$TOPDOWN
	compare_groups 1 cpu_core -C 1
}

# share NAME KERNEL USER: ./out has that mix of the two percentages, by the times in ./truth.
share() {
	local kernel user

	kernel=$(sed 's/.*kernel_ns=\([0-9]*\).*/\1/' truth)
	user=$(sed 's/.*user_ns=\([0-9]*\).*/\1/' truth)
	# The back end's part is what three rounded ones leave, and a task's are rounded at each switch.
	within "$(rows out "event == \"$1\" || event == \"$1 [cpu_core]\" { print value }")" \
		"(($2) * $kernel + ($3) * $user) / ($kernel + $user) - 3 * 0.4" \
		"(($2) * $kernel + ($3) * $user) / ($kernel + $user) + 3 * 0.4"
}

has_the_models_shares() {
	local dropped

	case $PMU_MODEL in
	skx)
		share tma_retiring 37.5 37.5
		share tma_frontend_bound 25 25
		;;
	zen4)
		# Of six slots in each of two cycles.
		share retiring "$(model rate 0xc1 0) / 0.12" "$(model rate 0xc1 0) / 0.12"
		;;
	*)
		# The formulas move INT_MISC.UOP_DROPPING, of 12 slots, from the front end to speculation.
		dropped="$(taskset -c 0 model rate 0x10ad 0) / 0.12"
		share tma_retiring 10 40
		share tma_bad_speculation "20 + $dropped" "10 + $dropped"
		share tma_frontend_bound "30 - $dropped" "20 - $dropped"
		share tma_backend_bound 40 30
		share tma_heavy_operations 5 10
		share tma_branch_mispredicts 10 5
		share tma_fetch_latency "20 - $dropped" "10 - $dropped"
		share tma_memory_bound 30 20
		;;
	esac
}

test_topdown_is_the_models() {
	use_short_tables
	for load in "spin 1e8" "sys 3e5"; do
		for target in "" -a "-C 0"; do
			# shellcheck disable=SC2086 # several words
			taskset -c 0 perfgroup stat --format csv -o out $target -M "$TOPDOWN" -- \
				model $load truth-on 0 >truth 2>err
			has_the_models_shares
		done
	done
	keep topdown -a -M "$TOPDOWN"
	taskset -c 0 model spin 3e8 truth-on 0 >truth
	perfgroup read topdown --format csv >out
	has_the_models_shares
}

test_all_metrics_can_be_kept() {
	keep all -a -M all 2>err
	model cpu 0 spin 6e8 &
	model cpu 1 spin 6e8
	wait
	PERFGROUP_TABLES=/none perfgroup read all --format raw -o raw
	[ "$PMU_MODEL" = zen4 ] || at_least "$(grep -a '^metric \|^event ' raw | wc -c)" 32768
	perfgroup report raw --metric-only --format csv >out
	is "$(count out)" "$(sed -n 's/.* \([0-9]*\) of the \([0-9]*\) metrics.*/\2 - \1/p' err | xargs expr)"
	every out 'value != ""'
	is "$(perfgroup export | grep -c -e '-M all')" 1
}

test_a_group_goes_on_without_what_the_cpu_lacks() {
	use_short_tables
	taskset -c 0 perfgroup stat --format csv -o out -M Default,Stalls,Caches -- model spin 1e8 2>err
	has err "metrics cannot be counted: .*, which this machine lacks"
	every out 'value > 0.99 * 0.5 && value < 1.01 * 0.5' 'event == "insn_per_cycle"'
	# The tables add to Default where there is a topdown register.
	[ "$STEP" = 0 ] || every out 'value > 0' 'event ~ /^tma_retiring/ && event !~ /atom/'
	# Only the big cores count these misses, so the loads are theirs too.
	[ "$PMU_MODEL" != adl ] || every out 'value > 0' 'event == "l1d_miss_rate [cpu_core]"'
}

test_the_watchdog_can_keep_events_apart() {
	mkdir -p tables/x86/own
	echo '.*,v1,own,core' >tables/x86/mapfile.csv
	echo '[{"MetricName": "pair", "MetricExpr": "instructions / branches",
		"MetricConstraint": "NO_GROUP_EVENTS_NMI"}]' >tables/x86/own/metrics.json
	for watchdog in 0 1; do
		set_watchdog $watchdog
		PERFGROUP_TABLES=tables perfgroup stat -M pair --format raw -o raw true
		has raw "event branches '' 1 $watchdog $((!watchdog)) "
	done
}

test_every_reader_has_the_facts_of_the_row() {
	set -- -a -e cpu-clock --metric 'busy=cpu-clock / 1000 / seconds / #num_cpus_online' \
		--metric 'tsc=#system_tsc_freq'
	keep facts -I 100 "$@"
	perfgroup stat "$@" --format raw -o raw sleep 1
	for rows in "" -A --per-core --per-socket; do
		for reader in "read facts" "watch facts --interval-count 1" "report raw"; do
			# shellcheck disable=SC2086 # several words
			perfgroup $reader $rows --format csv >out
			every out 'value > 0.97 && value < 1.03' 'event == "busy"'
			every out 'value == 1e9' 'event == "tsc"'
		done
	done
}

exec 3>&1
run_tests
