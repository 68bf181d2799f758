# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# For tests that hold counts against the workload's units: see units.h and swarm.h.

UNIT=syscalls:sys_enter_getppid

# Makes the cgroup "st", for the workload to fill. When the test ends, all of it is removed.
make_parent() {
	on_exit workload prune st
	mkdir "$CGROUPS/st"
}

set_sysctl() {
	on_exit "sysctl -qw $1=$(sysctl -n "$1")"
	sysctl -qw "$1=$2"
}

# start_load STEPS...: sets $load. The step "pause" makes it wait for resume().
start_load() {
	background workload "$@"
	load=$!
	await_pause
}

await_pause() {
	TRIES=6000 eventually [ -e paused ]
	rm paused
}

# Lets the load go on to its next pause.
resume() {
	kill -USR1 "$load"
	await_pause
}

finish_load() {
	kill -USR1 "$load"
	wait "$load"
}

# tally CSV: sums the units of each thread or cgroup into ./tally, with the columns of tallied().
# It reads fewer columns than rows(), which takes too long for 10,000 of them.
tally() {
	awk -F, -v unit="$UNIT" '$9 == unit {
		key = $19 ~ /other/ ? "other" : $7 != "" ? $7 : $5 != "" ? $5 : $6
		name[key] = $5 != "" ? $6 : key
		units[key] += $10
		gone[key] = $15 == "gone"
		partial[key] += $19 ~ /partial/
	} END { for (key in name) print name[key] "," units[key] "," gone[key] "," partial[key] }' \
		"$1" >tally
}

# tallied EXPRESSION [CONDITION]: a sum over ./tally, of name, units, gone and partial. For a
# swarm's thread or numbered cgroup, lap is the units that it does in a lap; for others it is 0.
tallied() {
	awk -F, '{ name = $1; units = $2; gone = $3; partial = $4; number = name
		lap = sub(/^(swarm|st\/)/, "", number) && number ~ /^[0-9]/ ? 1 + number % 7 : 0 }
		'"${2:-1} { total += $1 }"' END { print total + 0 }' tally
}

# swarm_units TASKS LAPS
swarm_units() { awk "BEGIN { for (i = 0; i < $1; i++) n += 1 + i % 7; print n * $2 }"; }

# series FILE FAMILY PATTERN: the values of the Prometheus series whose labels match.
series() { sed -n "/^perfgroup_$2{.*$3/s/.* //p" "$1"; }
