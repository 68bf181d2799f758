#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A thread reads its own counters, on arm64 under icount. Fails if a direct read is over its budget.

# shellcheck source=selftests/library/lib.sh
. "$(dirname "$0")/../library/lib.sh"

BUDGET=200

use_guest arm64
build_library arm64 read_cost
cp "$BUILT"/obj/libperfgroup.so.*.* "$OVERLAY/lib/libperfgroup.so.0"
add_libraries "$OVERLAY/lib/libperfgroup.so.0"
add_program "$BUILT/read_cost"
printf '%-46s %10s\n' "arm64: reading two counters and their times" "emulated guest instructions"
SMP=1 ICOUNT=1 in_guest 'sysctl -qw kernel.perf_user_access=1 && read_cost' | tee "$WORK/costs"
[ "$(awk 'NR == 1 { print $NF }' "$WORK/costs")" -le "$BUDGET" ] ||
	die "a direct read takes more than $BUDGET instructions"
