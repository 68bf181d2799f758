/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SPLIT_SPLIT_H
#define PG_SPLIT_SPLIT_H

/*
 * A split counts on CPUs, and divides the counts among threads or cgroups. Each
 * of those has an account. A slice is the time from one task switch to the next
 * at which the account changes, and what it counted is a charge to that account.
 */

#include <linux/hashtable.h>

#include "base/tracepoints.h"
#include "stream/batch.h"

/* Keys that are no thread's and no cgroup's. */
#define PG_KEY_NOBODY 0ULL /* not the target: charged nowhere */
#define PG_KEY_OTHER U64_MAX
#define PG_KEY_SUM (U64_MAX - 1)

/* The totals of one thread or cgroup. Under the group's lock. */
struct pg_account {
	struct hlist_node hash;
	struct list_head node; /* on all, or on gone */
	struct list_head changed;
	u64 key;
	u64 seq;
	u64 tick; /* of its latest charge */
	struct cgroup *cgroup;
	u32 tid;
	u16 source;
	u16 name_size;
	bool gone;
	struct pg_value values[]; /* and then the name */
};

struct pg_split {
	const struct pg_split_ops *ops;
	struct pg_common *common;
	struct pg_sources *sources;
	struct pg_probes probes;
	struct list_head all, gone, changed;
	unsigned int nr; /* of threads or cgroups */
	bool sweep; /* some are gone without a last charge to say so; set from anywhere */
	struct pg_account *other, *exited, *sum;
	struct perfgroup_sample *scratch;
	u32 error_states[PERFGROUP_MAX_MEMBERS]; /* over all CPUs */
	unsigned long *followed; /* the pids to charge, if the target is tasks */
	struct pg_cgroups *cgroups;
	DECLARE_HASHTABLE(accounts, 13);
};

/**
 * struct pg_split_ops - one way to divide the counts
 * @init: opens the accounts that it starts with, and attaches its probes
 * @key_of: the key of a task's account; IRQs off
 * @charge: adds a charge to the accounts that it belongs to
 * @find_gone: optional: marks the accounts that are gone
 * @service: optional: does what the split has asked the service for
 * @free: optional: frees its own state
 */
struct pg_split_ops {
	int (*init)(struct pg_split *split, struct pg_refusal *refusal);
	u64 (*key_of)(struct pg_split *split, struct task_struct *task);
	void (*charge)(struct pg_split *split, const struct perfgroup_sample *charge);
	void (*find_gone)(struct pg_split *split);
	void (*service)(struct pg_split *split);
	void (*free)(struct pg_split *split);
};

extern const struct pg_split_ops pg_split_sum, pg_split_threads, pg_split_cgroups;

int pg_split_create(struct pg_split **result, const struct pg_split_ops *ops,
		    struct pg_sources *sources, struct pg_refusal *refusal);
void pg_split_free(struct pg_split *split);
void pg_split_drain(struct pg_split *split, struct pg_batch *batch);
size_t pg_split_read(struct pg_split *split, void *buffer);

struct pg_account *pg_account_find(struct pg_split *split, u64 key);
struct pg_account *pg_account_open(struct pg_split *split, u16 source, u64 key, const char *name);
void pg_account_add(struct pg_split *split, struct pg_account *account,
		    const struct perfgroup_sample *charge);
void pg_account_mark_gone(struct pg_split *split, struct pg_account *account);
void pg_accounts_sweep(struct pg_split *split, bool (*has_vanished)(const struct pg_account *));

int pg_slices_alloc(struct pg_split *split);
void pg_slice_change(struct pg_source *source, struct task_struct *next, u64 key, bool dead);
void pg_slice_rekey(struct pg_split *split);

int pg_follow_init(struct pg_split *split, struct pg_refusal *refusal);

/* A CPU's running slice. Only that CPU writes it while it counts. */
struct pg_slice {
	struct pg_split *split;
	u64 key;
	u32 tid;
	bool spilled;
	u32 index[512]; /* by hash of the key: where its open slot may be */
	struct {
		struct pg_count charged; /* the source's totals at the last charge */
		struct pg_count spill; /* what the ring had no room for */
	} members[];
};

/* The body of each split's sched_switch probe: under the runqueue lock, IRQs off. */
static __always_inline void pg_slice_switch(struct pg_split *split, struct task_struct *next,
					    bool dead,
					    u64 (*key_of)(struct pg_split *, struct task_struct *))
{
	struct pg_source *source = split->sources->by_cpu[smp_processor_id()];
	u64 key;

	if (!source || !READ_ONCE(source->counting))
		return;
	key = key_of(split, next);
	if (key != ((struct pg_slice *)source->split_data)->key)
		pg_slice_change(source, next, key, dead);
}

static inline char *pg_account_name(const struct pg_split *split, struct pg_account *account)
{
	return (char *)&account->values[split->common->spec.nr_members];
}

/* Any context. */
static inline void pg_split_request_sweep(struct pg_split *split)
{
	WRITE_ONCE(split->sweep, true);
	pg_worker_request(&split->common->worker, PG_FLUSH);
}

#endif
