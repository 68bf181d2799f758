/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SPLIT_ACCOUNTS_H
#define PG_SPLIT_ACCOUNTS_H

#include <linux/hash.h>
#include <linux/sched.h>

#include "split/split.h"

/* Two, so that the flush has a whole interval to collect one while the other fills. */
#define PG_NR_DEPOSITS 2

/* The totals of one thread, process or cgroup, or one of the sums that a split keeps. */
struct pg_account {
	struct hlist_node hash;
	u64 key; /* to find it by: a cgroup's id, or a task_struct's or signal_struct's address */
	u64 id; /* the key in its samples */
	int cpu; /* -1 unless the split keeps CPUs apart */
	u16 source;
	bool limited; /* counts against max_threads or max_cgroups */
	bool subtree; /* a cgroup whose descendants are to have accounts too */
	bool partial; /* some of its counts may have gone to OTHER, or a removed child's pass for its own */
	bool ended; /* under the split's lock */
	u32 tid, pid;
	atomic_t exiting; /* a process's threads between sched_process_exit and their last switch */
	struct cgroup *cgroup;
	char comm[TASK_COMM_LEN]; /* written without a lock when the thread is renamed */
	u32 told; /* &pg_split.news as of its last sample in the compact feed; 0 after a change */
	struct llist_node opened_node, ended_node;
	struct list_head deposited_node; /* under the split's lock */

	raw_spinlock_t lock; /* the deposits */
	u32 merged_ticks; /* how often a deposit had to take a second tick */
	u64 deposit_ticks[PG_NR_DEPOSITS]; /* 0 where there is none */

	/* Under the group's lock. */
	struct list_head node; /* on all; under the split's lock while it is a spare */
	struct list_head changed_node;
	bool charged;
	u64 seq;
	u64 tick; /* of what has not been sent, or else of what was sent last */
	u64 latest_tick;
	u64 datagram[PG_NR_FEEDS]; /* that its last sample or charge was in */
	struct list_head estimated_node, holding_node;
	struct pg_log_entry *held,
		*last_held; /* sorted by CPU and tick; and the one last added to */

	struct pg_account
		*removed; /* the sum of the cgroups that have ended just below it, or NULL */
	struct pg_own_share *own; /* these two are for each member, or NULL: see lineage.c */
	struct pg_family_share *family;

	/* Only during a flush. */
	struct pg_account *next; /* of those that the logs have entries for */
	struct pg_log_entry *entries, **entries_end;
	u64 gathered_tick; /* of pg_account_gathered(), or 0 */

	struct rcu_head rcu;
	/* Then, for each member: each deposit's counts, the gathered ones, and any spreads. */
	struct pg_value values[];
};

/* What a CPU has counted for an account in a tick: a record in its log. */
struct pg_log_entry {
	struct pg_account *account; /* NULL once the flush holds a copy */
	u64 tick;
	bool is_idle; /* it is all of a tick in which only the idle task ran */
	bool is_merged; /* a deposit that has taken counts of earlier ticks */

	/* The flush sets these. */
	int cpu; /* or -1 */
	struct pg_log_entry *next; /* of the same account */

	struct pg_count counts[];
};

/* How an account is opened, which decides where its memory can come from. */
enum pg_opening {
	PG_OPEN_SLEEPING,
	PG_OPEN_ATOMIC, /* from a probe of fork or mkdir */
	PG_OPEN_AT_SWITCH, /* under the runqueue lock: only a spare will do */
};

/* What a new account is to be. */
struct pg_account_request {
	u64 key;
	u64 id;
	int cpu;
	u16 source;
	u32 tid, pid;
	const char *comm;
	struct cgroup *cgroup;
	unsigned int limit; /* on the number of such accounts, if @limited */
	bool limited, subtree, partial;
};

size_t pg_account_size(const struct pg_split *split);
struct pg_account *pg_account_open(struct pg_split *split, const struct pg_account_request *request,
				   enum pg_opening how);
void pg_account_end(struct pg_split *split, struct pg_account *account);
void pg_account_free(struct pg_split *split, struct pg_account *account);
void pg_account_deposit(struct pg_split *split, struct pg_account *account, u64 tick,
			const struct pg_count *counts);
u64 pg_account_withdraw(struct pg_split *split, struct pg_account *account, u64 last_tick,
			struct pg_count *counts, u32 *merged_ticks);
struct pg_spread *pg_account_spreads(const struct pg_split *split, struct pg_account *account);
void pg_accounts_take_opened(struct pg_split *split);
void pg_accounts_restock(struct pg_split *split);
void pg_accounts_free_spares(struct pg_split *split);
int pg_accounts_alloc_table(struct pg_split *split, struct pg_refusal *refusal);

/* For each member: counts that are about to be added to the totals. Otherwise zero. */
static inline struct pg_count *pg_account_gathered(const struct pg_split *split,
						   struct pg_account *account)
{
	unsigned int nr = split->common->spec.nr_members;

	return (struct pg_count *)&account->values[nr] + PG_NR_DEPOSITS * nr;
}

/* The next account that includes this one, or NULL. Under the group's lock. */
static inline struct pg_account *pg_account_parent(struct pg_split *split,
						   struct pg_account *account)
{
	return split->ops->parent_of ? split->ops->parent_of(split, account) : NULL;
}

/* After a change to its name or tid, so that the compact feed has that. Any context. */
static inline void pg_account_renamed(struct pg_account *account)
{
	/* Pairs with pg_charges_introduce(). */
	smp_store_release(&account->told, 0);
}

static inline struct hlist_head *pg_account_bucket(struct pg_split *split, u64 key, int cpu)
{
	return &split->accounts[hash_64(key + ((u64)cpu << 24), split->account_bits)];
}

/* Under RCU or the group's lock. On recent kernels a probe is not under RCU by itself. */
static inline struct pg_account *pg_account_find(struct pg_split *split, u64 key, int cpu,
						 bool even_ended)
{
	struct pg_account *account;

	hlist_for_each_entry_rcu(account, pg_account_bucket(split, key, cpu), hash,
				 lockdep_is_held(&split->common->lock)) {
		if (account->key == key && account->cpu == cpu &&
		    (even_ended || !READ_ONCE(account->ended)))
			return account;
	}
	return NULL;
}

#endif
