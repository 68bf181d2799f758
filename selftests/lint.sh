#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Style checks on everything, tests too; layers, sparse, W=1, -Werror and clang-tidy on the product.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/vm/lib.sh"

need clang-format:clang-format clang-tidy:clang-tidy shellcheck:shellcheck sparse:sparse \
	perl:/usr/share/perl/5.36 flake8:/usr/bin/flake8 groff-base:groff
target x86
"$VM/prepare.sh" x86
cd "$TOP"
unset MAKEFLAGS MAKELEVEL

files() {
	find module helper selftests docs system debian .ci dkms.conf -type f \( "$@" \) \
		! -name '*.mod.c' ! -path 'selftests/out/*' ! -path 'debian/*/*' | sort
}

mapfile -t SOURCES < <(files -name '*.[ch]')
say clang-format
clang-format --dry-run -Werror "${SOURCES[@]}"

# checkpatch PATH_REGEX IGNORED_TYPES
checkpatch() {
	printf '%s\n' "${SOURCES[@]}" | grep -E "$1" | xargs -P "$JOBS" -n 16 \
		perl "$KTOOLS/scripts/checkpatch.pl" --no-tree --terse --no-summary --show-types \
		--ignore "$2" -f
}

say checkpatch
# Its licence check needs a kernel tree.
EVERYWHERE=SPDX_LICENSE_TAG,MACRO_ARG_UNUSED
checkpatch '^module/' "$EVERYWHERE"
# These ask for things that only the kernel has.
checkpatch '^(helper|selftests|docs)/' \
	"$EVERYWHERE,PREFER_DEFINED_ATTRIBUTE_MACRO,STRCPY,NEW_TYPEDEFS,ARRAY_SIZE,CONST_STRUCT"

say layers
selftests/layers.sh sources .

say shellcheck
files -name '*.sh' -o -name '*.bash' -o -name run -o -name dkms.conf -o -name '*.p[or]*[mt]' |
	xargs shellcheck -x

say flake8
files -name '*.py' | xargs /usr/bin/flake8 --max-line-length 100

say "the manual"
[ -z "$(groff -man -ww -z docs/*.[13] 2>&1 | tee /dev/stderr)" ]

say "sparse and W=1"
WORK=$TOP/build/lint
rm -rf "$WORK"
mkdir -p "$WORK"
cp -R Kbuild Makefile dkms.conf module helper "$WORK"
make -s -C "$WORK" clean
quietly "$WORK/log" make -s -j"$JOBS" -C "$WORK" module KDIR="$KERNEL/build" WERROR=1 C=2
# Sparse also has things to say about the kernel's own headers.
if grep -E "^($WORK/)?module/.*(warning|error)" "$WORK/log"; then
	die "sparse has complaints"
fi

say "-Werror and clang-tidy"
make -s -j"$JOBS" -C "$WORK" helper library WERROR=1
selftests/layers.sh objects "$WORK"
# shellcheck disable=SC2162 # the flags are escaped for a shell
read -a FLAGS < <(make -s -C helper flags)
cd helper
find . -name '*.c' -print0 | xargs -0 -P "$JOBS" -I {} \
	clang-tidy --quiet --warnings-as-errors='*' {} -- "${FLAGS[@]}" \
	2> >(grep -v 'warnings\? generated' >&2)
say "lint is clean"
