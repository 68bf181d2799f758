# SPDX-License-Identifier: GPL-2.0-only
# For "promtool test rules". The pod "web" has two containers, "batch" hardly runs, and "idle" never.
rule_files:
  - ../../system/prometheus-rules.yml
tests:
  - interval: 1m
    input_series:
      - { series: 'perfgroup_events_total{instance="n",name="k",cgroup="web/a",event="cycles"}', values: 0+6000x30 }
      - { series: 'perfgroup_events_total{instance="n",name="k",cgroup="web/a",event="instructions"}', values: 0+12000x30 }
      - { series: 'perfgroup_events_total{instance="n",name="k",cgroup="web/b",event="cycles",index="0"}', values: 0+18000x30 }
      - { series: 'perfgroup_events_total{instance="n",name="k",cgroup="web/b",event="cycles",index="2"}', values: 0+18000x30 }
      - { series: 'perfgroup_events_total{instance="n",name="k",cgroup="web/b",event="instructions"}', values: 0+18000x30 }
      - { series: 'perfgroup_events_total{instance="n",name="k",cgroup="web/a",event="cpu-clock",unit="msec"}', values: 0+15000x30 }
      - { series: 'perfgroup_events_total{instance="n",name="k",cgroup="web/a",event="wait-clock",unit="msec"}', values: 0+45000x30 }
      - { series: 'perfgroup_events_total{instance="n",name="k",cgroup="web/b",event="cpu-clock",unit="msec"}', values: 0+30000x30 }
      - { series: 'perfgroup_events_total{instance="n",name="k",cgroup="web/b",event="wait-clock",unit="msec"}', values: 0+0x30 }
      - { series: 'perfgroup_events_total{instance="n",name="k",cgroup="batch",event="cpu-clock",unit="msec"}', values: 0+60x30 }
      - { series: 'perfgroup_events_total{instance="n",name="k",cgroup="batch",event="wait-clock",unit="msec"}', values: 0+60x30 }
      - { series: 'perfgroup_events_total{instance="n",name="k",cgroup="idle",event="cycles"}', values: 5+0x30 }
      - { series: 'perfgroup_events_total{instance="n",name="k",cgroup="idle",event="instructions"}', values: 5+0x30 }
      - { series: 'perfgroup_events_total{instance="n",name="k",cgroup="exited",exited="true",event="cycles"}', values: 0+60x30 }
      - { series: 'perfgroup_events_total{instance="n",name="k",cgroup="exited",exited="true",event="instructions"}', values: 0+60x30 }
      - { series: 'perfgroup_cgroup_info{instance="n",name="k",cgroup="web/a",uid="1",container_id="a"}', values: 1+0x30 }
      - { series: 'perfgroup_cgroup_info{instance="n",name="k",cgroup="web/b",uid="1",container_id="b"}', values: 1+0x30 }
      - { series: 'perfgroup_cgroup_info{instance="n",name="k",cgroup="batch",uid="2"}', values: 1+0x30 }
      - { series: 'perfgroup_cgroup_info{instance="n",name="k",cgroup="idle",uid="3"}', values: 1+0x30 }
      # Two replicas of kube-state-metrics know the first pod.
      - { series: 'kube_pod_info{instance="ksm1",uid="1",namespace="shop",pod="web"}', values: 1+0x30 }
      - { series: 'kube_pod_info{instance="ksm2",uid="1",namespace="shop",pod="web"}', values: 1+0x30 }
      - { series: 'kube_pod_info{instance="ksm1",uid="2",namespace="shop",pod="batch"}', values: 1+0x30 }
      - { series: 'kube_pod_info{instance="ksm1",uid="3",namespace="shop",pod="idle"}', values: 1+0x30 }
    promql_expr_test:
      - expr: cgroup:perfgroup_ipc:rate5m
        eval_time: 10m
        exp_samples:
          - { labels: 'cgroup:perfgroup_ipc:rate5m{instance="n",name="k",cgroup="web/a"}', value: 2 }
          - { labels: 'cgroup:perfgroup_ipc:rate5m{instance="n",name="k",cgroup="web/b"}', value: 1 }
      - expr: cgroup:perfgroup_wait_share:rate5m
        eval_time: 10m
        exp_samples:
          - { labels: 'cgroup:perfgroup_wait_share:rate5m{instance="n",name="k",cgroup="web/a"}', value: 0.75 }
          - { labels: 'cgroup:perfgroup_wait_share:rate5m{instance="n",name="k",cgroup="web/b"}', value: 0 }
          - { labels: 'cgroup:perfgroup_wait_share:rate5m{instance="n",name="k",cgroup="batch"}', value: 0.5 }
      - expr: pod:perfgroup_ipc:rate5m
        eval_time: 10m
        exp_samples:
          - { labels: 'pod:perfgroup_ipc:rate5m{name="k",namespace="shop",pod="web"}', value: 1.25 }
      - expr: pod:perfgroup_wait_share:rate5m
        eval_time: 10m
        exp_samples:
          - { labels: 'pod:perfgroup_wait_share:rate5m{name="k",namespace="shop",pod="web"}', value: 0.5 }
          - { labels: 'pod:perfgroup_wait_share:rate5m{name="k",namespace="shop",pod="batch"}', value: 0.5 }
    alert_rule_test:
      - { alertname: PerfgroupPodIsKeptWaiting, eval_time: 5m }
      - alertname: PerfgroupPodIsKeptWaiting
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, name: k, namespace: shop, pod: web }
            exp_annotations: { summary: shop/web waits for a CPU 50% of the time }

  - interval: 1m
    input_series:
      - { series: 'perfgroup_last_update_timestamp_seconds{instance="n",name="well"}', values: 0+60x30 }
      - { series: 'perfgroup_last_update_timestamp_seconds{instance="n",name="stuck"}', values: 0+60x10 600+0x20 }
    alert_rule_test:
      - { alertname: PerfgroupWriterHasStopped, eval_time: 15m }
      - alertname: PerfgroupWriterHasStopped
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, instance: "n", name: stuck }
            exp_annotations: { summary: The counts of stuck on n are no longer written }
