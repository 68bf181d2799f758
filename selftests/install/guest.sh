#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The tests that check.sh runs in the Debian guest, where the packages are installed.

set -euo pipefail
[[ -d /check/old && ${STAGE:-} ]] || { echo "error: this is for the guest of check.sh" >&2; exit 125; }

# shellcheck source=selftests/install/tap.sh
. /check/tap.sh
WORK=$(mktemp -d)

names() { perfgroup list | awk 'NR > 1 { print $1 }' | sort | xargs; }
total() { perfgroup read "$1" -x, | awk -F, '$3 == "cpu-clock" { sum += $1 } END { printf "%d", sum }'; }
as() { setpriv --reuid nobody --regid "$1" --clear-groups "${@:2}"; }
loaded_version() { cat /sys/module/perfgroup/version; }

is_counting() {
	local before

	before=$(total "$1")
	sleep 0.5
	[ "$(total "$1")" -gt "$before" ]
}

loads_at_boot() {
	perfgroup doctor
	# The unit asks for the module too, so try the other way alone.
	rmmod perfgroup
	systemctl restart systemd-modules-load
	[ -d /sys/module/perfgroup ]
}

has_udev_rule() {
	chmod 600 /dev/perfgroup
	udevadm trigger --settle --action=add /dev/perfgroup
	same "$(stat -c %a /dev/perfgroup)" 666
}

loads_on_demand() {
	rmmod perfgroup
	perfgroup list
	[ -d /sys/module/perfgroup ]
}

counts_a_command() {
	perfgroup stat -x, -o "$WORK/counts" -e '{syscalls:sys_enter_write,faults}' -- \
		dd if=/dev/zero of=/dev/null bs=1 count=1000 status=none
	same "$(awk -F, 'NR == 1 { print $1 }' "$WORK/counts")" 1000
}

streams() {
	perfgroup stat -a -A -x, -I 200 --interval-count 3 -e '{cpu-clock,cs}' >"$WORK/counts"
	same "$(wc -l <"$WORK/counts")" 12
}

runs_examples() {
	/check/region | grep -E '^page-faults: 6[2-8]$'
	same "$(/check/stream cpu-clock | grep -c ' cpu-clock ')" 20
}

configures() {
	sed -i 's/^# \(host\|services\) /\1 /' /etc/perfgroup.conf
	systemctl restart perfgroup
	perfgroup create by-hand -a -e cpu-clock
	same "$(names)" "by-hand host services"
}

# offers LINE: what Tab gives at the end of the line.
offers() (
	set +euo pipefail
	trap - ERR
	# shellcheck disable=SC1091 # the guest's
	. /usr/share/bash-completion/bash_completion
	__load_completion perfgroup
	read -ra COMP_WORDS <<<"$1"
	COMP_LINE=$1 COMP_POINT=${#1} COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	_perfgroup perfgroup
	echo "${COMPREPLY[*]}"
)

completes() {
	same "$(offers 'perfgroup wa')" watch
	same "$(offers 'perfgroup read ho')" host
	same "$(offers 'perfgroup create x --rea')" --readers
	same "$(offers 'perfgroup read host --format p')" prometheus
	same "$(offers 'perfgroup stat -e cs,task-c')" cs,task-clock
}

exports_to_a_textfile() {
	local directory=/var/lib/prometheus/node-exporter

	mkdir -p "$directory"
	# shellcheck disable=SC2016 # Markdown
	zcat -f /usr/share/doc/perfgroup/guide.md* | sed -n '/^```ini/,/^```$/p' | grep -v '```' \
		>/run/systemd/system/textfile.service
	systemctl start textfile
	timeout 60 sh -c "until [ -e $directory/services.prom ]; do sleep 1; done"
	systemctl stop textfile
	grep '^perfgroup_events_total{.*"system.slice/check.service"' "$directory/services.prom"
}

# Lockdown lasts until the reboot. The kernel does not know the key that DKMS signed with.
explains_lockdown() {
	local module

	module=$(modinfo -n perfgroup)
	names | xargs -rn1 perfgroup delete
	rmmod perfgroup
	echo integrity >/sys/kernel/security/lockdown
	says "could not insert" 1 modprobe perfgroup
	says "the key that signed $module" 125 perfgroup list
	cp "$module" "$WORK/signed.ko"
	strip -g "$module"
	perfgroup doctor >"$WORK/findings" || true
	cp "$WORK/signed.ko" "$module"
	grep "lockdown, and $module is unsigned" "$WORK/findings"
}

counts_after_reboot() {
	systemctl is-active perfgroup
	same "$(names)" "host services"
	is_counting host
	perfgroup read services -x, | grep ',system.slice/check.service,'
}

has_readers() {
	as adm perfgroup read services
	says host 125 as adm perfgroup read host
	says services 125 as nogroup perfgroup read services
}

survives_the_unit() {
	local before

	before=$(total host)
	systemctl stop perfgroup
	is_counting host
	systemctl start perfgroup
	systemctl reload perfgroup
	[ "$(total host)" -gt "$before" ]
}

upgrades() {
	local before version

	perfgroup create by-hand -a -e cpu-clock
	perfgroup disable services
	perfgroup export >"$WORK/groups"
	before=$(total by-hand) version=$(loaded_version)
	cp /check/prebuilt.conf /etc/dkms/perfgroup.conf
	says "kept groups go on counting" 0 dpkg -i /check/new/perfgroup{,-dkms}_*.deb
	rm /etc/dkms/perfgroup.conf
	same "$(perfgroup export)" "$(cat "$WORK/groups")"
	same "$(loaded_version)" "$version"
	[ "$(total by-hand)" -gt "$before" ]
	says "does not match" 0 perfgroup doctor
}

reloads() {
	says "in use" 1 rmmod perfgroup
	perfgroup export >"$WORK/groups"
	cut -d' ' -f1 "$WORK/groups" | xargs -rn1 perfgroup delete
	modprobe -r perfgroup
	modprobe perfgroup
	perfgroup apply "$WORK/groups"
	same "perfgroup $(loaded_version)" "$(perfgroup --version)"
	same "$(perfgroup export)" "$(cat "$WORK/groups")"
	is_counting by-hand
}

purges() {
	says "deleting the kept group: by-hand" 0 apt-get -y purge perfgroup{,-dkms,-events} libperfgroup{0,-dev}
	[ ! -e /sys/module/perfgroup ]
	same "$(find / -xdev -path /check -prune -o -name '*perfgroup*' -print)" ""
	same "$(grep -l perfgroup /lib/modules/*/modules.* /var/lib/dpkg/status)" ""
	same "$(systemctl list-units --plain --no-legend 'perfgroup*')" ""
}

if [ "$STAGE" = first ]; then
	check "the module loads at boot" loads_at_boot
	check "the unit takes the file as shipped" systemctl is-active perfgroup
	check "udev sets the device's mode" has_udev_rule
	check "the first use loads the module" loads_on_demand
	check "a command's events are counted exactly" counts_a_command
	check "a group streams from each CPU" streams
	check "the library's examples count" runs_examples
	check "the examples in /etc/perfgroup.conf apply" configures
	check "bash completes subcommands, names, options and events" completes
	check "the unit in guide.md writes a textfile without capabilities" exports_to_a_textfile
	check "lockdown is named when the module is untrusted or unsigned" explains_lockdown
else
	check "the configured groups count after a reboot" counts_after_reboot
	check "only its readers read a group" has_readers
	check "stopping and starting the unit keeps the counts" survives_the_unit
	check "a package upgrade keeps the groups, and says so" upgrades
	check "export, delete, reload and apply move them to the new module" reloads
	check "a purge names the groups it deletes, and leaves nothing" purges
fi
finish
