#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# build.sh TARGET: build everything for a guest, into build/TARGET/root.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/lib.sh"

target "$1"
"$VM/prepare.sh" "$TARGET"
ROOT=$OUT/root
mkdir -p "$OUT/src" "$ROOT"/{bin,lib/modules}
exec 9>"$OUT/lock"
flock 9
unset MAKEFLAGS MAKELEVEL

# Kbuild writes beside the sources, so each guest gets a tree of links to them.
# When a source has moved or gone, so must whatever was built from it.
if [ -n "$(find "$OUT/src" -xtype l -print -quit)" ]; then
	rm -rf "$OUT/src" "$ROOT/kselftest"
	mkdir "$OUT/src"
fi
(cd "$TOP" && find Kbuild Makefile dkms.conf module helper selftests docs -type f \
	\( -name '*.[ch]' -o -name '*.sh' -o -name '*.mk' -o -name Kbuild -o -name Makefile \
	-o -name '*.py' \
	-o -name '*.conf' -o -name config -o -name settings \) ! -name '*.mod.c' -print0) |
	while IFS= read -r -d '' file; do
		[ -L "$OUT/src/$file" ] && continue
		mkdir -p "$OUT/src/$(dirname "$file")"
		ln -s "$TOP/$file" "$OUT/src/$file"
	done

# Copies a program's shared libraries, and theirs, into the guest.
add_libraries() {
	local name dir

	for name in $("${CROSS}readelf" -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
		[ ! -e "$ROOT/lib/$name" ] || continue
		for dir in "$SYSROOT"{/usr,}"/lib/$TRIPLET" "/usr/$TRIPLET/lib" "/usr/lib/$TRIPLET"; do
			[ -e "$dir/$name" ] || continue
			cp "$dir/$name" "$ROOT/lib/"
			add_libraries "$dir/$name"
			break
		done
	done
}

build() {
	quietly "$OUT/build.log" make -j"$JOBS" -s -C "$OUT/src/$1" KDIR="$KERNEL/build" \
		ARCH="$KERNEL_ARCH" CROSS_COMPILE="$CROSS" "${@:2}"
}

say "building for $TARGET"
FLAGS=()
# Debian 12 lacks the compiler that built Debian 11's kernel.
[ "$SUITE" != bullseye ] || FLAGS+=(CC=gcc)
[ -z "$CROSS" ] || FLAGS+=(MNL_CFLAGS="-I$SYSROOT/usr/include" MNL_LIBS="-L$SYSROOT/usr/lib/$TRIPLET -lmnl")
build . module helper WERROR=1 "${FLAGS[@]}"
build selftests pmu install KSELFTEST="$KTOOLS/tools/testing/selftests" \
	INSTALL_PATH="$ROOT/kselftest" "${FLAGS[@]}"

cp -u "$OUT/src/helper/perfgroup" "$ROOT/kselftest/perfgroup/workload" "$SYSROOT/bin/busybox" "$ROOT/bin/"
for module in "$OUT/src/perfgroup.ko" "$OUT/src/selftests/pmu/perfgroup_test.ko"; do
	"${CROSS}strip" -g -o "$ROOT/lib/modules/${module##*/}" "$module"
done
cp "$VM/init.sh" "$ROOT/init"
[ -n "$CROSS" ] || cp -u "$(command -v perf)" "$ROOT/bin/"
for program in "$ROOT"/bin/*; do
	add_libraries "$program"
done
# Threads cannot exit without this one, and no program names it.
cp -u "$(realpath "$("${CROSS}gcc" -print-file-name=libgcc_s.so.1)")" "$ROOT/lib/libgcc_s.so.1"
if [ "$KERNEL_ARCH" = arm64 ]; then
	mkdir -p "$ROOT/pmu-events"
	cp -Ru "$KTOOLS/tools/perf/pmu-events/arch/arm64" "$ROOT/pmu-events/"
fi
if [ -n "${PMU_MODEL:-}" ]; then
	mkdir -p "$OUT"/model/{pmu-events/x86,lib/modules}
	cp -Ru "$KTOOLS"/tools/perf/pmu-events/arch/x86/{mapfile.csv,skylakex,sapphirerapids,alderlake,amdzen4} \
		"$OUT/model/pmu-events/x86"
	# The kernels that are built here have these drivers built in.
	[ -z "$FLAVOUR" ] || cp -u "$KERNEL"/drivers/* "$OUT/model/lib/modules"
	mkdir -p "$OUT/model/bin"
	ln -sf /kselftest/perfgroup/model "$OUT/model/bin/"
fi
ln -sfn lib "$ROOT/lib64"
