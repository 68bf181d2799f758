# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# TAP, for this machine and for the Debian guest.

TESTS=0
FAILURES=0

# result STATUS NAME
result() {
	TESTS=$((TESTS + 1))
	if [ "$1" = 0 ]; then
		echo "ok $TESTS $2"
	else
		echo "not ok $TESTS $2"
		FAILURES=$((FAILURES + 1))
	fi
}

# check NAME COMMAND...: the first command to fail in a function fails it, and its output is shown.
check() {
	local name=$1 status
	shift
	set +e
	(
		set -eE
		trap 'echo "failed: $BASH_COMMAND" >&2' ERR
		"$@"
	) >"$WORK/output" 2>&1 </dev/null
	status=$?
	set -e
	result "$status" "$name"
	[ "$status" = 0 ] || tail -n 40 "$WORK/output" | awk '{ print "# " $0 }'
}

# same GOT WANTED
same() {
	[ "$1" = "$2" ] || { printf 'got:\n%s\nwanted:\n%s\n' "$1" "$2"; return 1; }
}

# between GOT LEAST MOST
between() {
	awk -v got="$1" -v least="$2" -v most="$3" \
		'BEGIN { exit !(got ~ /^[0-9.e+]+$/ && got + 0 >= least && got + 0 <= most) }' ||
		{ echo "got '$1', wanted $2 to $3"; return 1; }
}

# says TEXT STATUS COMMAND...
says() {
	local output status=0

	output=$("${@:3}" 2>&1) || status=$?
	echo "$output"
	same "$status" "$2"
	[[ $output == *"$1"* ]] || { echo "wanted: $1"; return 1; }
}

# Prints the plan, and fails if a test did.
finish() {
	echo "1..$TESTS"
	[ "$FAILURES" = 0 ]
}
