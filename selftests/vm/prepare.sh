#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# prepare.sh TARGET: fill the cache with a guest's kernel, build tree and userland.
# prepare.sh ktools: only fetch the kernel's test harness, checkpatch and schemas.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/lib.sh"

NEWEST_SUITE=${NEWEST_SUITE:-trixie-backports}

fetch_ktools() {
	apt_use amd64
	unpack "$1" linux-source-6.12
	say "extracting the kernel's test harness and style checks, and perf's tables and tests"
	tar -C "$1" -xf "$1"/usr/src/linux-source-6.12.tar.xz --strip-components=1 --wildcards \
		'*/tools/testing/selftests/'{kselftest.h,kselftest_harness.h,lib.mk,run_kselftest.sh} \
		'*/tools/testing/selftests/kselftest' '*/Documentation/netlink/*.yaml' \
		'*/scripts/'{checkpatch.pl,spelling.txt,const_structs.checkpatch,spdxcheck.py} \
		'*/tools/perf/'{pmu-events/arch,tests/{parse-events.c,shell/{lib,'stat+*_output.sh'}}}
}

# With a thread for each CPU, Debian 12's QEMU 7.2 hangs a guest that patches its own code far more
# often than this one does: see run.sh. Its libraries and firmware serve the newer one.
fetch_qemu() {
	apt_use amd64 bookworm-backports
	unpack "$1" qemu-system-x86 qemu-system-arm qemu-system-data
}

fetch_sysroot() {
	apt_use "$DEB_ARCH"
	unpack "$1" busybox-static libmnl0 libmnl-dev libjansson4 libjansson-dev
}

fetch_kernel() {
	local image headers common kbuild

	apt_use "$DEB_ARCH" "$SUITE"
	image=$(dependency "linux-image-$FLAVOUR" '^linux-image-')
	headers=$(dependency "linux-headers-$FLAVOUR" '^linux-headers-')
	common=$(dependency "$headers" '^linux-headers-.*-common')
	kbuild=$(dependency "$headers" '^linux-kbuild-')
	unpack "$1" "$image" "$headers" "$common"
	# Kbuild's own programs run here, whatever the guest is.
	apt_use amd64 "$SUITE"
	unpack "$1" "$kbuild"
	sed -i "s| /usr/src/| $1/usr/src/|" "$1/usr/src/$headers/Makefile"
	ln -s "usr/src/$headers" "$1/build"
	mv "$1"/boot/vmlinuz-* "$1/vmlinuz"
	# The drivers that the PMU model has registers for, and that Debian builds as modules.
	mkdir "$1/drivers"
	find "$1" -path '*/modules/*' \( -name 'rapl.ko*' -o -name 'intel-cstate.ko*' \) \
		-exec mv -t "$1/drivers" {} +
	find "$1/drivers" -name '*.xz' -exec unxz {} +
	rm -rf "${1:?}"/lib/modules "${1:?}"/usr/lib/modules
}

build_kernel() {
	local tarball=$KTOOLS/usr/src/linux-source-6.12.tar.xz name

	if [[ $TARGET == @(newest|lockdep) ]]; then
		apt_use amd64 "$NEWEST_SUITE"
		name=$(apt_cache pkgnames linux-source- | sort -V | tail -n 1)
		unpack "$1" "$name"
		tarball=$1/usr/src/$name.tar.xz
	fi
	say "building the $TARGET kernel, once: allow 20 minutes on two cores"
	mkdir "$1/build"
	tar -C "$1/build" -xf "$tarball" --strip-components=1
	rm -rf "${1:?}/usr"
	cd "$1/build"
	unset MAKEFLAGS MAKELEVEL
	[ "$TARGET" != clang ] || export LLVM=1
	quietly ../log make tinyconfig
	quietly ../log scripts/kconfig/merge_config.sh -m .config "${CONFIGS[@]}"
	quietly ../log make olddefconfig
	make -j"$JOBS" bzImage modules 2>&1 | tee ../log |
		awk 'NR % 200 == 0 { print "    " NR " steps"; fflush() }' >&2 ||
		die "the kernel did not build: see $1/log"
	cp arch/x86/boot/bzImage ../vmlinuz
}

need make:make gcc:gcc xz-utils:xz
if [ "$1" = ktools ]; then
	once "$CACHE/ktools" 2 fetch_ktools
	exit
fi

target "$1"
need pkgconf:pkg-config libjansson-dev:/usr/include/jansson.h cpio:cpio rsync:rsync \
	libelf-dev:/usr/include/libelf.h libmnl-dev:/usr/include/libmnl/libmnl.h
case $DEB_ARCH in
amd64)
	need qemu-system-x86:qemu-system-x86_64 linux-perf:perf pahole:pahole \
		libc6-dev-i386:/usr/lib32/libc.a \
		lib32gcc-12-dev:/usr/lib/gcc/x86_64-linux-gnu/12/32/libgcc.a
	;;
*)
	need qemu-system-arm:qemu-system-aarch64 "gcc-$TRIPLET:${CROSS}gcc" \
		"libc6-dev-$DEB_ARCH-cross:/usr/$TRIPLET/include/stdio.h" device-tree-compiler:fdtput
	;;
esac
once "$KTOOLS" 2 fetch_ktools
once "$CACHE/qemu" 1 fetch_qemu
[ -z "${PMU_MODEL:-}" ] || "$TOP/selftests/x86-pmu/build.sh"
once "$SYSROOT" 2 fetch_sysroot
if [ -n "$FLAVOUR" ]; then
	once "$KERNEL" 2 fetch_kernel
else
	need flex:flex bison:bison bc:bc
	CONFIGS=("$VM/base.config")
	[ "$TARGET" = newest ] || CONFIGS+=("$VM/$TARGET.config")
	[ "$TARGET" != clang ] || need clang:clang lld:ld.lld llvm:llvm-ar
	once "$KERNEL" "$(grep -h CONFIG_ "${CONFIGS[@]}" | sort | cksum)" build_kernel
fi
