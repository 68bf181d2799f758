#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # awk's fields
# perfgroup top, on a terminal and off it.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

export TERM=xterm
ESC=$(printf '\033')
ID=0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef

# The drawing that pty has saved, as plain text with a byte for each column.
plain() { sed "s/$ESC\[[0-9;?]*[a-zA-Z]//g; s/\r//" frame | tr -d '\200-\277' >screen; }
widest() { awk '{ if (length > n) n = length } END { print n }' screen; }

test_keys_sort_and_quit() {
	background workload name caller touch ready units 2000000000
	caller=$job
	background workload name faulter bursts 1000000
	eventually [ -e ready ]
	pty see faulter run 'cp frame by_faults' type ">${ESC}[C" see '↓ syscalls' run 'cp frame by_calls' \
		type r see '↑ syscalls' run 'cp frame reversed' type '>' see '↑ faults' \
		type '<<' see '↑ %CPU' type q status 0 \
		-- perfgroup top -e faults,cpu-clock,syscalls:sys_enter_getppid -p "$caller,$job" -I 500 >log
	sed -n 3p by_faults | grep "^ *$job faulter .*█"
	sed -n 3p by_calls | grep "^ *$caller caller "
	sed -n 3p reversed | grep faulter
}

test_the_terminal_is_restored() {
	pty see PID type "$(printf '\003')" status 0 -- perfgroup top >log
	for signal in 1 15; do
		pty see PID kill $signal status 0 -- perfgroup top -e cs >log
	done
	for signal in 3 10 11; do
		pty see PID kill $signal status $((128 + signal)) -- perfgroup top -e cs >log
	done
	pty see PID type "$(printf '\032')" status 148 kill 18 see PID type q status 0 \
		-- perfgroup top -e cs >log
	perfgroup create st -a -e cs
	pty see NAME run 'perfgroup delete st' status 125 -- perfgroup top st >log
	has log 'has been deleted'
}

test_it_fits_the_terminal() {
	# shellcheck disable=SC2046 # a word each
	make_cgroups "docker-$ID.scope" "a${ESC}cb" $(seq 30)
	background workload cgroup "st/docker-$ID.scope" spin 100000
	names=$(seq 30 | sed 's#^#st/#' | xargs | tr ' ' ,)
	pty see '20 of 32' run 'cp frame narrow' columns 160 see major-faults \
		type q status 0 -- perfgroup top -I 200 -e cpu-clock,cs,faults,migrations,minor-faults,major-faults \
		-G "st/docker-$ID.scope,st/a${ESC}cb,$names" >log
	lacks log "${ESC}c"
	plain
	has screen major-faults
	within "$(widest)" 81 160
	cp narrow frame
	plain
	within "$(widest)" 60 80
	is "$(wc -l <screen)" 23
	sed -n 3p screen | grep '^container:0123456789ab '
}

# The events stand in for a PMU's.
test_rates_and_ipc_in_a_pipe() {
	background workload name known await go faults 500 sleep 100000
	known=$job
	keep st -p "$known" --per-process -I 10 -e faults/name=instructions/,faults/name=cycles/,cs \
		--metric 'span=seconds' --metric 'total=instructions'
	background perfgroup top st -e instructions >out
	eventually grep -q known out
	touch go
	eventually awk '$2 == "known" { n += $5 } END { exit n < 500 }' out
	kill "$job"
	wait "$job"
	lacks out "$ESC"
	has out 'every 1000 ms'
	has out 'PID NAME  *instructions  *span  *total  *IPC  '
	awk '$2 == "known" && $5 > 0 { sub(/k/, "e3", $3); print $3 * $4 / $5, $6 }' out >ratios
	at_least "$(wc -l <ratios)" 1
	while read -r ratio ipc; do
		near "$ratio" 1 2
		is "$ipc" 1.00
	done <ratios
}

test_what_cannot_be_shown_is_refused() {
	keep st -a -e cs
	refused 'choose with -e, -G and -I' top st --per-thread
	refused 'not among the counted events' top st -e faults
	refused absent top absent
	refused ':S group' top -e '{faults/period=10/,cs}:S'
}

run_tests
