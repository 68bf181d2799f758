/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SPLIT_SPLIT_H
#define PG_SPLIT_SPLIT_H

/*
 * A split counts on CPUs, and divides the counts among threads, processes or cgroups,
 * each of which has an account. A slice is the time for which a CPU runs one account's
 * tasks.
 *
 *   task switch -> the CPU's charge for that account (slices.c)
 *               -> at a tick, or when its place is needed: the CPU's log; if that is
 *                  full, a deposit in the account (accounts.c)
 *               -> in the flush: the compact feed, as it is (charges.c); and the totals of
 *                  the account and its ancestors (ledger.c), for samples (report.c)
 *
 * No step waits for the next, so counts stay with their account however late the
 * worker is. Only deposits forget their CPU, and can merge ticks, which shows as a loss.
 */

#include <linux/llist.h>

#include "base/tracepoints.h"
#include "source/multiplex.h"
#include "stream/flush.h"

#define PG_KEY_NOBODY 0ULL /* a task that is not counted */

struct pg_account;
struct pg_charge;
struct pg_log_entry;
struct pg_slices;

struct pg_split {
	struct pg_slices __percpu *slices;
	unsigned long *followed; /* the pids to charge, if the target is tasks */
	struct pg_scope *scope; /* the cgroups whose threads or processes to charge; NULL for all */
	const struct pg_split_ops *ops;
	struct pg_common *common;
	struct pg_sources *sources;
	struct mem_cgroup *memcg; /* the maker's */
	struct pg_probes probes;
	struct pg_account *sum; /* of the target's tasks, or of the threads that have exited */
	struct pg_cgroups *cgroups;
	struct hlist_head *accounts; /* by pg_account_bucket(); under @lock, or RCU */
	unsigned int account_bits;
	u32 entry_size; /* of a struct pg_log_entry */
	u32 piece_size; /* a CPU asks for the flush once its log has this many bytes */

	/* From any context. */
	atomic_t shortfall; /* why OTHER has taken counts, as sample flags */
	bool has_refused; /* some account could not be opened, whether or not it ever ran */
	atomic64_t rest_until; /* a log that fills asks for no flush before this time */
	struct llist_head opened; /* accounts that the flush has yet to see */
	struct llist_head ended;

	raw_spinlock_t lock ____cacheline_aligned_in_smp; /* from here to @deposited */
	unsigned int nr_limited; /* live accounts that count against a limit */
	unsigned int nr_spares;
	struct list_head spares;
	struct list_head deposited; /* accounts with deposits for the stream */

	/* Under the group's lock. */
	struct list_head all;
	struct list_head changed; /* accounts with totals that have not been sent */
	u64 collected; /* the last tick whose deposits have been added up */
	struct list_head holding; /* accounts with charges that wait for their tick: see held.c */
	u64 released; /* the last tick for which those have been looked at */
	struct list_head estimated; /* accounts that end this flush with a sample: see charges.c */
	bool has_lineage; /* it has been multiplexed, and its accounts have parents */
	bool sends_charges; /* a subscriber has accepted them, since there last was none */
	u64 stamp; /* the time that was last given to a sample or to charges */
	u32 news; /* counts changes to what all accounts' samples say besides their totals */
	u32 flags; /* what @news last changed for, with @error_states */
	struct pg_log_entry *deposit; /* scratch */
	struct pg_count *counts; /* scratch, for each member */
	struct perfgroup_sample *sample; /* scratch, with room for a path */
	u32 error_states[PERFGROUP_MAX_MEMBERS]; /* over all CPUs */
};

/**
 * struct pg_split_ops - one way to divide the counts
 * @init: opens the accounts that there are at the start, and attaches the probes
 * @key_of: what tells a task's account apart, or PG_KEY_NOBODY; IRQs off
 * @resolve: fills in whom a task's slices on a CPU are charged to; IRQs off
 * @parent_of: optional: the next account that includes this one, or NULL
 * @name: optional: writes an account's name, and what follows it, into PATH_MAX bytes.
 *	Returns their size, a multiple of 8.
 * @on_flush: optional: runs at the end of each flush
 * @free: optional: frees its own state
 */
struct pg_split_ops {
	int (*init)(struct pg_split *split, struct pg_refusal *refusal);
	u64 (*key_of)(struct pg_split *split, struct task_struct *task);
	void (*resolve)(struct pg_split *split, struct task_struct *task, int cpu,
			struct pg_charge *charge);
	struct pg_account *(*parent_of)(struct pg_split *split, struct pg_account *account);
	size_t (*name)(struct pg_split *split, struct pg_account *account, char *name);
	void (*on_flush)(struct pg_split *split, struct pg_flush *flush);
	void (*free)(struct pg_split *split);
};

extern const struct pg_split_ops pg_split_sum, pg_split_threads, pg_split_cgroups;

/* Under the group's lock. */
int pg_split_create(struct pg_split **result, const struct pg_split_ops *ops,
		    struct pg_sources *sources, struct mem_cgroup *memcg,
		    struct pg_refusal *refusal);
void pg_split_service(struct pg_split *split);
void pg_split_flush(struct pg_split *split, struct pg_flush *flush, bool settle);
void pg_split_catch_up(struct pg_split *split, struct pg_stream *stream,
		       struct pg_subscriber *subscriber);
void pg_split_observe(struct pg_split *split, enum pg_multiplexing found);
size_t pg_split_read(struct pg_split *split, bool with_removed, void *buffer);
int pg_slices_fit_logs(struct pg_split *split);

void pg_split_stop(struct pg_split *split);
void pg_split_free(struct pg_split *split);

int pg_split_open_root(struct pg_split *split, struct cgroup **root, struct pg_refusal *refusal);
int pg_follow_init(struct pg_split *split, struct pg_refusal *refusal);

/* A time that is close to @now, and later than any before it. Readers put charges in order by it. */
static inline u64 pg_split_stamp(struct pg_split *split, u64 now)
{
	split->stamp = max(split->stamp + 1, now);
	return split->stamp;
}

static inline bool pg_split_follows(const struct pg_split *split, const struct task_struct *task)
{
	return !split->followed || test_bit(task->pid, split->followed);
}

#endif
