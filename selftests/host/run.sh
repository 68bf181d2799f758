#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Tests that need no module, under ASan and UBSan. Prints TAP, with a plan for each program.
# usage: run.sh [PROGRAM...], such as scale_test or test_events.py

# shellcheck source=selftests/host/lib.sh
. "$(dirname "$0")/lib.sh"

modules=/usr/lib/python3/dist-packages
need libpfm4-dev:/usr/include/perfmon/pfmlib.h locales:/usr/share/i18n/locales/de_DE \
	python3-yaml:$modules/yaml python3-jsonschema:$modules/jsonschema \
	musl-tools:musl-gcc python3-prometheus-client:$modules/prometheus_client
"$VM/prepare.sh" ktools >&2
build tests

if [ -z "${PMU_SYSFS:-}" ] && [ -d "$TOP/../shared/pmu-sysfs/broadwell" ]; then
	PMU_SYSFS=$TOP/../shared/pmu-sysfs/broadwell
fi
[ -z "${PMU_SYSFS:-}" ] || PMU_SYSFS=$(realpath -e "$PMU_SYSFS")

cd "$HOST" || exit
if [ $# = 0 ]; then
	set -- scale_test spread_test strata_test text_test test_*.py
	# A real machine's sysfs tree is not part of the source, so this is an extra.
	if [ -n "${PMU_SYSFS:-}" ]; then
		need linux-perf:perf
		set -- "$@" against_perf.py
	fi
fi

status=0
for program; do
	echo "# $program"
	case $program in
	*.py) PMU_SYSFS=${PMU_SYSFS:-} /usr/bin/python3 tap.py "${program%.py}" || status=1 ;;
	*) "$HOST_OUT/$program" || status=1 ;;
	esac
done
exit $status
