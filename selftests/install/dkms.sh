#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# dkms.sh [TARGET]: DKMS and 'make install' from a plain copy of the tree, for a kernel that is not
# running. For another guest than x86, only that DKMS builds a module that counts.
# Nothing is installed on this machine, and the modules load only in a guest.

# shellcheck source=selftests/install/lib.sh
. "$(dirname "$0")/lib.sh"

SOURCE=$WORK/src/perfgroup-$VERSION
DEST_NAME="it's a dest"
DEST=$WORK/$DEST_NAME

fetch_dkms() {
	apt_use amd64
	unpack "$1" dkms
}

# A DKMS that reads none of this machine's settings, and so touches neither its trees nor its key.
set_up_dkms() {
	mkdir "$WORK"/{etc,dkms,modules}
	sed "s|/etc/dkms/|$WORK/etc/|g" "$CACHE/dkms/usr/sbin/dkms" >"$WORK/dkms.sh"
	cat >"$WORK/etc/framework.conf" <<-END
		source_tree="$WORK/src"
		dkms_tree="$WORK/dkms"
		install_tree="$WORK/modules"
		sign_file="$WORK/none"
	END
	copy_tree "$SOURCE"
}

# dkms_build RELEASE HEADERS
dkms_build() { bash "$WORK/dkms.sh" build "perfgroup/$VERSION" -k "$1" --kernelsourcedir "$2"; }

builds() {
	dkms_build "$RELEASE" "$KERNEL/build" 2>&1 | tee "$WORK/log" ||
		{ cat "$WORK/dkms/perfgroup/$VERSION/build/make.log"; return 1; }
	same "$(grep 'perfgroup needs' "$WORK/log")" ""
	cp "$WORK/dkms/perfgroup/$VERSION/$RELEASE"/*/module/perfgroup.ko "$WORK/dkms.ko"
	same "$(modinfo -F vermagic "$WORK/dkms.ko" | cut -d' ' -f1)" "$RELEASE"
}

# counts MODULE
counts() {
	same "$(with_module "$1" '
		insmod built.ko
		perfgroup stat -x, -o counts -e syscalls:sys_enter_chdir -- sh -c "cd /; cd /; cd /"
		cut -d, -f1 counts')" 3
}

refuses_old_kernels() {
	local release

	for release in 4.19.0-27-amd64 5.4.0-100-generic 5.9.16; do
		says "needs Linux 5.10 or later, and $release" 77 dkms_build "$release" "$KERNEL/build"
	done
}

# The release is new enough, and has two digits where a pattern could trip.
refuses_without_perf() {
	mkdir -p "$WORK/headers/include"
	grep -v '^CONFIG_PERF_EVENTS=' "$KERNEL/build/.config" >"$WORK/headers/.config"
	says "built with CONFIG_PERF_EVENTS" 77 dkms_build 6.10.0 "$WORK/headers" | tee "$WORK/log"
	same "$(grep 'or later' "$WORK/log")" ""
}

# What a kernel's package runs when it is installed. The module is built for another kernel.
autoinstalls() {
	local release

	mkdir -p "$WORK/modules"/{5.4.0,6.10.0,6.11.0}
	ln -s "$KERNEL/build" "$WORK/modules/5.4.0/build"
	ln -s "$WORK/headers" "$WORK/modules/6.10.0/build"
	for release in 5.4.0 6.10.0; do
		says "perfgroup needs" 0 bash "$WORK/dkms.sh" autoinstall --kernelver "$release"
	done
	# A kernel that suits is still tried. This one has no headers, so nothing is installed.
	says "headers for kernel 6.11.0 cannot be found" 11 \
		bash "$WORK/dkms.sh" autoinstall --kernelver 6.11.0
}

make_clone() { make -j"$JOBS" -C "$WORK/clone" KDIR="$KERNEL/build" CC="$WORK/cc" LIBPFM=0 "$@"; }
make_in_dest() { make_clone DESTDIR="../$DEST_NAME" PREFIX=/opt/pg SYSCONFDIR=/etc/opt "$@"; }
list_files() { (cd "$1" && find . ! -type d | sort); }

makes_and_installs() {
	printf '#!/bin/sh\necho "$*" >>"%s"\nexec gcc "$@"\n' "$WORK/cc.log" >"$WORK/cc"
	chmod +x "$WORK/cc"
	copy_tree "$WORK/clone"
	list_files "$WORK/clone" >"$WORK/sources"
	make_clone PREFIX=/opt/pg
	make_in_dest install
	grep -q 'module/group\.c' "$WORK/cc.log"
	grep -q ' cmd/main\.c' "$WORK/cc.log"
}

has_files() {
	same "$(find "$DEST" ! -type d -printf '%P %m\n' | sed 's|/updates/|/extra/|; s|\.ko .*|.ko|' | sort)" \
		"lib/modules/$RELEASE/extra/perfgroup.ko
opt/pg/bin/perfgroup 755
opt/pg/include/libperfgroup.h 644
opt/pg/include/linux/perfgroup.h 644
opt/pg/lib/libperfgroup.a 644
opt/pg/lib/libperfgroup.so 777
opt/pg/lib/libperfgroup.so.0 777
opt/pg/lib/libperfgroup.so.$VERSION 644
opt/pg/lib/modules-load.d/perfgroup.conf 644
opt/pg/lib/pkgconfig/libperfgroup.pc 644
opt/pg/lib/systemd/system/perfgroup.service 644
opt/pg/lib/udev/rules.d/60-perfgroup.rules 644
opt/pg/share/bash-completion/completions/perfgroup 644
opt/pg/share/man/man1/perfgroup.1 644
opt/pg/share/man/man3/libperfgroup.3 644
opt/pg/share/perfgroup/prometheus-rules.yml 644"
}

has_paths_in_unit() {
	local unit=$DEST/opt/pg/lib/systemd/system/perfgroup.service
	local rules=$DEST/opt/pg/lib/udev/rules.d/60-perfgroup.rules

	grep -Fx 'ExecStart=/opt/pg/bin/perfgroup apply /etc/opt/perfgroup.conf' "$unit"
	grep -F ' /opt/pg/bin/perfgroup restore"' "$rules"
	same "$(grep '@[A-Z]*@' "$unit" "$rules")" ""
}

# Every subcommand, option, key and module parameter.
has_whole_manual() {
	local helper=$DEST/opt/pg/bin/perfgroup subcommand word

	groff -man -ww -Tascii -P-cbou -rLL=2000n "$DEST/opt/pg/share/man/man1/perfgroup.1" \
		>"$WORK/manual" 2>"$WORK/log"
	same "$(cat "$WORK/log")" ""
	{
		for subcommand in $("$helper" help | awk '/^  [a-z]/ { print $1 }'); do
			echo "$subcommand"
			"$helper" help "$subcommand" | awk '/^  -/ { print $1 }'
		done
		sed -n '/field_names/,/};/p' "$TOP/helper/format/fields.c" | grep -o '"[a-z_]*"' | tr -d '"'
		modinfo -F parm "$DEST"/lib/modules/*/*/perfgroup.ko | cut -d: -f1
	} >"$WORK/words"
	while read -r word; do
		grep -qwe "$word" "$WORK/manual" || { echo "the manual lacks $word"; return 1; }
	done <"$WORK/words"
}

# The files of DKMS and of others stay.
uninstalls() {
	local others="./lib/modules/$RELEASE/updates/dkms/perfgroup.ko
./opt/pg/bin/other" file

	for file in $others; do
		install -D /dev/null "$DEST/$file"
	done
	same "$(list_files "$DEST" | wc -l)" 18
	make_in_dest uninstall
	same "$(list_files "$DEST")" "$others"
	make_in_dest uninstall
	says "set KDIR" 2 make_in_dest uninstall-module KDIR="$WORK/none"
}

# This also shows that no part of DESTDIR was taken for a path of its own.
cleans() {
	make_clone clean
	same "$(list_files "$WORK/clone")" "$(cat "$WORK/sources")"
}

target "${1:-x86}"
"$VM/build.sh" "$TARGET"
need kmod:modinfo groff-base:groff
once "$CACHE/dkms" 1 fetch_dkms
RELEASE=$(sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' "$KERNEL/build/include/generated/utsrelease.h")
set_up_dkms

check "dkms builds for the kernel that it is given" builds
check "the module from dkms loads and counts" counts "$WORK/dkms.ko"
[ "$TARGET" = x86 ] || { finish; exit; }
check "dkms skips kernels before 5.10, and says why" refuses_old_kernels
check "dkms skips a kernel without perf events, and says why" refuses_without_perf
check "a kernel that dkms skips can still be installed" autoinstalls
check "make and make install take KDIR, CC and a relative DESTDIR with spaces" makes_and_installs
check "the right files are installed below PREFIX" has_files
check "the unit has the paths of this installation" has_paths_in_unit
check "the manual formats, and names everything" has_whole_manual
check "make uninstall removes those files, and no others" uninstalls
check "make clean leaves only the sources" cleans
finish
