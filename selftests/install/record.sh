# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Runs in a guest with one CPU, and prints the files that prometheus.sh needs as a tar archive.

set -e
mkdir out
cd /sys/fs/cgroup
mkdir jobs

# work NAME N: exactly N events in the cgroup jobs/NAME.
work() {
	mkdir -p "jobs/$1"
	# shellcheck disable=SC2016 # for the inner shell
	sh -c 'echo $$ >"jobs/$1/cgroup.procs"; for i in $(seq "$2"); do cd /; done' sh "$1" "$2"
}

perfgroup create clock -a -e cpu-clock -I 100
perfgroup create jobs -e "syscalls:sys_enter_chdir/name='cd \"a\\b\"'/" -I 100 --for-each-cgroup 'jobs/.*'
perfgroup watch clock --format raw -o /tmp/out/clock.raw --interval-count 1200 &
recorder=$!
perfgroup watch jobs --format prometheus -o /tmp/out/jobs.prom --metric 'one=1' &
exporter=$!
sleep 1

work plain 1
work 'quo"te' 2
work 'back\slash\n' 3
work 'a",b="c} 9 #{' 4
work 'café' 5
work "$(printf 'tab\tescape\033[0m\r')" 6
work "$(printf 'byte\377')" 7
work again 100
work removed 200
sleep 1
cp /tmp/out/jobs.prom /tmp/out/before.txt
rmdir jobs/removed jobs/again
work again 8
sleep 3
perfgroup read jobs --format prometheus >/tmp/out/read.txt

# Two tasks of a pod share the CPU, and each does two "instructions" for each "cycle".
pod=kubepods/burstable/pod0a1b2c3d-1111-2222-3333-444455556666/$(echo | sha256sum | cut -c1-64)
mkdir -p "$pod"
perfgroup create pods --for-each-cgroup 'kubepods.*' \
	-e cpu-clock,wait-clock,syscalls:sys_enter_chdir/name=instructions/,syscalls:sys_enter_kill/name=cycles/
perfgroup read pods --own --format prometheus >/tmp/out/pods-before.txt
for _ in 1 2; do
	# shellcheck disable=SC2016 # for the inner shell
	sh -c 'echo $$ >"$0/cgroup.procs"; for i in $(seq 3000); do cd /; cd /; kill -0 $$; done' "$pod" &
	tasks="${tasks:-} $!"
done
# shellcheck disable=SC2086 # a word each
wait $tasks
perfgroup read pods --own --format prometheus >/tmp/out/pods-after.txt
kill "$exporter"
wait "$exporter"
wait "$recorder"
tar -C /tmp/out -cz . | base64
