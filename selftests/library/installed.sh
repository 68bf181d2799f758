#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The library as a user meets it: installed outside the tree, and found by pkg-config. The examples
# are built against that copy, and run in a guest.

# shellcheck source=selftests/library/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/install/tap.sh
. "$TOP/selftests/install/tap.sh"

ROOT=$WORK/root
LIB=$ROOT/usr/local/lib
HEADER=$ROOT/usr/local/include/libperfgroup.h
export PKG_CONFIG_SYSROOT_DIR=$ROOT PKG_CONFIG_PATH=$LIB/pkgconfig

make_library() {
	flock "$BUILT/lock" make -s -C "$TOP" OUT="$BUILT/obj" WERROR=1 DESTDIR="$ROOT" "$1"
}

declared() { grep -oP '^[a-z].*?\Kperfgroup_\w+(?=\()' "$HEADER" | sort; }
defined() { nm --defined-only "$@" | awk 'NF == 3 && $2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort; }

installs() {
	make_library install-library
	same "$(readelf -d "$LIB/libperfgroup.so" | sed -n 's/.*(SONAME).*\[\(.*\)\]/\1/p')" libperfgroup.so.0
	same "$(pkg-config --modversion libperfgroup)" "$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$TOP/dkms.conf")"
}

exports_the_header() {
	between "$(declared | wc -l)" 20 30
	same "$(defined -D "$LIB/libperfgroup.so")" "$(declared)"
	same "$(defined -g "$LIB/libperfgroup.a")" "$(declared)"
}

keeps_to_itself() {
	nm -uj "$LIB/libperfgroup.a" >"$WORK/imports"
	grep -qx malloc "$WORK/imports"
	same "$(grep -xE '_?_?exit|abort|__assert_fail|v?(err|warn)x?|std(out|err)|(__)?v?[fd]?printf(_chk)?|f?puts|perror|sigaction|signal' "$WORK/imports")" ""
	same "$(size -A "$LIB/libperfgroup.a" | awk '$1 ~ /^\.t?(data|bss)/ && $1 !~ /\.rel\.ro/ && $2 { print $1 }')" \
		.tbss.opener_tid
}

documents_every_call() {
	local name

	groff -man -ww -Tascii -P-cbou -rLL=2000n "$ROOT/usr/local/share/man/man3/libperfgroup.3" \
		>"$WORK/manual" 2>"$WORK/log"
	same "$(cat "$WORK/log")" ""
	for name in $(declared); do
		grep -q "^ \* $name() - " "$HEADER" || { echo "the header lacks $name"; return 1; }
		grep -qF "$name()" "$WORK/manual" || { echo "the manual lacks $name"; return 1; }
	done
}

# compile NAME COMMAND...: with pkg-config's flags, and nothing of the tree in reach.
compile() {
	# shellcheck disable=SC2046,SC2086 # several words
	(cd "$WORK/examples" && "${@:2}" -Wall -Wextra -Werror -o "$1" $(pkg-config ${STATIC:-} --cflags --libs libperfgroup))
	add_program "$WORK/examples/$1"
}

builds_examples() {
	cp -R "$TOP/docs/examples" "$WORK"
	cp "$LIB/libperfgroup.so.0" "$OVERLAY/lib"
	add_libraries "$LIB/libperfgroup.so.0"
	compile region gcc -std=c99 -pedantic region.c
	compile stream gcc stream.c
	compile region++ g++ -std=c++11 -pedantic -x c++ region.c
	STATIC=--static compile region-static gcc region.c -l:libperfgroup.a -Wl,--as-needed
	same "$(readelf -d "$WORK/examples/region-static" | grep perfgroup)" ""
	{
		printf '#include <err.h>\n#include <libperfgroup.h>\n#include <stdio.h>\n'
		echo 'static void work(void) {} int main(void) {'
		sed -n '/^.SH EXAMPLES$/,/^.fi$/{/^\./!p}' "$TOP/docs/libperfgroup.3"
		echo '}'
	} >"$WORK/examples/manual.c"
	compile manual gcc manual.c
}

# Python, with the few modules that the example loads.
add_python() {
	local file

	for file in $(/usr/bin/python3 -IS -c 'import ctypes, errno, select, sys
for module in sys.modules.values(): print(getattr(module, "__file__", ""), getattr(module, "__cached__", None) or "")'); do
		[ -e "$file" ] || continue
		install -Dp "$file" "$OVERLAY$file"
		[[ $file != *.so ]] || add_libraries "$file"
	done
	add_program /usr/bin/python3
	cp "$TOP/docs/examples/watch.py" "$OVERLAY/bin"
}

runs_examples() {
	add_python
	# shellcheck disable=SC2016 # for the guest
	SMP=1 ICOUNT=1 in_guest 'perfgroup create host -a -e cpu-clock -I 100
		for program in region region++ region-static stream; do
			$program 2>&1 | sed "s/^/$program /"
		done
		export PYTHONHOME=/usr PYTHONUTF8=1
		python3 -S /bin/watch.py host 3 2>&1 | sed "s/^/watch /"
		python3 -S /bin/watch.py missing 3 2>&1 | sed "s/^/missing /"
		perfgroup delete host' >"$WORK/printed"
}

# printed PROGRAM CONDITION: the number of its lines that meet awk's condition.
printed() {
	grep "^$1 " "$WORK/printed" >&2
	awk -v program="$1" "\$1 == program && ($2) { nr++ } END { print nr + 0 }" "$WORK/printed"
}

# The array takes 64 pages, and shares one or two with others.
# shellcheck disable=SC2016 # awk
measures_regions() {
	same "$(printed "$1" '$2 == "page-faults:" && $3 >= 62 && $3 <= 68')" 1
	same "$(printed "$1" '$2 ~ /^(round|sort)$/ && $3 == 3 && $4 > 1')" 2
}

# shellcheck disable=SC2016 # awk
streams() { same "$(printed stream '$4 == "cpu-clock" && $5 > 95 && $5 < 105')" 10; }

# shellcheck disable=SC2016 # awk
watches() {
	same "$(printed watch '$3 == "cpu-clock" && $4 > 95 && $4 < 105 && $5 == "msec"')" 3
	same "$(printed missing '/no kept group/')" 1
}

uninstalls() {
	make_library uninstall-library
	same "$(find "$ROOT" ! -type d)" ""
}

need g++:g++ pkg-config:pkg-config groff-base:groff python3:/usr/bin/python3
use_guest x86
build_library amd64 obj/libperfgroup.a

check "it installs, with a soname and a pkg-config file" installs
check "both builds export the header's calls, and nothing else" exports_the_header
check "it neither exits nor prints, and its only variable is a thread's own id" keeps_to_itself
check "the header and the manual describe every call" documents_every_call
check "the examples build as C99, as C++ and statically" builds_examples
check "a guest runs them" runs_examples
for program in region region++ region-static; do
	check "$program counts its page faults and its regions" measures_regions "$program"
done
check "stream prints ten intervals" streams
check "watch.py reads a kept group" watches
check "it uninstalls" uninstalls
finish
