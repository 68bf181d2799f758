#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# bench.sh guests: count instructions under icount.
# bench.sh host: the same work, in time, on a machine whose operator has loaded the module.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

MEASURE=$TOP/selftests/bench/measure.sh
mkdir -p "$TOP/build"

# in_guest TARGET CPUS PARTS
in_guest() {
	"$VM/build.sh" "$1"
	{ echo "PARTS='$3'"; cat "$MEASURE"; } >"$TOP/build/bench-$1.sh"
	TARGET=$1 SMP=$2 ICOUNT=1 TIMEOUT=1800 "$VM/run.sh" "$TOP/build/bench-$1.sh"
	echo
}

if [ "$1" = host ]; then
	[ -e /dev/perfgroup ] || die "load the module first; this never does"
	need linux-perf:perf libmnl-dev:/usr/include/libmnl/libmnl.h
	make -s -C "$TOP" helper
	install -Dm644 "$TOP/module/uapi/perfgroup.h" "$TOP/build/bench/linux/perfgroup.h"
	"${CC:-gcc}" -O2 -D_GNU_SOURCE -w -I"$TOP/build/bench" -I"$TOP/selftests/kselftest" \
		-o "$TOP/build/bench/meter" "$TOP/selftests/bench/meter.c"
	PATH=$TOP/helper:$TOP/build/bench:$PATH exec "$MEASURE"
fi
in_guest x86 1 "${PARTS:-}"
in_guest arm64 2 reads
in_guest armv7 1 reads
