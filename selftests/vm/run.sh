#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# run.sh SCRIPT: run a busybox script in a guest that build.sh has built.
# Takes from the environment: TARGET, SMP, ICOUNT, PARALLEL, TIMEOUT (seconds), MEMORY (MiB),
# PMU_MODEL, PMU_COST, PMU_SKID, QEMU_FLAGS, CMDLINE (more for the kernel's), CONSOLE (where
# to keep the console) and OVERLAY (a folder of more files for the guest).
# Exits with the script's status; 124 on a time-out; 125 if the kernel complained.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/lib.sh"

target "${TARGET:-x86}"
[ -f "${1:-}" ] || die "no script to run: give SCRIPT=file"
WORK=$(mktemp -d "$OUT/run.XXXXXX")
trap 'rm -rf "$WORK"' EXIT

cp "$1" "$WORK/script"
{
	# Another suite's build.sh may be writing there.
	flock -s 9
	(cd "$OUT/root" && find . | cpio --quiet -o -H newc -R 0:0)
	[ -z "${PMU_MODEL:-}" ] || (cd "$OUT/model" && find . | cpio --quiet -o -H newc -R 0:0)
	[ -z "${OVERLAY:-}" ] || (cd "$OVERLAY" && find . | cpio --quiet -o -H newc -R 0:0)
	(cd "$WORK" && echo script | cpio --quiet -o -H newc -R 0:0)
} >"$WORK/initrd" 9>"$OUT/lock"

[ -z "${PMU_MODEL:-}" ] || ICOUNT=1
case ${ICOUNT:-0} in
0)
	ICOUNT='' PATH=$CACHE/qemu/usr/bin:$PATH
	QEMU=(-L "$CACHE/qemu/usr/share/qemu")
	# With a thread for each x86 CPU, QEMU can keep a stale translation of code that the kernel
	# patches, and the guest then traps for ever on a breakpoint that has been removed.
	[ "$KERNEL_ARCH" != x86 ] || [ "${PARALLEL:-0}" = 1 ] || QEMU+=(-accel "tcg,thread=single")
	;;
*) SMP=${SMP:-1} QEMU=() ;;
esac
QEMU+=(-nodefaults -display none -no-reboot -m "${MEMORY:-1024}" -smp "${SMP:-2}")
APPEND="panic=-1 oops=panic loglevel=5 log_buf_len=1M cryptomgr.notests"
APPEND+=" softlockup_panic=1 sysctl.kernel.panic_on_rcu_stall=1"
case $KERNEL_ARCH in
x86)
	CPU=max,la57=off
	if [ -n "${PMU_MODEL:-}" ]; then
		PATH=$(model_qemu):$PATH
		CPU+=,hypervisor=off,monitor=off,svm=off,$MODEL_CPU
		QEMU+=(-L /usr/share/qemu -L /usr/share/seabios)
		# The kernel turns Skylake's cache monitoring and allocation off for errata, unless it is asked for.
		APPEND+=" mitigations=off rdt=cmt,mbmtotal,mbmlocal,l3cat"
		# The kernel hands these on to the script's environment.
		APPEND+=" PMU_MODEL=$PMU_MODEL PERFGROUP_TABLES=/pmu-events"
	fi
	QEMU=(qemu-system-x86_64 -M q35 -cpu "$CPU" "${QEMU[@]}")
	PORTS=(-serial chardev:result)
	APPEND+=" console=ttyS0 result_port=ttyS1 tsc=reliable no_timer_check"
	;;
arm64) QEMU=(qemu-system-aarch64 -M virt -cpu cortex-a57 "${QEMU[@]}") ;;
arm)
	QEMU=(qemu-system-arm -M "virt,highmem=off" -cpu cortex-a15 "${QEMU[@]}")
	# QEMU describes an ARMv8 PMU, for which this kernel has no driver.
	quietly "$WORK/log" "${QEMU[@]}" -M "dumpdtb=$WORK/dtb"
	fdtput -t s "$WORK/dtb" /pmu compatible arm,cortex-a15-pmu
	QEMU+=(-dtb "$WORK/dtb")
	# After insmod it can flush 200,000 pages from the TLBs one by one: tens of seconds, emulated.
	APPEND+=" rcupdate.rcu_cpu_stall_timeout=110 watchdog_thresh=55"
	;;
esac
if [ "$KERNEL_ARCH" != x86 ]; then
	PORTS=(-device "pci-serial,chardev=result")
	APPEND+=" console=ttyAMA0 result_port=ttyS0"
fi
# One instruction takes one nanosecond, whatever the host is doing.
if [ -n "$ICOUNT" ]; then
	QEMU+=(-icount "shift=0,sleep=off")
	APPEND+=" icount"
fi

read -ra EXTRA <<<"${QEMU_FLAGS:-}"
status=0
timeout --foreground -k 5 "${TIMEOUT:-600}" "${QEMU[@]}" "${EXTRA[@]}" -kernel "$KERNEL/vmlinuz" \
	-initrd "$WORK/initrd" -append "$APPEND ${CMDLINE:-}" -serial "file:$WORK/console" \
	-chardev stdio,id=result,signal=on "${PORTS[@]}" </dev/null | cat || status=$?

cp "$WORK/console" "${CONSOLE:-$OUT/console.log}"
if complained "$WORK/console" >&2; then
	cp "$WORK/console" "$OUT/complaint.log"
	die "the guest's kernel complained: see $OUT/complaint.log"
fi
if [ "$status" = 124 ]; then
	echo "error: the guest was stopped after ${TIMEOUT:-600} seconds" >&2
	exit 124
fi
status=$(sed -n 's/.*guest status: \([0-9]*\).*/\1/p' "$WORK/console")
[ -n "$status" ] || { tail -n 30 "$WORK/console" >&2; die "the guest ended without a result"; }
exit "$status"
