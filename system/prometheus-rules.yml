# SPDX-License-Identifier: GPL-2.0-only
# For rule_files in prometheus.yml. The rules use the events cycles, instructions, cpu-clock and
# wait-clock, as far as a group has them. Give it every cgroup of a pod, as 'kubepods.*' does, and
# write its file with --own, so that a pod's sum has each task once.
# The pods' names come from kube-state-metrics.
groups:
  - name: perfgroup
    rules:
      # An event that a group has twice is told apart by index, and must count once.
      - record: cgroup:perfgroup_events:rate5m
        expr: |
          avg without (index) (
            rate(perfgroup_events_total{event=~"cycles|instructions|cpu-clock|wait-clock",exited=""}[5m])
          )

      - record: cgroup:perfgroup_ipc:rate5m
        expr: |
          cgroup:perfgroup_events:rate5m{event="instructions"}
          / ignoring (event, unit) (cgroup:perfgroup_events:rate5m{event="cycles"} > 0)

      # Of the time for which its tasks wanted a CPU, the share in which they had none.
      - record: cgroup:perfgroup_wait_share:rate5m
        expr: |
          cgroup:perfgroup_events:rate5m{event="wait-clock"} / ignoring (event, unit)
          (cgroup:perfgroup_events:rate5m{event="wait-clock"} + ignoring (event, unit)
           cgroup:perfgroup_events:rate5m{event="cpu-clock"} > 0)

      - record: pod:perfgroup_events:rate5m
        expr: |
          sum by (name, namespace, pod, event) (
            cgroup:perfgroup_events:rate5m
            * on (job, instance, name, cgroup, id) group_left (uid) perfgroup_cgroup_info{uid!=""}
            * on (uid) group_left (namespace, pod) group by (uid, namespace, pod) (kube_pod_info)
          )

      - record: pod:perfgroup_ipc:rate5m
        expr: |
          pod:perfgroup_events:rate5m{event="instructions"}
          / ignoring (event) (pod:perfgroup_events:rate5m{event="cycles"} > 0)

      - record: pod:perfgroup_wait_share:rate5m
        expr: |
          pod:perfgroup_events:rate5m{event="wait-clock"} / ignoring (event)
          (pod:perfgroup_events:rate5m{event="wait-clock"} + ignoring (event)
           pod:perfgroup_events:rate5m{event="cpu-clock"} > 0)

      # The second condition, 50 msec in each second, leaves out pods that hardly run.
      - alert: PerfgroupPodIsKeptWaiting
        expr: |
          pod:perfgroup_wait_share:rate5m > 0.25
          and ignoring (event) pod:perfgroup_events:rate5m{event="wait-clock"} > 50
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.pod }} waits for a CPU {{ $value | humanizePercentage }} of the time"

      # node_exporter goes on serving a file that nobody writes any more.
      - alert: PerfgroupWriterHasStopped
        expr: time() - perfgroup_last_update_timestamp_seconds > 120
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The counts of {{ $labels.name }} on {{ $labels.instance }} are no longer written"
