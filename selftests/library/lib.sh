# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Putting the library's programs into a guest, for its tests and its benchmark.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../vm/lib.sh"

unset MAKEFLAGS MAKELEVEL
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT
export OVERLAY=$WORK/overlay
mkdir -p "$OVERLAY"/{bin,lib}

# use_guest TARGET
use_guest() {
	target "$1"
	export TARGET
	"$VM/build.sh" "$TARGET" >&2
}

# build_library FLAVOUR GOALS [VARIABLE=VALUE...]: GOALS are files in $BUILT, which this sets.
build_library() {
	local goal goals=() flags=()

	BUILT=$TOP/build/library/$1
	mkdir -p "$BUILT"
	for goal in $2; do
		goals+=("$BUILT/$goal")
	done
	[ -z "$CROSS" ] || flags=(MNL_CFLAGS="-I$SYSROOT/usr/include"
		MNL_LIBS="-L$SYSROOT/usr/lib/$TRIPLET -lmnl")
	quietly "$WORK/log" flock "$BUILT/lock" make -s -j"$JOBS" -C "$TOP/selftests/library" \
		OUT="$BUILT" CROSS_COMPILE="$CROSS" "${flags[@]}" "${@:3}" "${goals[@]}"
}

# add_libraries FILE: copies the shared libraries that it needs, and theirs, unless the guest has them.
add_libraries() {
	local name path

	for name in $("${CROSS}readelf" -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
		[[ ! -e $OUT/root/lib/$name && ! -e $OVERLAY/lib/$name ]] || continue
		path=$("${CROSS}gcc" -print-file-name="$name")
		"${CROSS}strip" -g -o "$OVERLAY/lib/$name" "$path"
		add_libraries "$path"
	done
}

# add_program FILE [NAME]
add_program() {
	cp "$1" "$OVERLAY/bin/${2:-}"
	add_libraries "$1"
}

# in_guest SCRIPT: takes the guest's settings from the environment.
in_guest() {
	echo "$1" >"$WORK/script"
	CONSOLE=$WORK/console TIMEOUT=${TIMEOUT:-900} "$VM/run.sh" "$WORK/script"
}
