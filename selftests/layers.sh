#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# layers.sh sources TREE: includes point down the layers, the helper's form no circle, and only one
#                         file sends IPIs.
# layers.sh objects TREE: in the built helper no calls form a circle, only cmd exits, and what the
#                         library shares neither prints nor has writable data.
set -euo pipefail
export LC_ALL=C

# What each layer may include besides itself and uapi. A layer is a folder; "group" is the files
# module/group*. module/main.c may include anything.
declare -A MAY_USE=(
	[module/uapi]=""
	[module/base]=""
	[module/source]="base"
	[module/stream]="source base"
	[module/target]="source base"
	[module/split]="stream source base"
	[module/group]="split target stream source base"
	[module/api]="group stream source base"
	[module/main.c]="api group split target stream source base"
	[helper/util]=""
	[helper/record]="util"
	[helper/kernel]="record util"
	[helper/event]="record util"
	[helper/metric]="event record util"
	[helper/plan]="metric event kernel record util"
	[helper/rows]="metric event record util"
	[helper/format]="rows metric event record util"
	[helper/run]="format rows plan metric event kernel record util"
	[helper/cmd]="run format rows plan metric event kernel record util"
	[helper/api]="rows plan metric event kernel record util"
)

# With the forms that _FORTIFY_SOURCE and the compiler turn them into.
EXITS='_?_?(quick_)?[eE]xit|abort|__assert_fail|v?(err|warn)x?|error(_at_line)?'
PRINTS='(__)?v?[fd]?printf(_chk)?|(f?puts|f?putc|putchar|fwrite)(_unlocked)?|__overflow|perror'
PRINTS+='|psignal|(__)?v?syslog(_chk)?|stdout|stderr'

status=0
INCLUDES=()

complain() {
	echo "$*" >&2
	status=1
}

# check_circles VERB: takes lines of "FILE WHAT_IT_USES". A source and its header are one file.
check_circles() {
	local circle

	circle=$(tsort 2>&1 >/dev/null | sed 's/^tsort: //; s/.*contains a loop.*/;/' | xargs) || true
	[ -z "$circle" ] || complain "these $1 each other in a circle:${circle#;}"
}

# layer_of PATH: sets $layer.
layer_of() {
	local rest=${1#*/}

	[[ $rest != group*.[ch] || $rest == */* ]] || rest=group
	layer=${1%%/*}/${rest%%/*}
}

# check_include FILE LINE NAME: resolves NAME as the compiler does, beside the file first.
check_include() {
	local part=${1%%/*} own path

	path=$(dirname "$1")/$3
	[ -e "$path" ] || path=$part/$3
	# Not of this tree, or found in uapi by the compiler's search path.
	[ -e "$path" ] || return 0
	[[ $path != *./* ]] || path=$(realpath --relative-to=. "$path")
	[ "$part" != helper ] || INCLUDES+=("${1%.?} ${path%.?}")
	layer_of "$1"
	own=$layer
	layer_of "$path"
	[[ $layer != "$own" && $layer != module/uapi ]] || return 0
	[[ $layer == "$part"/* && " ${MAY_USE[$own]:-} " == *" ${layer#*/} "* ]] ||
		complain "$1:$2: $own may not include $path"
}

check_sources() {
	local file line name

	for file in $(find module helper -name '*.[ch]' | sort); do
		layer_of "$file"
		[ -v "MAY_USE[$layer]" ] || complain "$file: is in no layer"
	done
	while IFS=: read -r file line name; do
		check_include "$file" "$line" "$name"
	done < <(grep -rnE --include='*.[ch]' '^\s*#\s*include' module helper |
		sed -nE 's/^([^:]*:[0-9]*:)[^"<]*["<]([^">]*).*/\1\2/p')
	check_circles include < <(printf '%s\n' "${INCLUDES[@]}")
	while IFS=: read -r file line _; do
		[ "$file" = module/base/ipi.c ] ||
			complain "$file:$line: only module/base/ipi.c, which counts them, may send IPIs"
	done < <(grep -rnE --include='*.[ch]' '\b(smp_call_function|smp_call_on_cpu|on_each_cpu)' module |
		grep -vE '^[^:]*:[0-9]*:\s*(/\*|\* )')
}

# Prints "FILE FILE_THAT_IT_CALLS" for the objects given.
calls() {
	nm -APg "$@" | awk '{ sub(/\.o:$/, "", $1) } $3 == "U" { used[$1, $2] } $3 != "U" { home[$2] = $1 }
		END { for (use in used) { split(use, u, SUBSEP); if (u[2] in home) print u[1], home[u[2]] } }'
}

check_objects() {
	local source object symbol objects=()

	for source in $(find helper -name '*.c' ! -path 'helper/api/*' | sort); do
		object=${source%.c}.o
		[ -e "$object" ] || { complain "$source: has not been built"; continue; }
		objects+=("$object")
		[[ $source != helper/cmd/* ]] || continue
		# A child that could not exec ends with _exit(), which ends only that child.
		for symbol in $(nm -uj "$object" | grep -xE "$EXITS"); do
			[[ $source == helper/run/* && $symbol == _exit ]] ||
				complain "$source: uses $symbol, but only cmd may end the program"
		done
		[[ $source != helper/@(run|format)/* ]] || continue
		for symbol in $(nm -uj "$object" | grep -xE "$PRINTS"); do
			complain "$source: uses $symbol, but the library never prints"
		done
		# Constant tables of pointers are in .data.rel.ro, which only the loader writes.
		for symbol in $(nm -f sysv "$object" | awk -F ' *[|] *' \
			'$7 ~ /^(\.[st]?(data|bss)|\*COM\*)/ && $7 !~ /^\.data\.rel\.ro/ { print $1 }'); do
			complain "$source: $symbol is writable, but the library has no globals"
		done
	done
	[ "${#objects[@]}" = 0 ] || check_circles call < <(calls "${objects[@]}")
}

cd "${2:?usage: layers.sh sources|objects TREE}"
case $1 in
sources) check_sources ;;
objects) check_objects ;;
*) complain "no rules for '$1': use sources or objects" ;;
esac
[ "$status" = 0 ]
