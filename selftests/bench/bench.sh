#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# bench.sh guests: count instructions under icount. With PARTS, only those: "multiplexing"
# and "library" on arm64, "hardware" and "wide" on the x86 PMU models, and the others on plain x86.
# bench.sh host: the same work, in time, on a machine whose operator has loaded the module.
# The BPF peer is built and loaded for guests only.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

BENCH=$TOP/selftests/bench
mkdir -p "$TOP/build"

# make_recordings DIR
make_recordings() {
	need python3:/usr/bin/python3
	"$BENCH/many_cpus.py" 128 800 >"$1/128.raw"
	"$BENCH/many_cpus.py" 16 800 >"$1/16.raw"
}

# build_peer DIR
build_peer() {
	need clang:clang libbpf-dev:/usr/include/bpf/libbpf.h
	clang -O2 -g -Wall -Werror -target bpf -I"/usr/include/$TRIPLET" -c -o "$1/lean.bpf.o" \
		"$BENCH/lean.bpf.c"
	gcc -O2 -Wall -Werror -Wno-unused-result -static -s -o "$1/lean" "$BENCH/lean.c" -lbpf -lelf -lz
}

# in_guest TARGET CPUS PARTS
in_guest() (
	target "$1"
	"$VM/build.sh" "$1"
	files=$OUT/overlay/bench
	mkdir -p "$files"
	if [ "$1" = x86 ]; then
		make_recordings "$files"
		build_peer "$files"
	fi
	echo "PARTS='$3' FILES=/bench ACCESS_NS=${PMU_COST:-0}" |
		cat - "$BENCH"/{tools,multiplexing,hardware,parts}.sh >"$OUT/bench.sh"
	TARGET=$1 SMP=$2 ICOUNT=1 MEMORY=2048 TIMEOUT=3600 OVERLAY=$OUT/overlay \
		"$VM/run.sh" "$OUT/bench.sh"
	echo
)

on_models() {
	in_guest x86-skx 1 'hardware slowdown'
	PMU_COST=2000 in_guest x86-skx 1 slowdown
	in_guest x86-adl 8 forks
}

on_host() {
	local dir=$TOP/build/bench program

	[ -e /dev/perfgroup ] || die "load the module first; this never does"
	need linux-perf:perf libmnl-dev:/usr/include/libmnl/libmnl.h
	make -s -C "$TOP" helper
	install -Dm644 "$TOP/module/uapi/perfgroup.h" "$dir/linux/perfgroup.h"
	for program in bench/meter kselftest/workloads/workload; do
		"${CC:-gcc}" -O2 -D_GNU_SOURCE -w -pthread -I"$dir" -I"$TOP"/selftests/kselftest/{module,workloads} \
			-o "$dir/${program##*/}" "$TOP/selftests/$program.c"
	done
	make_recordings "$dir"
	cat "$BENCH/tools.sh" "$BENCH/parts.sh" >"$dir/bench.sh"
	PATH=$TOP/helper:$dir:$PATH FILES=$dir exec sh "$dir/bench.sh"
}

[ "$1" != host ] || on_host
if [ -z "${PARTS:-}" ]; then
	in_guest x86 1 ''
	in_guest arm64 2 reads
	in_guest armv7 1 reads
	PARTS='hardware multiplexing library wide'
fi
OTHERS=${PARTS/multiplexing/}
OTHERS=${OTHERS/library/}
OTHERS=${OTHERS/hardware/}
OTHERS=${OTHERS/wide/}
[ -z "${OTHERS// /}" ] || in_guest x86 1 "$OTHERS"
# Under icount, only a model's guest boots x86 with several CPUs in reasonable time.
[[ $PARTS != *wide* ]] || for cpus in 1 8 32; do in_guest x86-skx "$cpus" wide; done
[[ $PARTS != *hardware* ]] || on_models
[[ $PARTS != *multiplexing* ]] || in_guest arm64 1 multiplexing
[[ $PARTS != *multiplexing* ]] || for model in ${MODELS-skx spr adl zen4}; do
	in_guest "x86-$model" 1 model_multiplexing
done
[[ $PARTS != *library* ]] || "$BENCH/library.sh"
