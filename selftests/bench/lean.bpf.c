// SPDX-License-Identifier: GPL-2.0-only
/*
 * The least that a hand-written BPF program can do for the same counts, on CPU 0. An account is
 * an array's entry, picked by the low bits of its key. Nothing deals with collisions, cgroups'
 * parents, tasks that end or samples that are overwritten.
 */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "lean.h"

/* The loader finds the real offsets in the kernel's BTF. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct kernfs_node {
	__u64 id;
};

struct cgroup {
	struct kernfs_node *kn;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct sched_info {
	__u64 last_queued;
};

struct task_struct {
	struct sched_info sched_info;
	int pid;
	struct css_set *cgroups;
};

#pragma clang attribute pop

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(max_entries, LEAN_MEMBERS);
	__type(key, __u32);
	__type(value, __u32);
} members SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct lean_log);
} recording SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct lean_totals);
} charged SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, LEAN_ACCOUNTS);
	__type(key, __u32);
	__type(value, struct lean_totals);
} accounts SEC(".maps");

static __always_inline int read_members(struct lean_totals *now)
{
	struct bpf_perf_event_value leader;

	if (bpf_perf_event_read_value(&members, 0, &leader, sizeof(leader)))
		return -1;
	now->enabled = leader.enabled;
	now->running = leader.running;
	now->counts[0] = leader.counter;
#pragma unroll
	for (int i = 1; i < LEAN_MEMBERS; i++)
		now->counts[i] = bpf_perf_event_read(&members, i);
	return 0;
}

static __always_inline void charge(__u32 key)
{
	struct lean_totals now, *last, *account;
	__u32 first = 0;

	key %= LEAN_ACCOUNTS;
	last = bpf_map_lookup_elem(&charged, &first);
	account = bpf_map_lookup_elem(&accounts, &key);
	if (!last || !account || read_members(&now))
		return;
	account->enabled += now.enabled - last->enabled;
	account->running += now.running - last->running;
#pragma unroll
	for (int i = 0; i < LEAN_MEMBERS; i++)
		account->counts[i] += now.counts[i] - last->counts[i];
	*last = now;
}

SEC("perf_event")
int samples(void *context)
{
	struct lean_totals now;
	struct lean_step *step;
	struct lean_log *to;
	__u32 first = 0;
	__u64 time;

	to = bpf_map_lookup_elem(&recording, &first);
	if (!to || read_members(&now))
		return 0;
	time = bpf_ktime_get_ns();
	step = &to->steps[to->written % LEAN_STEPS];
	step->time = time - to->time;
	step->running = now.running - to->last.running;
#pragma unroll
	for (int i = 0; i < LEAN_MEMBERS; i++)
		step->counts[i] = now.counts[i] - to->last.counts[i];
	to->time = time;
	to->last = now;
	to->written++;
	return 0;
}

/* The tracepoint's arguments are: preempt, prev, next. */
SEC("tp_btf/sched_switch")
int cgroups(struct task_struct **arguments)
{
	struct cgroup *leaving = arguments[1]->cgroups->dfl_cgrp;

	if (leaving != arguments[2]->cgroups->dfl_cgrp)
		charge(leaving->kn->id);
	return 0;
}

SEC("tp_btf/sched_switch")
int threads(struct task_struct **arguments)
{
	charge(arguments[1]->pid);
	return 0;
}

/* It leaves out what a task has waited on another CPU, and tasks that never get to run. */
SEC("tp_btf/sched_switch")
int waits(struct task_struct **arguments)
{
	__u32 key = arguments[2]->cgroups->dfl_cgrp->kn->id % LEAN_ACCOUNTS;
	struct lean_totals *account = bpf_map_lookup_elem(&accounts, &key);
	__u64 queued = arguments[2]->sched_info.last_queued;

	if (!account || !queued)
		return 0;
	account->running += bpf_ktime_get_ns() - queued;
	for (int i = 0; i < LEAN_MEMBERS; i++)
		account->counts[i]++;
	return 0;
}

char licence[] SEC("license") = "GPL";
