#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # the dollars in single quotes are awk's
# Random command lines on x86's own drivers, held against the PMU model's truth and against perf.
# SEED chooses the lines, NR_LINES says how many, and FIRST is the number of the first to run.
#
# An event counts a fixed rate in each nanosecond for which a CPU is in one of its modes, and the
# model knows those nanoseconds. No rate comes from perfgroup: the model gives those of raw codes
# and of the tables' entries, and perf measures those of generic names.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

use_model
skip_unless "needs two CPUs" test "$CPUS" = 2
skip_unless "needs perf" command -v perf >/dev/null

SEED=${SEED:-1}
NR_LINES=${NR_LINES:-20}
FIRST=${FIRST:-1}
CGROUP=st.lines

# The PMUs of CPUs 0 and 1, and the folder of the CPU's tables.
PMU0=cpu PMU1=cpu
case $PMU_MODEL in
skx) TABLES=skylakex ;;
spr) TABLES=sapphirerapids ;;
adl) TABLES=alderlake PMU0=cpu_core PMU1=cpu_atom ;;
zen4) TABLES=amdzen4 ;;
esac

GENERIC='cycles instructions branches branch-misses cache-references cache-misses bus-cycles
	ref-cycles stalled-cycles-frontend L1-dcache-loads L1-dcache-load-misses L1-dcache-stores
	L1-dcache-prefetches L1-icache-loads L1-icache-load-misses LLC-loads LLC-load-misses LLC-stores
	dTLB-loads dTLB-load-misses iTLB-loads iTLB-load-misses branch-loads branch-load-misses'

# awk, with the machine's facts and with random numbers that are the same in every awk.
script() {
	local program="$1"
	shift
	awk -v seed="$SEED" -v pmu0=$PMU0 -v pmu1=$PMU1 -v model="$PMU_MODEL" '
		function below(n) { seed = (seed * 48271 + 11) % 2147483647; return int(seed / 64) % n }
		function one_of(list, words) { return words[1 + below(split(list, words, "|"))] }
		BEGIN { pmu[0] = pmu0; pmu[1] = pmu1; hybrid = pmu0 != pmu1; below(1); below(1) }
		'"$program" "$@"
}

# The pool has a line for each event and CPU that has it:
#	KIND NAME CPU PERF'S_NAME RATE_IN_USER_MODE RATE_IN_KERNEL_MODE
# The functions that end in "_codes" print "KIND NAME CPU CONFIG CONFIG1" instead.

pool_generic() {
	local name

	# shellcheck disable=SC2086 # a list of words
	for name in $(printf '%s\n' $GENERIC | script 'below(2)'); do
		perf stat -x, --no-scale -o calibration -e "$name:u,instructions:u" -- \
			model cpu 0 spin 1e6 cpu 1 spin 1e6 2>/dev/null
		# Instructions come last, at 1 in a nanosecond. Rates are whole 1024ths.
		script 'BEGIN { FS = "," }
		NF > 3 { type = hybrid && $3 ~ pmu1; count[type, seen[type]++] = $1 + 0 }
		END {
			for (cpu = 0; cpu < 2; cpu++) {
				type = hybrid && cpu
				if (seen[type] != 2 || !count[type, 0])
					continue
				rate = int(1024 * count[type, 0] / count[type, 1] + 0.5) / 1024
				printf "generic %s %d %s %.10f %.10f\n", name, cpu, name, rate, rate
			}
		}' name="$name" calibration
	done
}

# Left out are event 0, whose codes name fixed counters; the model's own, from 0xfe on; and those
# that count by a second register, which holds whatever was last written there.
raw_codes() {
	script 'BEGIN {
		for (i = 0; i < 12; i++) {
			event = 4 + below(250); umask = below(256); cmask = i % 3 == 2 ? below(4) : 0
			while (sprintf("%02x", event) ~ /2a|2b|b7|bb|c6/)
				event++
			code = sprintf("%x%02x%02x%02x", cmask, 0, umask, event)
			own = below(2)
			name = sprintf("%s/event=%d,umask=0x%x,cmask=%d/", pmu[own], event, umask, cmask)
			name = i % 3 ? name : "r" code
			for (cpu = 0; cpu < 2; cpu++) {
				if (i % 3 == 0 || pmu[cpu] == pmu[own])
					print "raw", name, cpu, "0x" code, 0
			}
		}
	}'
}

# Some names of the tables, which have a key to a line. The model is asked with 32 bits of config1.
vendor_codes() {
	local file

	for file in "$PERFGROUP_TABLES/x86/$TABLES"/*.json; do
		case $file in *uncore* | *metric*) continue ;; esac
		grep -E '"(EventName|EventCode|UMask|CounterMask|Invert|EdgeDetect|MSRValue|Unit)"|}' "$file"
	done | script 'BEGIN { FS = "\"" }
	function number(key) { sub(/,.*/, "", entry[key]); return tolower(entry[key]) + 0 }
	NF > 3 { entry[$2] = $4; next }
	"EventName" in entry {
		name = tolower(entry["EventName"]); event = number("EventCode")
		code = sprintf("0x%x%02x%02x%02x%02x 0x%s", int(event / 256), number("CounterMask"),
			       128 * number("Invert") + 4 * number("EdgeDetect"), number("UMask"),
			       event % 256, "0" substr(entry["MSRValue"], 3))
		if (!(name in codes))
			names[total++] = name
		codes[name] = codes[name]
		unfit[name] += !event || length(entry["MSRValue"]) > 10 || entry["Unit"] !~ /^(cpu_.*)?$/
		for (cpu = 0; cpu < 2; cpu++) {
			if (entry["Unit"] == "" || entry["Unit"] == pmu[cpu])
				codes[name] = codes[name] "vendor " name " " cpu " " code "\n"
		}
	}
	{ delete entry }
	END {
		for (i = 0; i < 60; i++) {
			name = names[below(total)]
			if (!unfit[name]++)
				printf "%s", codes[name]
		}
	}'
}

pool_of_codes() {
	cat >codes
	# shellcheck disable=SC2046 # the steps are words
	model $(awk '{ print "cpu", $3, "rate", $4, $5 }' codes) >rates
	script '{
		getline rate <"rates"
		print $1, $2, $3, pmu[$3] "/config=" $4 ",config1=" $5 "/", rate, rate
	}' codes
}

# Percentages of 12 slots in a nanosecond. On an Atom these names are ordinary events.
pool_topdown() {
	[ -e "/sys/bus/event_source/devices/$PMU0/events/slots" ] || return 0
	script '{
		for (cpu = 0; cpu < 2 - hybrid; cpu++)
			print "topdown", $1, cpu, "-", 0.12 * $2, 0.12 * $3
	}' <<-END
		slots 100 100
		topdown.slots 100 100
		$PMU0/topdown-retiring/ 40 10
		$PMU0/event=0,umask=0x80/ 40 10
		$PMU0/topdown-bad-spec/ 10 20
		$PMU0/topdown-fe-bound/ 20 30
		$PMU0/topdown-be-bound/ 30 40
		topdown-mem-bound 20 30
	END
}

# Writes line.N, which sets the shell's variables for that line, and rows.N, which has for each event
#	KIND  USER_RATE_ON_CPU_0 KERNEL_RATE_ON_CPU_0  USER_RATE_ON_CPU_1 KERNEL_RATE_ON_CPU_1
make_lines() {
	script '
	function with_terms(name, terms, letters) {
		if (name ~ /\/$/)
			return substr(name, 1, length(name) - 1) (terms ? "," terms : "") "/" letters
		return name (terms ? "/" terms "/" letters : letters ? ":" letters : "")
	}
	function add_event(outer,  kind, name, letters, modes, cpu, row) {
		do {
			kind = one_of("generic|generic|generic|raw|vendor|vendor|topdown|topdown|clock")
			name = total[kind] ? names[kind, below(total[kind])] : ""
		} while (!name || (kind == "clock" && target !~ /task|cgroup/) ||
			 (target == "cpu" && !((name, busy) in rates)))
		letters = one_of("||||u|u|k|uk|H|uH")
		if (outer == "-" && kind != "topdown" && kind != "clock" && !pinned && !below(12))
			letters = letters (pinned = "D")
		modes = letters outer ~ /[uk]/ ? letters outer : "uk"
		if (kind == "clock")
			modes = "uk"
		ours = ours with_terms(name, "", letters) ","
		events++
		for (cpu = 0; cpu < 2; cpu++) {
			split((name, cpu) in rates ? rates[name, cpu] : "- 0 0", rate, " ")
			row = row " " (modes ~ /u/ ? rate[2] : 0) " " (modes ~ /k/ ? rate[3] : 0)
			if (rate[1] != "-" && !seen[n, events, rate[1]]++ && (target != "cpu" || cpu == busy))
				theirs = theirs with_terms(rate[1], "name=e" events, letters) ","
		}
		print kind row >("rows." n)
	}
	function add_braces(size,  outer, before) {
		outer = one_of("|||u|k|W")
		ours = ours "{"; theirs = theirs "{"
		while (size--)
			add_event(outer)
		outer = outer ? "}:" outer "," : "},"
		sub(/,$/, outer, ours)
		if (!sub(/\{$/, "", theirs))
			sub(/,$/, outer, theirs)
	}
	!seen[$2]++ { names[$1, total[$1]++] = $2 }
	{ rates[$2, $3] = $4 " " $5 " " $6 }
	END {
		for (n = 1; n <= '"$NR_LINES"'; n++) {
			target = one_of("task|task|task|cpus|cpus|cpu|cgroup|cgroup")
			busy = target == "task" ? one_of("0|1|0 1") : below(2)
			ours = theirs = pinned = ""; events = 0
			for (wanted = one_of("1|2|3|4|6|9|14") + 0; events < wanted;) {
				if (below(4))
					add_event("-")
				else
					add_braces(2 + below(3))
			}
			sub(/,$/, "", ours); sub(/,$/, "", theirs)
			printf "target=%s busy=\"%s\" ours=\"%s\" theirs=\"%s\"\n", target, busy, ours,
			       theirs >("line." n)
			close("line." n); close("rows." n)
		}
	}' pool
}

# User and kernel mode alternate, so that any part of the load is like the whole.
STEADY=$(seq 200 | sed 's/.*/spin 5e5 sys 100/')

# run_load TRUTH_FILE COMMAND...: appends the load to a stat command, which starts and ends on CPU 0.
run_load() {
	local truth="$1" steps="cpu $busy $STEADY cpu 0 truth-on 0 truth-on 1"
	shift
	[ "$busy" != '0 1' ] || steps="$STEADY truth-on 0 cpu 1 mark $STEADY truth-on 1 cpu 0"
	[ "$target" != cgroup ] ||
		set -- "$@" sh -c 'echo $$ >"$0" && exec "$@"' "$CGROUPS/$CGROUP/cgroup.procs"
	# shellcheck disable=SC2086 # the steps are words
	taskset 1 "$@" model $steps >"$truth"
}

# Prints what is wrong with the rows in ./out, and appends the kinds of check made to ./checked.
judge() {
	script '
	function field(key,  text) {
		text = $0
		sub(".*\"" key "\":\"?", "", text); sub(/[",}].*/, "", text)
		return text
	}
	function read_truth(file, ns,  cpu) {
		for (cpu = 0; (getline <file) > 0; cpu++) {
			gsub(/[a-z_]*=/, "")
			ns["writes", cpu] = $4
			if (target == "cpus" || busy ~ cpu) {
				ns[2 * cpu] = $3; ns[2 * cpu + 1] = $2
			}
		}
	}
	function weigh(ns,  i, sum) { for (i = 0; i < 4; i++) sum += rate[2 + i] * ns[i]; return sum }
	function check(kind, got, least, most) {
		print kind >>"checked"
		if (got < least || got > most)
			printf "row %d (%s): %.0f is not within %.0f to %.0f\n", NR, kind, got, least, most
	}
	BEGIN {
		target = "'"$target"'"; busy = "'"$busy"'"
		read_truth("truth", ours); read_truth("perf.truth", theirs)
		# The ns outside the span of the truth (exec, exit, the tool itself), and those in it
		# that belong to no task (an idle CPU, migration).
		split("4e5 35e5 2e4 5e5", more); split("1e4 6e5 1e4 6e5", less); split("3e4 3e5 1e4 3e5", alike)
		more[1] += target == "cgroup" ? 4e5 : 0 # the shell that enters it
		for (i = 0; i < 4; i++) {
			more[i] = more[i + 1]; less[i] = less[i + 1]; alike[i] = alike[i + 1]
		}
		rotated = !system("grep -q scaled out")
		# Perf stops all counters while it rotates events: about a microsecond for each register
		# that it writes. On an idle CPU that is all the work there is.
		for (cpu = 0; cpu < 2 && rotated; cpu++) {
			i = 2 * cpu + 1
			less[i] += busy ~ cpu ? 1000 * ours["writes", cpu] : ours[i]
			more[i] += busy ~ cpu ? 0 : ours[i]
		}
		while ((getline line <"perf.out") > 0) {
			if (split(line, column, ",") < 5 || !match(column[3], /e[0-9]+/))
				continue
			row = substr(column[3], RSTART + 1, RLENGTH - 1)
			perf_count[row] += column[1]; perf_ran[row] += column[4]
			perf_longest = perf_ran[row] > perf_longest ? perf_ran[row] : perf_longest
			perf_starved += column[1] ~ /not counted/
		}
	}
	{
		if ((getline line <"rows") <= 0) {
			print "row", NR, "is one too many"
			next
		}
		split(line, rate, " ")
		truth = weigh(ours); status = field("status"); value = field("value") + 0
		if (rate[1] == "clock")
			value *= 1e6
		# The topdown register has 8 bits for each share of the slots.
		blur = rate[1] == "topdown" ? 12 / 255 * (ours[0] + ours[1] + ours[2] + ours[3]) : 0
		if (status == "ok")
			check("exact", value, truth - weigh(less) - blur, truth + weigh(more) + blur)
		else if (status == "scaled" && field("flags") !~ /partial/)
			check("scaled", value, 0.9 * truth - weigh(less) - blur - field("margin"),
			      1.1 * truth + weigh(more) * field("enabled_ns") / field("running_ns") + blur)
		else if (!perf_starved && perf_ran[NR])
			print "row", NR, "is", status, field("flags"), "where perf counts the line"
		# On tasks the two tools count the same code, unless they rotate events.
		if (status == "ok" && target ~ /task|cgroup/ && !rotated && perf_ran[NR] > perf_longest - 5e4 &&
		    perf_ran[NR] > 0.99 * (theirs[0] + theirs[1] + theirs[2] + theirs[3])) {
			truth += perf_count[NR] * (rate[1] == "clock" ? 1e6 : 1) - weigh(theirs)
			check("perf", value, truth - weigh(alike), truth + weigh(alike))
		}
	}
	END { if ((getline line <"rows") > 0) print "row", NR + 1, "is missing" }' out
}

# run_line N: prints what is wrong.
run_line() {
	local target busy ours theirs options='' perf_options='' perf_counts=true

	# shellcheck disable=SC1090 # written by make_lines
	. "./line.$1"
	cp "rows.$1" rows
	case $target in
	cpus) options=-a ;;
	cpu) options="-C $busy" ;;
	cgroup) options="-G $CGROUP" perf_options=-a ;;
	esac
	echo "stat $options -e '$ours' on CPU $busy" >title
	: >out
	: >perf.out
	: >perf.truth
	# shellcheck disable=SC2086 # options and their values
	{
		[ -z "$theirs" ] ||
			run_load perf.truth perf stat -x, --no-scale -o perf.out -e "$theirs" $perf_options \
				$options -- 2>perf.err || perf_counts=false
		! grep -q 'not supported' perf.out || perf_counts=false
		if run_load truth perfgroup stat --format json -o out -e "$ours" $options -- 2>err; then
			judge
		elif $perf_counts; then
			echo "it is refused, and perf counts it"
		else
			echo refused >>checked
		fi
	}
}

# Only CPU 0 has an allowance for the tool's own work, of which the module's workers do a part.
WORKERS=/sys/devices/virtual/workqueue/perfgroup/cpumask
echo 1 >$WORKERS
WORK=$(mktemp -d)
trap 'cd /; rm -rf "$WORK"; rmdir "$CGROUPS/$CGROUP"; echo 3 >$WORKERS' EXIT
cd "$WORK" || exit
mkdir "$CGROUPS/$CGROUP"
{
	pool_generic
	{ raw_codes; vendor_codes; } | pool_of_codes
	pool_topdown
	echo clock task-clock 0 task-clock 1 1
	echo clock task-clock 1 task-clock 1 1
} >pool
make_lines

ktap_print_header
ktap_set_plan $((NR_LINES - FIRST + 1 + (FIRST == 1)))
: >checked
for n in $(seq "$FIRST" "$NR_LINES"); do
	run_line "$n" >problems 2>&1
	if [ -s problems ]; then
		grep -hs . problems err truth out perf.out | sed 's/.*"event"://; s/^/# /'
		ktap_test_fail "SEED=$SEED line $n: $(cat title)"
	else
		ktap_test_pass "$(cat title)"
	fi
done
# A few lines that are run again need not have everything.
[ "$FIRST" = 1 ] || ktap_finished
summary=$({ cut -d' ' -f1 pool; cat checked; } | sort | uniq -c | xargs)
case $summary in
*exact*generic*perf*raw*scaled*vendor*) ktap_test_pass "each kind of event and check: $summary" ;;
*) ktap_test_fail "some kind of event or check is missing: $summary" ;;
esac
ktap_finished
