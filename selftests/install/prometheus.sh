#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Output made in a guest, through promtool, node_exporter and Prometheus on 127.0.0.1.

# shellcheck source=selftests/install/lib.sh
. "$(dirname "$0")/lib.sh"

BIN=$CACHE/prometheus/usr/bin
TEXTFILES=$WORK/textfiles
# What record.sh counts in each cgroup, by the label that Prometheus should store.
CGROUPS='{"jobs/plain": 1, "jobs/quo\"te": 2, "jobs/back\\slash\\n": 3, "jobs/a\",b=\"c} 9 #{": 4,
	"jobs/café": 5, "jobs/tab\\x09escape\\x1b[0m\\x0d": 6, "jobs/byte\\xff": 7, "jobs/again": 8,
	"jobs/removed": 200}'

fetch_prometheus() {
	apt_use amd64
	unpack "$1" prometheus prometheus-node-exporter
}

# serve NAME COMMAND...: the kernel chooses the port, which is left in PORT.
serve() {
	local pid

	"${@:2}" --web.listen-address=127.0.0.1:0 >"$WORK/$1.log" 2>&1 </dev/null &
	pid=$!
	SERVERS+=("$pid")
	for _ in {1..300}; do
		PORT=$(ss -Hltnp | sed -n "s/.* 127\.0\.0\.1:\([0-9]*\) .*pid=$pid,.*/\1/p")
		[ -z "$PORT" ] || return 0
		kill -0 "$pid" 2>/dev/null || break
		sleep 0.1
	done
	cat "$WORK/$1.log" >&2
	die "$1 did not start"
}

get() { curl -qfsS --noproxy '*' --max-time 20 -G "http://127.0.0.1:$1" "${@:2}"; }
query() { get "$PROMETHEUS/api/v1/query" --data-urlencode "query=$1" | jq .data.result; }
value() { query "$1" | jq -r '.[].value[1]'; }

# await QUERY: until it has a result.
await() {
	for _ in {1..300}; do
		[ -z "$(value "$1" 2>/dev/null)" ] || return 0
		sleep 0.2
	done
	echo "no result for $1"
	return 1
}

# replay N [OPTION...]: the textfile as it was after N intervals of 100 ms.
replay() {
	"$OUT/root/bin/perfgroup" report "$WORK/clock.raw" --format prometheus --interval-count "$1" \
		-o "$TEXTFILES/clock.prom" "${@:2}"
}

# play SECONDS: at the speed of the recording.
play() {
	local start=${EPOCHREALTIME/./} interval=1

	while ((interval < $1 * 10)); do
		interval=$(((${EPOCHREALTIME/./} - start) / 100000 + 1))
		replay "$interval"
		sleep 0.03
	done
}

records() {
	TARGET=x86 SMP=1 ICOUNT=1 TIMEOUT=300 "$VM/run.sh" "$TOP/selftests/install/record.sh" | tee "$WORK/archive"
	base64 -d "$WORK/archive" | tar -C "$WORK" -xz -m --no-same-owner
	cp "$WORK/jobs.prom" "$TEXTFILES/"
}

satisfies_promtool() {
	local file

	replay 10 -A --metric 'busy=cpu-clock/seconds'
	for file in "$WORK"/{before,read}.txt "$TEXTFILES"/{jobs,clock}.prom; do
		grep -q '^perfgroup_events_total{' "$file"
		"$BIN/promtool" check metrics <"$file"
	done
	replay 1
}

# A series that it cannot take, such as a duplicate, shows only in its log.
exports() {
	get "$EXPORTER/metrics" >"$WORK/metrics"
	grep -x 'node_textfile_scrape_error 0' "$WORK/metrics"
	same "$(grep -c ^perfgroup_ "$WORK/metrics")" "$(cat "$TEXTFILES"/*.prom | grep -c ^perfgroup_)"
	same "$(grep level=error "$WORK/node_exporter.log")" ""
}

stores_names() {
	await 'perfgroup_events_total{name="jobs"}'
	query 'perfgroup_events_total{name="jobs"}' >"$WORK/result"
	same "$(jq -S 'map({ (.metric.cgroup): .value[1] | tonumber }) | add' "$WORK/result")" \
		"$(jq -S . <<<"$CGROUPS")"
	same "$(jq -r '.[0].metric.event' "$WORK/result")" 'cd "a\b"'
}

keeps_removed_cgroups() {
	grep '^perfgroup_events_total{.*"jobs/removed".* 200$' "$WORK/before.txt"
	grep '^perfgroup_events_total{.*"jobs/removed".* 200$' "$WORK/jobs.prom"
	same "$(grep jobs/removed "$WORK/read.txt")" ""
}

# One CPU's clock runs at 1000 msec a second. Against this machine's time that is blurred by the
# pace of the replay; against the recording's own time it is exact.
has_rate() {
	local events='rate(perfgroup_events_total{name="clock",unit="msec"}[10s])'

	play 12
	between "$(value "$events")" 800 1200
	between "$(value "$events / on (name) rate(perfgroup_last_update_timestamp_seconds[10s])")" 995 1005
}

is_steady() {
	same "$(value 'resets(perfgroup_events_total{name="clock"}[5m])')" 0
	same "$(value 'max_over_time(node_textfile_scrape_error[5m])')" 0
	same "$(value 'perfgroup_running_ratio{name="clock"}')" 1
	same "$(value 'perfgroup_lost_samples_total{name="clock"}')" 0
	same "$(ls "$TEXTFILES")" $'clock.prom\njobs.prom'
}

has_pod_ratios() {
	local pod='{namespace="shop",pod="web"}'

	echo 'kube_pod_info{uid="0a1b2c3d-1111-2222-3333-444455556666",namespace="shop",pod="web"} 1' \
		>"$TEXTFILES/kube.prom"
	"$BIN/promtool" check metrics <"$WORK/pods-after.txt"
	mv "$WORK/pods-before.txt" "$TEXTFILES/pods.prom"
	await 'count_over_time(perfgroup_cgroup_info{container_id!="",qos="burstable"}[1m]) > 1'
	mv "$WORK/pods-after.txt" "$TEXTFILES/pods.prom"
	await "pod:perfgroup_ipc:rate5m$pod and on () pod:perfgroup_wait_share:rate5m"
	between "$(value "pod:perfgroup_ipc:rate5m$pod")" 1.999 2.001
	between "$(value 'cgroup:perfgroup_ipc:rate5m')" 1.999 2.001
	between "$(value "pod:perfgroup_wait_share:rate5m$pod")" 0.4 0.55
}

sees_a_stopped_writer() {
	replay 1 --clock monotonic
	await 'ALERTS{alertname="PerfgroupWriterHasStopped",name="clock"}'
	same "$(get "$PROMETHEUS/api/v1/rules" | jq -r '[.data.groups[].rules[].health] | unique[]')" ok
}

target x86
"$VM/build.sh" x86
need curl:curl jq:jq iproute2:ss
once "$CACHE/prometheus" 1 fetch_prometheus
mkdir "$TEXTFILES"

check "a guest records, and writes textfiles" records
check "promtool accepts the output of watch, read and report" satisfies_promtool
check "the rules pass their tests" "$BIN/promtool" test rules "$TOP/selftests/install/rules_test.yml"

serve node_exporter "$BIN/prometheus-node-exporter" --collector.disable-defaults \
	--collector.textfile --collector.textfile.directory="$TEXTFILES"
EXPORTER=$PORT
cat >"$WORK/prometheus.yml" <<END
global:
  evaluation_interval: 1s
rule_files: ["$TOP/system/prometheus-rules.yml"]
scrape_configs:
  - job_name: node
    scrape_interval: 1s
    static_configs:
      - targets: ["127.0.0.1:$EXPORTER"]
END
serve prometheus "$BIN/prometheus" --config.file="$WORK/prometheus.yml" --storage.tsdb.path="$WORK/data"
PROMETHEUS=$PORT

check "node_exporter serves every series" exports
check "Prometheus stores hostile names, each with its own count" stores_names
check "a removed cgroup's last counts stay for a scrape" keeps_removed_cgroups
check "rate() gives the rate that was counted" has_rate
check "no scrape saw a torn file or a falling counter" is_steady
check "the rules give a pod's ratios under its name" has_pod_ratios
check "the rules see a writer that has stopped" sees_a_stopped_writer
finish
