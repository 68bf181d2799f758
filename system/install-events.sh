#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Copies perf's event tables for x86 and arm64 from a kernel's source into FOLDER.
# usage: install-events.sh FOLDER [TREE or TARBALL]; by default the newest tarball in /usr/src
set -eu
umask 022

die() {
	echo "install-events: $*" >&2
	exit 1
}

folder=${1:?usage: install-events.sh FOLDER [TREE or TARBALL]}
source=${2:-$(printf '%s\n' /usr/src/linux-source-*.tar.* | sort -V | tail -n 1)}
tables=tools/perf/pmu-events/arch
[ -e "$source" ] || die "there is no $source: set KERNEL_SOURCE to a kernel's source tree or tarball"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
if [ -d "$source" ]; then
	from=$source/$tables
else
	tar -C "$work" -xf "$source" --force-local --no-same-owner --wildcards --no-anchored "$tables" ||
		die "$source is not a tarball with $tables"
	from=$(find "$work" -type d -path "*/$tables" | head -n 1)
fi

# What is installed stays until its replacement is known to be there.
mkdir "$work/.new"
for arch in x86 arm64; do
	[ -f "$from/$arch/mapfile.csv" ] || die "$source has no $tables/$arch/mapfile.csv"
	cp -RL -- "$from/$arch" "$work/.new"
done
find "$work/.new" -type f ! -name '*.json' ! -name mapfile.csv -delete
chmod -R a=rX,u+w "$work/.new"
mkdir -p -- "$folder"
rm -rf -- "$folder/x86" "$folder/arm64"
cp -R -- "$work/.new/x86" "$work/.new/arm64" "$folder"
