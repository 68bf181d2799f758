# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Shared by the scripts that prepare and boot guests.

set -euo pipefail
export LC_ALL=C

VM=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
TOP=$(cd "$VM/../.." && pwd)
CACHE=${PERFGROUP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perfgroup}
JOBS=$(nproc)
export TOP JOBS
mkdir -p "$CACHE"

say() { echo "==> $*" >&2; }
die() { echo "error: $*" >&2; exit 125; }

# quietly LOG COMMAND...: show the command's output only if it fails.
quietly() {
	local log=$1
	shift
	"$@" >"$log" 2>&1 || { tail -n 60 "$log" >&2; die "failed: $*"; }
}

is_debian() { [ -e /etc/debian_version ] && command -v apt-get >/dev/null; }

# need PACKAGE:PROOF...: PROOF is a command or a file that PACKAGE provides.
need() {
	local item proof missing=() sudo=()

	# A proof can be there before its package is whole, so wait for any installation to end.
	flock "$CACHE/need.lock" true
	for item; do
		proof=${item#*:}
		[ -e "$proof" ] || PATH=$PATH:/usr/sbin:/sbin command -v "$proof" >/dev/null ||
			missing+=("${item%%:*}")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	is_debian || die "install what Debian packages as: ${missing[*]}"
	say "installing ${missing[*]}"
	[ "$(id -u)" = 0 ] || sudo=(sudo)
	{
		flock 8
		"${sudo[@]}" apt-get -qq update >&2 || say "some package lists are stale; going on"
		quietly "$CACHE/apt.log" "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -y \
			-o DPkg::Lock::Timeout=300 --no-install-recommends install "${missing[@]}" 8>&-
	} 8>"$CACHE/need.lock"
}

# The Debian mirror that this machine already uses.
mirror() {
	apt-get update --print-uris |
		sed -n "s|^'\(.*\)/dists/bookworm/InRelease'.*|\1|p" | sed -n 1p
}

# apt_use ARCH [SUITE [deb-src]]: point apt_get and apt_cache at lists of their own.
apt_use() {
	local state=$CACHE/apt/$1${2:+-$2}${3:+-$3}

	is_debian || die "guest kernels come from Debian 12's packages: run this on Debian 12" \
		"(a container will do), or set PERFGROUP_CACHE to a cache that was filled there"
	mkdir -p "$state/lists/partial" "$state/archives/partial" "$state/none"
	APT_LOCK=$state/in-use
	APT=(-o "Dir::State=$state" -o "Dir::Cache=$state" -o Dir::State::status=/dev/null
		-o "APT::Architecture=$1" -o "APT::Architectures=$1" -o Debug::NoLocking=1
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3)
	if [ -n "${2:-}" ]; then
		echo "${3:-deb} [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
			"$(mirror) $2 main" >"$state/sources.list"
		APT+=(-o "Dir::Etc::SourceList=$state/sources.list"
			-o "Dir::Etc::SourceParts=$state/none")
	fi
	apt_get -qq update >&2 || say "some package lists are stale; going on"
}

# Suites run side by side, and one's update must not replace the lists that another is reading.
apt_get() { flock "$APT_LOCK" apt-get "${APT[@]}" "$@"; }
apt_cache() { flock "$APT_LOCK" apt-cache "${APT[@]}" "$@"; }

# dependency PACKAGE REGEX: the first dependency of PACKAGE that matches.
dependency() {
	apt_cache depends "$1" | sed -n 's/^ *|\?Depends: //p' | grep -E "$2" | sed -n 1p ||
		die "$1 depends on nothing like $2"
}

# unpack DIR PACKAGE...: extract packages without installing them.
unpack() {
	local dir=$1 tmp deb
	shift
	say "downloading $*"
	tmp=$(mktemp -d "$CACHE/download.XXXXXX")
	(cd "$tmp" && apt_get -qq download "$@")
	mkdir -p "$dir"
	for deb in "$tmp"/*.deb; do
		dpkg -x "$deb" "$dir"
	done
	rm -rf "$tmp"
}

# once DIR STAMP FUNCTION: have FUNCTION fill DIR, unless it did for this STAMP.
once() {
	(
		flock 9
		[ "$(cat "$1/.stamp" 2>/dev/null)" != "$2" ] || exit 0
		rm -rf "$1"
		mkdir -p "$1"
		"$3" "$1"
		echo "$2" >"$1/.stamp"
	) 9>"$1.lock"
}

# target NAME: describe a guest. A name may end in a PMU_MODEL, as x86-6.12-adl does.
# shellcheck disable=SC2034 # the callers read these
target() {
	TARGET=$1
	case $1 in
	*-skx | *-spr | *-adl | *-zen4) TARGET=${1%-*} && export PMU_MODEL=${1##*-} ;;
	esac
	DEB_ARCH=amd64 KERNEL_ARCH=x86 TRIPLET=x86_64-linux-gnu CROSS='' FLAVOUR='' SUITE=''
	case $TARGET in
	x86) FLAVOUR=amd64 ;;
	x86-5.10) FLAVOUR=amd64 SUITE=bullseye ;;
	x86-6.12) FLAVOUR=6.12-amd64 ;;
	x86-rt) FLAVOUR=6.12-rt-amd64 ;;
	debug | newest | lockdep | clang) ;;
	arm64 | arm64-6.12)
		FLAVOUR=arm64 DEB_ARCH=arm64 KERNEL_ARCH=arm64 TRIPLET=aarch64-linux-gnu
		[ "$TARGET" = arm64 ] || FLAVOUR=6.12-arm64
		;;
	armv7) FLAVOUR=armmp DEB_ARCH=armhf KERNEL_ARCH=arm TRIPLET=arm-linux-gnueabihf ;;
	*) die "no guest called '$TARGET': use x86, x86-5.10, x86-6.12, x86-rt, newest, lockdep, debug, clang, arm64, arm64-6.12 or armv7" ;;
	esac
	[ "$DEB_ARCH" = amd64 ] || CROSS=$TRIPLET-
	if [ -n "${PMU_MODEL:-}" ]; then
		[ "$KERNEL_ARCH" = x86 ] || die "PMU_MODEL is for x86 guests, and $TARGET is none"
		MODEL_CPU=$(model_cpu)
	fi
	KERNEL=$CACHE/kernel-$TARGET
	SYSROOT=$CACHE/sysroot-$DEB_ARCH
	KTOOLS=$CACHE/ktools
	OUT=$TOP/build/$TARGET
}

# The folder of the QEMU that has this checkout's PMU model.
model_qemu() { echo "$CACHE/qemu-pmu-$(cat "$TOP"/selftests/x86-pmu/* | cksum | cut -d' ' -f1)"; }

# model_cpu: QEMU's options for the CPU that PMU_MODEL names.
model_cpu() {
	case $PMU_MODEL in
	skx) echo vendor=GenuineIntel,family=6,model=85,stepping=4,level=0x16 ;;
	spr) echo vendor=GenuineIntel,family=6,model=143,stepping=8,level=0x1a ;;
	adl) echo vendor=GenuineIntel,family=6,model=151,stepping=2,level=0x1a ;;
	zen4) echo vendor=AuthenticAMD,family=25,model=17,stepping=1,level=0x10,xlevel=0x80000022 ;;
	*) die "no PMU_MODEL called '$PMU_MODEL': use skx, spr, adl or zen4" ;;
	esac
}

# complained CONSOLE: shows a kernel's first warning or leak report, or fails if there is none.
complained() {
	local trouble='WARNING:|BUG:|Oops|Kernel panic|UBSAN:|kmemleak found:|blocked for more than' line

	trouble+='|detected stall|csd: Detected|cut here|refcount_t:|general protection'
	trouble+='|NMI received for unknown|unchecked MSR'
	# Emulated CPUs set off the notices about CPU vulnerabilities. Under pipefail, a reader that
	# left a pipe early would turn a flood of warnings into none.
	line=$(grep -anE "$trouble" "$1" | grep -avE 'Spectre|RETBleed|Speculative' | sed -n 1p)
	[ -n "$line" ] && sed -n "${line%%:*},+150p" "$1"
}
