#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Fuzzes the helper's parsers for a fixed number of runs each. Prints TAP.
# usage: [FUZZ_SCALE=100] [FUZZ_SEED=7] fuzz.sh [TARGET...]
# FUZZ_SCALE multiplies the runs. To replay a failure: build/host/fuzz/TARGET FILE

# shellcheck source=selftests/host/lib.sh
. "$(dirname "$0")/lib.sh"

declare -A runs=([event]=10000 [metric]=50000 [sysfs]=10000 [config]=40000 [raw]=40000
	[tables]=10000 [catalog]=3000)
[ $# -gt 0 ] || set -- event metric sysfs config raw tables catalog
for name; do
	[ -n "${runs[$name]:-}" ] || die "no fuzzer called '$name': use ${!runs[*]}"
done

need clang:clang
need "libclang-rt-dev:$(clang -print-resource-dir)/lib/linux/libclang_rt.fuzzer-$(uname -m).a"
build fuzzers

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
/usr/bin/python3 "$HOST/seeds.py" "$work"
export SYSFS_PATH=$work/sys TMPDIR=$work PERFGROUP_TABLES=$work/pmu-events PERF_CPUID=Made-6-1-0

echo "1..$#"
status=0 number=0
for name; do
	log=$HOST_OUT/fuzz/$name.log
	number=$((number + 1))
	if "$HOST_OUT/fuzz/$name" -seed="${FUZZ_SEED:-1}" \
		-runs=$((runs[$name] * ${FUZZ_SCALE:-1})) -max_len=4096 -timeout=20 -reload=0 \
		-dict="$work/$name.dict" \
		-artifact_prefix="$HOST_OUT/fuzz/$name-" "$work/$name" >"$log" 2>&1; then
		sed -n '/DONE\|^Done/s/^#*/# /p' "$log"
		echo "ok $number fuzz.$name"
	else
		tail -n 60 "$log" | sed 's/^/# /'
		echo "not ok $number fuzz.$name"
		status=1
	fi
done
exit $status
