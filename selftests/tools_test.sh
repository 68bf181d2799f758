#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The checks' own checks: each of these must be able to fail. Prints TAP.

# shellcheck source=selftests/install/lib.sh
. "$(dirname "$0")/install/lib.sh"

TREE=$WORK/tree
LAYERS=$TOP/selftests/layers.sh

# put FILE TEXT: adds a line to a file of the tree.
put() {
	mkdir -p "$(dirname "$TREE/$1")"
	echo "$2" >>"$TREE/$1"
}

# A small tree that keeps the rules.
make_tree() {
	local file

	rm -rf "$TREE"
	for file in module/{uapi,base,source,stream,target,split,api}/x.h module/group.h \
		helper/{util,record,kernel,event,metric,plan,rows,format,run,cmd}/x.h; do
		put "$file" ''
	done
	put module/main.c '#include "api/x.h"'
	put module/api/x.c '#include "group.h"'
	put module/group_read.c '#include "split/x.h"'
	put module/base/ipi.c '#include "uapi/x.h"'
	put module/base/ipi.c 'smp_call_function_single();'
	put helper/rows/x.c '#include "util/x.h"'
	put helper/util/x.c 'const char *const names[] = { "a", "b" };'
	put helper/util/x.c 'int f(char *to, int n) { return snprintf(to, n, "%d", n); }'
}

compile() {
	(cd "$TREE/helper" && find . -name '*.c' | while read -r file; do
		gcc -O2 -D_FORTIFY_SOURCE=2 -fPIE -I. -include stdio.h -include stdlib.h -c "$file" -o "${file%.c}.o"
	done)
}

accepts_a_good_tree() {
	make_tree
	compile
	"$LAYERS" sources "$TREE"
	"$LAYERS" objects "$TREE"
}

# catches RULES FILE LINE COMPLAINT
catches() {
	make_tree
	put "$2" "$3"
	[ "$1" = sources ] || compile
	says "$4" 1 "$LAYERS" "$1" "$TREE"
}

catches_upward_includes() {
	local pair

	for pair in module/{base:source,source:stream,stream:split,target:stream,split:target,api:split} \
		helper/{util:record,event:kernel,rows:plan,rows:format,format:kernel,run:cmd,api:run}; do
		catches sources "${pair%:*}/y.c" "#include \"${pair#*:}/x.h\"" "y.c:1: "
	done
	catches sources module/split/x.h '#include "group.h"' "module/split may not include module/group.h"
	catches sources module/group.h '#include "api/x.h"' "may not include module/api/x.h"
	catches sources module/base/x.h '#include "../source/x.h"' "may not include module/source/x.h"
	catches sources module/base/x.h '# include <source/x.h>' "may not include module/source/x.h"
	catches sources helper/cmd/x.h '#include "../../module/base/x.h"' "may not include module/base/x.h"
}

catches_circles() {
	make_tree
	put helper/rows/a.c '#include "b.h"'
	put helper/rows/b.h '#include "x.h"'
	put helper/rows/a.h ''
	"$LAYERS" sources "$TREE"
	put helper/rows/x.c '#include "a.h"'
	says "include each other in a circle" 1 "$LAYERS" sources "$TREE"
	make_tree
	put helper/cmd/a.c 'int b(int); int a(int n) { return b(n) + 1; }'
	put helper/cmd/b.c 'int a(int); int b(int n) { return n ? a(n - 1) : 0; }'
	compile
	says "call each other in a circle" 1 "$LAYERS" objects "$TREE"
}

catches_strays() {
	catches sources module/stray.c '' "is in no layer"
	catches sources helper/other/x.c '' "is in no layer"
}

catches_uncounted_ipis() {
	catches sources module/source/x.c 'smp_call_function_single();' "may send IPIs"
	catches sources module/base/x.h 'on_each_cpu_mask();' "may send IPIs"
}

catches_exits_and_printing() {
	catches objects helper/plan/y.c 'void g(void) { exit(1); }' "uses exit"
	catches objects helper/run/y.c 'void g(void) { abort(); }' "uses abort"
	catches objects helper/rows/y.c 'void g(void) { printf("a\n"); }' "uses puts"
	catches objects helper/plan/y.c 'void g(FILE *f) { fprintf(f, "%d", 1); }' "fprintf"
}

catches_globals() {
	catches objects helper/plan/y.c 'int g(void) { static int n; return n++; }' "is writable"
	catches objects helper/plan/y.c 'const char *name = "a";' "name is writable"
	catches objects helper/plan/y.c '__thread int last;' "last is writable"
	make_tree
	says "has not been built" 1 "$LAYERS" objects "$TREE"
}

# The guests' assertions, in a shell of their own.
assertion() {
	mkdir -p "$WORK"/{perfgroup,kselftest}
	: >"$WORK/kselftest/ktap_helpers.sh"
	sh -c '. "$1"; shift; "$@"' "$WORK/perfgroup/test" "$TOP/selftests/kselftest/command/lib.sh" "$@"
}

lacks_needs_its_file() {
	echo one >"$WORK/file"
	assertion lacks "$WORK/file" two
	says "'one' is in" 1 assertion lacks "$WORK/file" one
	says "cannot look" 1 assertion lacks "$WORK/absent" one
}

no_rows_pass_no_check() {
	echo header >"$WORK/file"
	says "is not within" 1 assertion within "$(assertion sum "$WORK/file" value)" 0 1
	says "is not within" 1 assertion none "$WORK/file" 'value > 0'
}

compat_needs_history() {
	mkdir "$WORK/export"
	cp -R "$TOP/selftests" "$WORK/export"
	GIT_CEILING_DIRECTORIES=$WORK says "this tree's history lacks" 125 \
		"$WORK/export/selftests/compat/check.sh" command
}

need gcc:gcc binutils:nm libc6-dev:/usr/include/stdio.h git:git
check "layers: a tree that keeps the rules passes" accepts_a_good_tree
check "layers: an include that points upward is caught" catches_upward_includes
check "layers: files that include or call each other are caught" catches_circles
check "layers: a file outside the layers is caught" catches_strays
check "layers: an IPI that would not be counted is caught" catches_uncounted_ipis
check "layers: exiting below cmd and printing in the library are caught" catches_exits_and_printing
check "layers: a global in the library is caught" catches_globals
check "lacks fails on a file that is missing" lacks_needs_its_file
check "a file without rows passes no check" no_rows_pass_no_check
check "check-compat says so when the history is missing" compat_needs_history
finish
