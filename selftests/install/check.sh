#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Builds and installs the Debian packages in a Debian 12 root, and boots it twice. guest.sh has
# the tests that run there. TIMEOUT is the limit of each boot, in seconds.

if [ "$(id -u)" != 0 ]; then
	echo "==> a chroot needs root" >&2
	exec sudo env "PERFGROUP_CACHE=${PERFGROUP_CACHE:-/var/cache/perfgroup}" "TIMEOUT=${TIMEOUT:-}" "$0"
fi

# shellcheck source=selftests/install/lib.sh
. "$(dirname "$0")/lib.sh"

PACKAGES=systemd-sysv,udev,kmod,linux-image-amd64,linux-headers-amd64,dkms
PACKAGES+=,build-essential,debhelper,dh-dkms,libmnl-dev,lintian,bash-completion
PACKAGES+=,libjansson-dev,linux-source,pkgconf
ROOT=$WORK/root
NEXT=$VERSION.1

# shellcheck disable=SC2016 # mmdebstrap gives its hooks the root as $1
bootstrap() {
	say "bootstrapping Debian 12, once: allow five minutes"
	quietly "$1/log" confined mmdebstrap --mode=root --variant=apt --include="$PACKAGES" \
		--dpkgopt=force-unsafe-io \
		--setup-hook='mkdir -p "$1/etc/initramfs-tools/conf.d"' \
		--setup-hook='echo MODULES=list >"$1/etc/initramfs-tools/conf.d/guest"' \
		--setup-hook='printf "%s\n" virtio_pci virtio_blk crc32c_generic ext4 \
			>"$1/etc/initramfs-tools/modules"' \
		bookworm "$1/root" "$(mirror)"
}

# inside SCRIPT: the root has no network, no /sys and no /dev/perfgroup.
inside() {
	confined unshare --net --root="$ROOT" --mount-proc env -i PATH=/usr/sbin:/usr/bin LC_ALL=C.UTF-8 \
		DEBIAN_FRONTEND=noninteractive bash -euo pipefail -c "$1"
}

copy_root() {
	say "copying the root"
	cp -a "$CACHE/debian/root" "$ROOT"
	RELEASE=$(ls "$ROOT/lib/modules")
	# The initramfs has the drivers that the guest needs, and emulated depmod is slow.
	rm -rf "$ROOT/lib/modules/$RELEASE/kernel"/{arch,drivers,fs,net,sound}
	inside "depmod $RELEASE"
	mkdir "$ROOT/check"
	cp "$TOP"/selftests/install/{guest,tap}.sh "$ROOT/check/"
	cat >"$ROOT/etc/systemd/system/check.service" <<-'END'
		[Unit]
		After=multi-user.target
		SuccessAction=reboot
		FailureAction=reboot
		[Service]
		Type=oneshot
		ExecStart=/check/guest.sh
		StandardOutput=tty
		TTYPath=/dev/ttyS1
	END
	: >"$ROOT/etc/fstab"
}

cannot_load_modules() {
	local bounds

	bounds=$(inside "awk '/^CapBnd/ { print \$2 }' /proc/self/status")
	same $((0x$bounds >> 16 & 1)) 0
}

build_packages() {
	copy_tree "$ROOT/check/old/source"
	inside 'cd /check/old/source && dpkg-buildpackage --no-sign'
}

# The guest's DKMS takes the module from here, because an emulated compiler needs many minutes.
build_upgrade() {
	copy_tree "$ROOT/check/new/source"
	sed -i "/^PACKAGE_VERSION=/s/$VERSION/$NEXT/" "$ROOT/check/new/source/dkms.conf"
	sed -i "1s/$VERSION/$NEXT/" "$ROOT/check/new/source/debian/changelog"
	inside "cd /check/new/source && dpkg-buildpackage --no-sign -b -Ppkg.perfgroup.noevents &&
		make -j$JOBS module KDIR=/lib/modules/$RELEASE/build"
	printf '%s\n' 'MAKE[0]="cp /check/new/source/perfgroup.ko ."' 'CLEAN=true' >"$ROOT/check/prebuilt.conf"
}

install_packages() {
	inside 'apt-get -y install /check/old/{perfgroup{,-dkms,-events},libperfgroup{0,-dev}}_*.deb'
	says "$RELEASE, x86_64: installed" 0 inside 'dkms status perfgroup'
}

has_files() {
	(cd "$ROOT" && ls usr/share/man/man1/perfgroup.1.gz usr/include/linux/perfgroup.h \
		usr/share/bash-completion/completions/perfgroup etc/perfgroup.conf \
		usr/lib/udev/rules.d/60-perfgroup.rules usr/lib/modules-load.d/perfgroup.conf)
	inside 'echo "#include <linux/perfgroup.h>" | gcc -Wall -Werror -fsyntax-only -x c -'
}

# The guest runs them.
builds_examples() {
	(cd "$ROOT" && ls usr/share/man/man3/libperfgroup.3.gz usr/lib/*/libperfgroup.a)
	# shellcheck disable=SC2016 # for the chroot
	inside 'cd /usr/share/doc/libperfgroup-dev/examples
		for name in region stream; do
			gcc -Wall -Werror -o /check/$name $name.c $(pkg-config --cflags --libs libperfgroup)
		done'
}

# Only events that a PMU can count are listed, and the root has no /sys.
finds_event_tables() {
	local pmu=$ROOT/check/sys/bus/event_source/devices/cpu

	mkdir -p "$pmu/format"
	echo 4 >"$pmu/type"
	echo config:0-7 >"$pmu/format/event"
	echo config:8-15 >"$pmu/format/umask"
	says BR_INST_RETIRED.ALL_BRANCHES 0 \
		inside 'SYSFS_PATH=/check/sys PERF_CPUID=GenuineIntel-6-55-4 perfgroup events inst_retired'
	says "linux (= " 0 inside 'dpkg-query -s perfgroup-events | grep ^Built-Using'
}

# boot STAGE: numbers the guest's results as our own.
boot() {
	local status=0 line

	say "booting the guest: $1"
	timeout --foreground -k 5 "${TIMEOUT:-600}" qemu-system-x86_64 -M q35 -cpu max -smp 2 -m 1024 \
		-accel tcg,thread=single -nodefaults -display none -no-reboot \
		-kernel "$ROOT/boot/vmlinuz-$RELEASE" -initrd "$ROOT/boot/initrd.img-$RELEASE" \
		-drive "file=$WORK/disk,format=raw,if=virtio,cache=unsafe" \
		-append "root=/dev/vda rw console=ttyS0 panic=-1 oops=panic panic_on_warn=1 tsc=reliable \
			no_timer_check cryptomgr.notests systemd.wants=check.service \
			systemd.mask=getty.target systemd.setenv=STAGE=$1" \
		-serial "file:$WORK/console" -serial "file:$WORK/results" </dev/null >&2 || status=$?
	while IFS= read -r line; do
		case $line in
		"ok "*) result 0 "${line#ok * }" ;;
		"not ok "*) result 1 "${line#not ok * }" ;;
		1..*) ;;
		*) echo "# ${line#\# }" ;;
		esac
	done < <(tr -d '\r' <"$WORK/results")
	check "the $1 boot ends in time, with every test run" ended "$status"
}

ended() {
	cat "$WORK/console"
	same "$1" 0
	grep -q '^1\.\.[1-9]' "$WORK/results"
	grep -aq 'reboot: Restarting system' "$WORK/console"
}

need make:make binutils:readelf mmdebstrap:mmdebstrap util-linux:setpriv e2fsprogs:mke2fs \
	qemu-system-x86:qemu-system-x86_64
once "$CACHE/debian" "$PACKAGES" bootstrap
copy_root

check "the chroot cannot load a module" cannot_load_modules
[ "$FAILURES" = 0 ] || die "refusing to run maintainer scripts"
check "the packages build" build_packages
check "lintian finds no error or warning" inside 'lintian --fail-on error,warning /check/old/*.changes'
check "the packages install, and DKMS builds the module" install_packages
check "the manual, header, completion and system files are in place" has_files
check "the examples build against libperfgroup-dev" builds_examples
check "the helper finds the tables of perfgroup-events" finds_event_tables
check "the next version builds" build_upgrade
if [ -e "$ROOT/usr/bin/perfgroup" ]; then
	rm "$ROOT"/usr/src/linux-source-*.tar.*
	quietly "$WORK/log" mke2fs -q -t ext4 -d "$ROOT" "$WORK/disk" 3G
	boot first
	boot second
fi
finish
