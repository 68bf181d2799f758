#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# check.sh programs|command: holds today's module and helper against each line of "releases", and
# prints TAP. A release is built from git history, unchanged, and appears in a guest as /release.
#   programs: the release's test programs, on today's module
#   command:  guest.sh, which mixes the two helpers, the two modules and their files

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

COMPAT=$TOP/selftests/compat
unset MAKEFLAGS MAKELEVEL

releases() { grep -v '^#' "$COMPAT/releases"; }

# build_release DIR: leaves what the guest needs in DIR/overlay.
build_release() {
	local make=(make -s -j"$JOBS") root=$1/overlay/release outputs

	say "building release $NAME"
	mkdir -p "$1/src" "$1/out" "$root"
	git -C "$TOP" archive "$COMMIT" | tar -C "$1/src" -x
	read -ra outputs <<<"$PROGRAMS"
	outputs=("${outputs[@]%:*}")
	outputs=("${outputs[@]/#/$1/out/}")
	quietly "$1/log" "${make[@]}" -C "$1/src" module helper KDIR="$KERNEL/build" LIBPFM=0
	quietly "$1/log" "${make[@]}" -C "$1/src/selftests/kselftest" OUTPUT="$1/out" \
		KSELFTEST="$KTOOLS/tools/testing/selftests" "${outputs[@]}"
	cp "${outputs[@]}" "$1/src/helper/perfgroup" "$root"
	strip -g -o "$root/perfgroup.ko" "$1/src/perfgroup.ko"
}

programs() {
	cat <<-END
		status=0
		for entry in $PROGRAMS; do
			program=\${entry%:*}
			/release/\$program -T \$(echo "\${entry#*:}" | sed 's/,/ -T /g') >output 2>&1 || status=1
			sed -E "s/^(not )?ok [0-9]+ /&\$program: /" output
		done
		exit \$status
	END
}

case ${1:-} in
programs | command) ;;
*) die "usage: check.sh programs|command" ;;
esac
need git:git
while read -r NAME COMMIT _; do
	git -C "$TOP" cat-file -e "$COMMIT^{commit}" 2>/dev/null ||
		die "release $NAME is built from commit $COMMIT, which this tree's history lacks:" \
			"use a git clone, and if it is shallow run 'git fetch --unshallow'"
done < <(releases)

target x86
"$VM/build.sh" x86
mkdir -p "$TOP/build/compat"
status=0
while read -r -u 3 NAME COMMIT PROGRAMS; do
	dir=$TOP/build/compat/$NAME
	once "$dir" "$COMMIT $PROGRAMS $(realpath "$KERNEL/build")" build_release
	if [ "$1" = programs ]; then
		programs >"$dir/$1.sh"
	else
		# Beside the lib.sh that it uses.
		printf '%s\n' "cat >/kselftest/perfgroup/compat.sh <<'END OF FILE'" "$(cat "$COMPAT/guest.sh")" \
			"END OF FILE" "RELEASE=$NAME ONLY='${ONLY:-}' sh /kselftest/perfgroup/compat.sh" >"$dir/$1.sh"
	fi
	TARGET=x86 SMP=4 ICOUNT=0 TIMEOUT=900 OVERLAY=$dir/overlay CONSOLE=$dir/$1.console \
		"$VM/run.sh" "$dir/$1.sh" | sed -E "s/^(not )?ok [0-9]+ /&$NAME: /" || status=1
done 3< <(releases)
[ "$status" = 0 ]
