# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Shared by run.sh and fuzz.sh.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../vm/lib.sh"

HOST=$TOP/selftests/host
export HOST_OUT=${HOST_OUT:-$TOP/build/host} KTOOLS=$CACHE/ktools PYTHONDONTWRITEBYTECODE=1
export ASAN_OPTIONS=detect_leaks=1 UBSAN_OPTIONS=print_stacktrace=1

need make:make gcc:gcc libc6-dev:/usr/include/stdio.h python3:/usr/bin/python3 \
	libmnl-dev:/usr/include/libmnl/libmnl.h libjansson-dev:/usr/include/jansson.h
mkdir -p "$HOST_OUT"

build() {
	quietly "$HOST_OUT/$1.log" flock "$HOST_OUT/$1.lock" \
		make -s -C "$HOST" -j"$JOBS" OUT="$HOST_OUT" "$1"
}
