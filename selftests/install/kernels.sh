#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A kernel that does not suit: a toolchain that cannot build for it, or a perf that is not what the
# module was built for. The second is made by building the module with a wrong idea of perf.

# shellcheck source=selftests/install/lib.sh
. "$(dirname "$0")/lib.sh"

CLONE=$WORK/clone
BLAME='not even an empty module builds'

make_module() { make -s -j"$JOBS" -C "$CLONE" KDIR="$KERNEL/build" "$@" module; }

names_the_kernels_compiler() {
	says "$BLAME for this kernel, whose compiler was \"gcc-12 (Debian" 2 make_module CC=false
}

names_a_compiler_that_is_missing() {
	target x86-5.10
	says "whose compiler was \"gcc-10 (Debian" 2 make_module CROSS_COMPILE=absent-
}

blames_no_toolchain_for_the_source() {
	local output

	echo '#error of its own' >"$CLONE/module/aaa.c"
	output=$(says 'of its own' 2 make_module)
	rm "$CLONE/module/aaa.c"
	same "$(grep "$BLAME" <<<"$output")" ""
}

# refuses FILE SED-SCRIPT MESSAGE
refuses() {
	sed "$2" "$TOP/module/$1" >"$CLONE/module/$1"
	if cmp -s "$TOP/module/$1" "$CLONE/module/$1"; then
		echo "$2 changes nothing in $1"
		return 1
	fi
	make_module WERROR=
	cp "$TOP/module/$1" "$CLONE/module/$1"
	says "not loaded, as it would count wrongly: this kernel's perf differs in $3" 0 \
		with_module "$CLONE/perfgroup.ko" '
			insmod built.ko && exit 1
			[ ! -e /dev/perfgroup ] && [ ! -e /sys/module/perfgroup ]
			dmesg | grep "perfgroup: "'
}

"$VM/prepare.sh" x86-5.10
target x86
"$VM/build.sh" x86
copy_tree "$CLONE"

check "a compiler that builds nothing has the kernel's own named" names_the_kernels_compiler
check "so has one that is not installed" names_a_compiler_that_is_missing
check "an error in the source is not laid on the toolchain" blames_no_toolchain_for_the_source
check "a module with the wrong flag for a context's clock is not loaded" \
	refuses base/perf.c 's/define CTX_TIME 0x4/define CTX_TIME 0x40/' "a running event's count and times"
check "nor one that is a millisecond off that clock's offset" \
	refuses base/perf.c 's/now + pg_ctx_offset(ctx)/& + 1000000/' "a running event's count and times"
check "nor one that takes a disabled event's time to go on" \
	refuses base/perf.c 's/ || state < PERF_EVENT_STATE_INACTIVE)/)/' "a disabled event's count and times"
check "nor one that looks for a context where there is none" \
	refuses base/perf_check.c 's/&event->ctx->task/\&((typeof(event->ctx))event->rb)->task/' "a context's layout"
finish
