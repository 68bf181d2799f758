#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# perfgroup stat round a command, where it takes real counts. The rest is in the host's tests.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

has_ended() { ! grep -qs '^State:.[RSD]' "/proc/$1/status"; }

# ends JOB STATUS
ends() {
	local status=0

	eventually has_ended "$1"
	wait "$1" || status=$?
	is "$status" "$2"
}

# A FIFO that has a reader and no room.
make_full_fifo() {
	mkfifo fifo
	exec 7<>fifo
	dd if=/dev/zero bs=4096 count=16 >&7 2>/dev/null
}

test_a_blocked_output_holds_up_no_time_out() {
	make_full_fifo
	# shellcheck disable=SC2016 # for the inner shell
	background perfgroup stat -a -e cs -I 10 --timeout 1s -o fifo -- sh -c 'echo $$ >pid; exec sleep 600' 2>err
	eventually [ -s pid ]
	eventually has_ended "$(cat pid)"
	ends "$job" 125
	has err 'stopped reading'
}

test_a_blocked_watch_ends_on_a_signal() {
	make_full_fifo
	keep selftest -a -e cs -I 10
	background perfgroup watch selftest --format csv -o fifo 2>err
	eventually has_subscribers selftest 1
	kill -TERM "$job"
	ends "$job" 125
	has err 'stopped reading'
}

test_descendants_are_not_signalled_by_another_namespaces_pids() {
	exits 124 workload pidns exec perfgroup stat -e cs --timeout 500 -- sh -c 'sleep 600 & wait'
	has err 'still running'
}

stamp_is_past() { awk -v least="$1" '/^perfgroup_last_update/ { ok = $2 >= least } END { exit !ok }' out; }

test_the_timestamp_follows_the_date() {
	background perfgroup stat -a -e cs -I 50 --format prometheus -o out
	eventually [ -e out ]
	later=$(($(date +%s) + 3600))
	# shellcheck disable=SC2016 # for when the test ends
	on_exit 'date -s @$(($(date +%s) - 3600)) >/dev/null'
	date -s @$later
	eventually stamp_is_past $later
}

run_tests
