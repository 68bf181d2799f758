#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The guest's init: runs /script, with its output on the result port.

/bin/busybox --install -s /bin
export PATH=/bin HOME=/tmp
mkdir -p /proc /sys /dev /tmp /etc /usr/bin
# Not all of them: the kernel's runner would take /usr/bin/timeout for GNU's.
ln -s /bin/env /usr/bin/env
ln -s /bin /sbin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir -p /dev/pts
mount -t devpts devpts /dev/pts
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
mount -t tmpfs tmpfs /tmp
mount -t debugfs debugfs /sys/kernel/debug
mount -t tracefs tracefs /sys/kernel/tracing
mount -t cgroup2 cgroup2 /sys/fs/cgroup
# Until the root has a controller, cgroups get no perf_event state.
echo +pids >/sys/fs/cgroup/cgroup.subtree_control
printf 'root:x:0:0::/tmp:/bin/sh\nnobody:x:65534:65534::/tmp:/bin/sh\n' >/etc/passwd
printf 'root:x:0:\nnogroup:x:65534:\n' >/etc/group
chmod 755 /

# Scans take long, so only those at the end are made.
[ ! -e /sys/kernel/debug/kmemleak ] || echo scan=off >/sys/kernel/debug/kmemleak

check_leaks() {
	[ -e /sys/kernel/debug/kmemleak ] || return 0
	# Only objects older than five seconds, and unchanged between two scans, are reported.
	sleep 5
	echo scan >/sys/kernel/debug/kmemleak
	echo scan >/sys/kernel/debug/kmemleak
	sed 's/^/kmemleak found: /' /sys/kernel/debug/kmemleak >/dev/console
}

run() {
	insmod /lib/modules/perfgroup.ko || return 125
	cd /tmp && sh /script </dev/null
}

# shellcheck disable=SC2154 # from the kernel's command line
port=/dev/$result_port
exec 3<>"$port"
stty -F "$port" raw -echo
# Through a pipe, so that programs do not take the port for a terminal.
mkfifo /output
cat /output >&3 &
relay=$!
(run) >/output 2>&1 3>&-
status=$?
for process in /proc/[0-9]*; do
	pid=${process#/proc/}
	[ "$pid" = 1 ] || [ "$pid" = "$relay" ] || kill -9 "$pid" 2>/dev/null
done
wait "$relay"
rmmod perfgroup 2>/dev/null
check_leaks
# Changing the settings waits until the port has sent everything.
stty -F "$port" raw
echo "guest status: $status" >/dev/console
exec 3>&-
reboot -f
