/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SPLIT_ACCOUNTS_H
#define PG_SPLIT_ACCOUNTS_H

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
	bool partial; /* opened after some of its counts may have gone to OTHER */
	bool ended; /* under the split's lock */
	u32 tid, pid;
	atomic_t exiting; /* a process's threads between sched_process_exit and their last switch */
	struct cgroup *cgroup;
	char comm[TASK_COMM_LEN]; /* written without a lock when the thread is renamed */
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
	u64 datagram; /* that its last sample was in */
	struct rcu_head rcu;
	struct pg_value values[]; /* then each deposit's counts, and any spreads, for each member */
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
void pg_accounts_restock(struct pg_split *split);
void pg_accounts_free_spares(struct pg_split *split);

static inline u64 pg_account_hashed(u64 key, int cpu)
{
	return key + ((u64)cpu << 24);
}

/* Under RCU or the group's lock. On recent kernels a probe is not under RCU by itself. */
static inline struct pg_account *pg_account_find(struct pg_split *split, u64 key, int cpu,
						 bool even_ended)
{
	struct pg_account *account;

	hash_for_each_possible_rcu(split->accounts, account, hash, pg_account_hashed(key, cpu),
				   lockdep_is_held(&split->common->lock)) {
		if (account->key == key && account->cpu == cpu &&
		    (even_ended || !READ_ONCE(account->ended)))
			return account;
	}
	return NULL;
}

#endif
