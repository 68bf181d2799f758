# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Shared by the tests of installing.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../vm/lib.sh"
# shellcheck source=selftests/install/tap.sh
. "$TOP/selftests/install/tap.sh"

unset MAKEFLAGS MAKELEVEL
PATH=$PATH:/usr/sbin:/sbin
# shellcheck disable=SC2034 # the tests read it
VERSION=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$TOP/dkms.conf")
WORK=$(mktemp -d "$CACHE/install.XXXXXX")
SERVERS=()

clean_up() {
	if [ ${#SERVERS[@]} -gt 0 ]; then
		kill "${SERVERS[@]}" 2>/dev/null || true
		wait
	fi
	rm -rf --one-file-system "$WORK"
}
trap clean_up EXIT

# copy_tree DIR: what a clone would hold, with the changes that are not committed.
copy_tree() {
	mkdir -p "$1"
	tar -C "$TOP" -c --exclude=./.git --exclude=./build --exclude=./selftests . |
		tar -C "$1" -x --no-same-owner
	make -s -C "$1" clean
}

# with_module MODULE COMMANDS: run them in a guest that has it as built.ko, and has none loaded.
with_module() {
	"${CROSS}strip" -g -o "$WORK/guest.ko" "$1"
	cat >"$WORK/script" <<-END
		set -e
		echo $(base64 -w0 "$WORK/guest.ko") | base64 -d >built.ko
		rmmod perfgroup
		$2
	END
	TARGET=$TARGET TIMEOUT=120 "$VM/run.sh" "$WORK/script"
}

# confined COMMAND...: unable to load a module, and with mounts and processes that end with it.
confined() {
	setpriv --bounding-set -sys_module --inh-caps -sys_module \
		unshare --mount --pid --fork --kill-child --mount-proc "$@"
}
