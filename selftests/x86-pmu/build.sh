#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# build.sh: put Debian 12's QEMU with the model into the cache, in the folder that model_qemu() names.
# QEMU itself is compiled once. After a change to the model, only that is compiled again.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

HERE=$TOP/selftests/x86-pmu
TREE=$CACHE/qemu-tree
unset MAKEFLAGS MAKELEVEL

copy_model() { rsync -rc --delete --exclude '*.sh' "$HERE/" "$TREE/source/target/i386/pmu"; }

configure_tree() {
	say "building QEMU with the PMU model, once: allow 4 minutes on two cores"
	apt_use amd64 bookworm deb-src
	cd "$1"
	apt_get -qq source --download-only qemu >&2
	quietly log dpkg-source -x --no-check qemu_7.2*.dsc source
	rm qemu_7.2*
	"$HERE/patch.sh" source
	copy_model
	mkdir objects
	cd objects
	quietly ../log ../source/configure --target-list=x86_64-softmmu --enable-tcg \
		--without-default-features --without-default-devices --with-devices-x86_64=pmu \
		--with-git-submodules=ignore --enable-fdt=system --disable-install-blobs \
		--disable-debug-info --disable-werror
}

build_model() {
	need dpkg-dev:dpkg-source g++:g++ meson:meson ninja-build:ninja rsync:rsync \
		libglib2.0-dev:/usr/include/glib-2.0/glib.h \
		libpixman-1-dev:/usr/include/pixman-1/pixman.h libfdt-dev:/usr/include/libfdt.h
	once "$TREE" "$(cksum <"$HERE/patch.sh")" configure_tree
	exec 7>"$TREE.lock"
	flock 7
	copy_model
	quietly "$TREE/log" ninja -C "$TREE/objects" -j"$JOBS" qemu-system-x86_64
	cp "$TREE/objects/qemu-system-x86_64" "$1"
}

once "$(model_qemu)" 1 build_model
