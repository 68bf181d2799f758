#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# A released helper and module, mixed with today's. check.sh runs this in a guest,
# with the release's name in RELEASE.

# shellcheck source=selftests/kselftest/command/lib.sh
. "$(dirname "$0")/lib.sh"

OLD=/release/perfgroup
NEW=/bin/perfgroup
OLD_MODULE=/release/perfgroup.ko
NEW_MODULE=/lib/modules/perfgroup.ko
# A row may gain flags, but none of these.
RELEASED_FLAGS='(^| )(gap|partial|late|stale|detached|spread|attributed|other)( |$)'

# Such a release refuses raw format 2, and its module lacks what today's helper counts with.
release_lacks_compact_form() { [ "$RELEASE" = 0.1.0 ] || [ "$RELEASE" = 0.2.0 ]; }

load() {
	eventually rmmod perfgroup
	insmod "$1"
}

load_old_module() {
	on_exit load "$NEW_MODULE"
	load "$OLD_MODULE"
}

make_cgroup() {
	on_exit rmdir "$CGROUPS/st"
	mkdir "$CGROUPS/st"
}

# same_rows OLD_CSV NEW_CSV: equal, but for columns and flags that were added at the end.
same_rows() {
	at_least "$(count "$1")" 1
	is "$(count "$2")" "$(count "$1")"
	awk -F, '{ sub(/\r$/, "") }
		NR == FNR { released[FNR] = $0; next }
		{
			columns = split(released[FNR], old, ",")
			for (i = 1; i <= columns; i++) {
				if (FNR == 1)
					name[i] = old[i]
				if ($i "" == old[i] "")
					continue
				# Releases dated the totals of a split by their read, and not by the end of the count.
				if (FNR > 1 && i == 1 && $2 == "" && $19 ~ /attributed/ && $1 < old[1] && $1 > old[1] / 2)
					continue
				if (FNR > 1 && name[i] == "flags" && added_flags(old[i], $i))
					continue
				print name[i] " differs:\n" released[FNR] "\n" $0
				exit 1
			}
		}
		function added_flags(before, now) {
			if (before != "" && index(now, before " ") != 1)
				return 0
			return substr(now, length(before) + 1) !~ released_flags
		}' released_flags="$RELEASED_FLAGS" "$1" "$2"
}

# record HELPER ARGUMENTS...: both helpers read its raw file alike. Leaves the rows in ./out.
record() {
	local helper="$1" per_cpu=
	shift
	[ "$1" != -a ] || per_cpu=-A
	"$helper" stat --format raw -o raw "$@" 2>err
	"$NEW" report raw $per_cpu --format csv -o out 2>err
	# A split's charges are in version 2, which the release must refuse and not misread.
	if release_lacks_compact_form && grep -q '^compact 1$' raw && ! grep -q '^split 0$' raw; then
		exits 125 "$OLD" report raw
		has err 'format 2'
		return
	fi
	"$OLD" report raw $per_cpu --format csv -o old.csv 2>err
	same_rows old.csv out
}

# Every kind of raw file, of totals and of intervals, with counts that are known.
raw_files_of() {
	local helper="$1"

	make_cgroup
	for interval in '' 20; do
		set -- ${interval:+-I "$interval"}
		record "$helper" -a "$@" -e '{cpu-clock,faults},cs' -- workload faults 1000 sleep 100
		at_least "$(sum out value 'event == "faults"')" 1000
		is "$(rows out '!seen[cpu]++ { n++ } END { print n }')" "$CPUS"
		[ -z "$interval" ] || at_least "$(count out 'tick > 1')" 1
		record "$helper" "$@" -e faults -- workload faults 1000 sleep 50
		within "$(sum out value)" 1000 1200
		record "$helper" --per-thread "$@" -e faults -- workload threads 3 400 sleep 50
		within "$(sum out value 'comm == "worker"')" 1190 1260
		record "$helper" -G st "$@" -e faults -- workload cgroup st faults 700 sleep 50
		within "$(sum out value 'cgroup == "st"')" 700 740
	done
	set -- -e '{faults/period=100/,cs}:S' --samples 4 -- workload faults 2000
	if [ "$helper" = "$OLD" ] || ! release_lacks_compact_form; then
		record "$helper" "$@"
	else
		# Overflows are in version 2, which the release must refuse and not misread.
		"$NEW" stat --format raw -o raw "$@" 2>err
		exits 125 "$OLD" report raw
		has err 'format 2'
		"$NEW" report raw --format csv -o out
	fi
	is "$(rows out 'event ~ /faults/ { printf "%s ", value }')" '100 200 300 400 '
}

test_raw_files_of_the_old_helper_on_the_old_module() {
	load_old_module
	raw_files_of "$OLD"
}

test_raw_files_of_the_old_helper_on_todays_module() {
	raw_files_of "$OLD"
}

test_raw_files_of_todays_helper_on_todays_module() {
	raw_files_of "$NEW"
}

# commands_of HELPER: what raw files do not reach.
commands_of() {
	"$1" doctor --format json >out
	has out '"usable":true'
	"$1" stat --together -x, -o out -e '{faults,cs}' -- workload faults 1000
	has out '^1[01][0-9][0-9],,faults,'
	exits 125 "$1" stat -C 200 -e cs -- true
	has err 'no CPU 200'
	on_exit "$1" delete st
	"$1" create st -a -I 20 -e faults --disabled
	exits 125 "$1" create st -e cs
	has err exists
	"$1" enable st
	workload faults 1000
	"$1" watch st --interval-count 3 --format csv -o out
	is "$(count out)" 3
	"$1" disable st
	"$1" read st --format csv -o out
	at_least "$(sum out value)" 1000
	"$1" list >out
	has out '^st  *disabled'
	"$1" delete st
	set_limit max_groups 0
	exits 125 "$1" stat -e cs -- true
	has err max_groups
}

test_the_old_helper_works_on_todays_module() {
	commands_of "$OLD"
}

test_todays_helper_works_on_the_old_module_or_says_how_to_replace_it() {
	load_old_module
	if ! release_lacks_compact_form; then
		commands_of "$NEW"
		return
	fi
	on_exit "$NEW" delete st
	"$OLD" create st -a -e cs
	for line in 'stat -e cs -- true' 'create st.new -e cs' 'watch st' top; do
		# shellcheck disable=SC2086 # words
		exits 125 "$NEW" $line
		has err 'older than this helper.*Upgrading'
	done
	"$NEW" list >out
	has out '^st  *enabled'
}

NAMES='st.cpus st.cgroups st.threads st.overflow'

delete_groups() {
	for name in $NAMES; do
		"$NEW" delete "$name"
	done
}

create_groups() {
	on_exit delete_groups
	"$1" create st.cpus -a -I 250 -e "{cpu-clock,faults/name='my faults'/},cs:k" --readers 7
	"$1" create st.cgroups -G st --for-each-cgroup 'x\.y|z' -e cs --disabled
	"$1" create st.threads --per-thread -p 1 -e faults
	"$1" create st.overflow -C 0 -e '{faults/period=1000/,cs}:S'
}

# What HELPER lists of each group, as far as it does not depend on when the group was made.
describe_groups() {
	"$1" list --format json >listed
	is "$(wc -l <listed)" 4
	for key in name state target interval_ns readers; do
		grep -oE "\"$key\":(\"[^\"]*\"|[^,]*)" listed
	done
	grep -oE '"events":\[[^]]*' listed
}

test_an_old_configuration_gives_the_same_groups() {
	make_cgroup
	load_old_module
	create_groups "$OLD"
	"$OLD" export >saved
	describe_groups "$OLD" >before
	"$OLD" read st.cpus -A --format csv -o old.csv
	delete_groups
	load "$NEW_MODULE"
	"$NEW" apply saved
	is "$("$NEW" export)" "$(cat saved)"
	describe_groups "$NEW" >after
	is "$(cat after)" "$(cat before)"
	"$NEW" read st.cpus -A --format csv -o out
	is "$(count out)" $((3 * CPUS))
	is "$(rows out '{ print group, cpu, event, unit }')" "$(rows old.csv '{ print group, cpu, event, unit }')"
}

# After an upgrade of the packages the old module stays loaded, with the old helper's groups.
test_todays_helper_takes_over_the_old_helpers_groups() {
	make_cgroup
	load_old_module
	create_groups "$OLD"
	"$NEW" export >saved
	is "$(cat saved)" "$("$OLD" export)"
	workload faults 1000
	"$NEW" apply saved
	"$NEW" read st.cpus --format csv -o out
	at_least "$(sum out value 'event == "my faults"')" 1000
}

run_tests
