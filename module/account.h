/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_ACCOUNT_H
#define PG_ACCOUNT_H

#include "group.h"
#include "probe.h"

struct cgroup;
struct pg_batch;

/* The totals of one thread or cgroup. Only the worker's side touches these. */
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

struct pg_accounts {
	struct pg_probes probes;
	struct hlist_head *buckets;
	struct list_head all, gone, changed;
	unsigned int nr;
	bool sweep; /* some are gone without a last charge to say so; set from anywhere */
	struct pg_account *other, *exited, *sum;
	struct perfgroup_sample *scratch;
	u32 faults[PERFGROUP_MAX_MEMBERS];
};

int pg_accounts_init(struct pg_group *group, struct perfgroup_create *request);
void pg_accounts_stop(struct pg_group *group);
void pg_accounts_free(struct pg_group *group);

struct pg_account *pg_account_find(struct pg_group *group, u64 key);
struct pg_account *pg_account_open(struct pg_group *group, u16 source, u64 key, const char *name);

void pg_accounts_charge(struct pg_batch *batch, const struct perfgroup_sample *charge);
void pg_accounts_send_changed(struct pg_batch *batch, u64 tick);
void pg_accounts_take_gone(struct pg_group *group, struct list_head *gone);
void pg_accounts_close(struct pg_batch *batch, struct list_head *gone);
size_t pg_accounts_read(struct pg_group *group, void *buffer);

/* Any context. */
static inline void pg_accounts_request_sweep(struct pg_group *group)
{
	WRITE_ONCE(group->accounts->sweep, true);
	pg_worker_request(&group->worker, PG_FLUSH);
}

#endif
