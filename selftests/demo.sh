#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What "make demo" runs in its guest.

show() {
	printf '\n%s\n$ %s\n' "$1" "$2"
	eval "$2"
}

show 'Counting a command and its children:' \
	"perfgroup stat -e '{task-clock,page-faults,cs}' -- workload faults 2000 children 2 1000"
show 'Threads that live for a moment each get their row:' \
	'perfgroup stat --per-thread -e page-faults -- workload threads 3 500'

echo 'A program in the background now wakes every 2 ms, and faults for 300 us.'
workload bursts 1000000 &
show 'A stream at 100 us, as perf would separate it:' \
	"perfgroup stat -a -I 100us --interval-count 20 -x, -e page-faults"

printf '\nThe same on a terminal, with a column for every 100 us:\n'
echo "\$ perfgroup stat -a -I 100us -e '{page-faults,cs}'"
TERM=xterm workload terminal exec perfgroup stat -a -I 100us --interval-count 10000 -e '{page-faults,cs}'
