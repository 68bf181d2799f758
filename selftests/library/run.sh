#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# run.sh GUEST | sanitizers | installed: the tests of libperfgroup. Prints TAP, with a plan for each
# program. ONLY in the environment is a program with the tests to run: "self_test regions_nest".

[ "${1:?usage: run.sh GUEST | sanitizers | installed}" != installed ] ||
	exec "$(dirname "$0")/installed.sh"

# shellcheck source=selftests/library/lib.sh
. "$(dirname "$0")/lib.sh"

SCRIPT='status=0'
CPUS=2

# add_tests FLAVOUR PROGRAMS [VARIABLE=VALUE...]
add_tests() {
	local program tests=''

	[ -z "${ONLY:-}" ] || read -r program tests <<<"$ONLY"
	build_library "$1" "${program:-$2}" "${@:3}"
	for program in ${program:-$2}; do
		add_program "$BUILT/$program" "$program.$1"
		SCRIPT+=$'\n'"echo '# $program.$1'; $program.$1 $tests || status=1"
	done
}

case $1 in
sanitizers)
	use_guest x86
	# Debian 12's sanitizers can crash in a position-independent program on a newer kernel.
	add_tests asan 'self_test stream_test' TEST_LDFLAGS=-no-pie \
		CFLAGS='-g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all'
	SCRIPT+=$'\nexport TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=0'
	add_tests tsan 'self_test stream_test' TEST_LDFLAGS=-no-pie CFLAGS='-g -fsanitize=thread'
	export ICOUNT=0
	;;
armv7)
	# Under icount, QEMU never leaves an ARMv7 CPU that spins for another one.
	use_guest armv7
	add_tests armhf 'self_test stream_test'
	SMP=2 ICOUNT=0 in_guest "$SCRIPT"$'\nexit $status'
	SCRIPT='status=0'
	add_tests armhf counter_test
	export ICOUNT=1 CMDLINE=maxcpus=1
	;;
arm64*)
	use_guest "$1"
	add_tests "$DEB_ARCH" 'counter_test self_test stream_test'
	export ICOUNT=1
	;;
*)
	use_guest "$1"
	[ -n "${PMU_MODEL:-}" ] || die "on x86 the library needs a PMU model, as in $1-skx"
	SCRIPT+=$'\ninsmod /lib/modules/rapl.ko'
	add_tests "$DEB_ARCH" 'counter_test page_test'
	[[ $PMU_MODEL != @(spr|adl) ]] || add_tests "$DEB_ARCH" topdown_test
	[ "$PMU_MODEL" != adl ] || CPUS=3
	;;
esac
SMP=$CPUS in_guest "$SCRIPT"$'\nexit $status'
