// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeping an account for every cgroup below a root. Each is held from its
 * mkdir on, so that it still has its name however soon it is removed.
 */
#include <linux/cgroup.h>
#include <linux/kfifo.h>
#include <linux/slab.h>
#include <trace/events/cgroup.h>
#include <trace/events/sched.h>

#include "source/sync.h"
#include "split/split.h"

#define PG_NEW_CGROUPS 2048

struct pg_cgroups {
	struct cgroup *root;
	bool rescan; /* @made overflowed */
	bool moved; /* a task that may be running has changed its cgroup */
	char path[PATH_MAX];
	DECLARE_KFIFO(made, struct cgroup *, PG_NEW_CGROUPS); /* each with a reference */
};

static bool pg_cgroup_is_online(struct cgroup *cgroup)
{
	return READ_ONCE(cgroup->self.flags) & CSS_ONLINE;
}

/* IRQs off, which holds off RCU. An exiting task can outlive its cgroup: charge the parent. */
static u64 cgroups_key_of(struct pg_split *split, struct task_struct *task)
{
	struct cgroup *cgroup = task_dfl_cgroup(task);

	while (unlikely(!pg_cgroup_is_online(cgroup)) && cgroup->level)
		cgroup = cgroup_parent(cgroup);
	return cgroup_is_descendant(cgroup, split->cgroups->root) ? cgroup_id(cgroup) :
								    PG_KEY_NOBODY;
}

/* Atomic, and serialised by cgroup_mutex, as the fifo's one writer must be. */
static void on_mkdir(void *data, struct cgroup *cgroup, const char *path)
{
	struct pg_split *split = data;
	struct pg_cgroups *cgroups = split->cgroups;

	if (!cgroup_is_descendant(cgroup, cgroups->root))
		return;
	if (kfifo_is_full(&cgroups->made)) {
		WRITE_ONCE(cgroups->rescan, true);
	} else {
		cgroup_get(cgroup);
		kfifo_put(&cgroups->made, cgroup);
	}
	pg_worker_request(&split->common->worker,
			  kfifo_len(&cgroups->made) > PG_NEW_CGROUPS / 4 ? PG_FLUSH_NOW : PG_FLUSH);
}

/* Atomic. */
static void on_rmdir(void *data, struct cgroup *cgroup, const char *path)
{
	pg_split_request_sweep(data);
}

/* Atomic. On other CPUs the change shows at the next switch, tick or flush. */
static void on_move(void *data, struct cgroup *cgroup, const char *path, struct task_struct *task,
		    bool threadgroup)
{
	struct pg_split *split = data;

	pg_slice_rekey(split);
	if (task != current || get_nr_threads(task) > 1) {
		WRITE_ONCE(split->cgroups->moved, true);
		pg_worker_request(&split->common->worker, PG_SERVICE);
	}
}

static int open_account(struct pg_split *split, struct cgroup *cgroup)
{
	struct pg_cgroups *cgroups = split->cgroups;
	struct pg_account *account;
	int length;

	if (pg_account_find(split, cgroup_id(cgroup)))
		return 0;
	length = kernfs_path_from_node(cgroup->kn, cgroups->root->kn, cgroups->path, PATH_MAX);
	if (length < 0 || length >= PATH_MAX)
		return -ENAMETOOLONG;
	account = pg_account_open(split, PERFGROUP_SOURCE_CGROUP, cgroup_id(cgroup),
				  cgroups->path + (length > 1));
	if (!account)
		return -ENOMEM;
	cgroup_get(cgroup);
	account->cgroup = cgroup;
	/* The sweep that its rmdir asked for may be over. */
	if (!pg_cgroup_is_online(cgroup))
		WRITE_ONCE(split->sweep, true);
	return 0;
}

static void scan(struct pg_split *split)
{
	struct cgroup_subsys_state *css;

	rcu_read_lock();
	css_for_each_descendant_pre(css, &split->cgroups->root->self) {
		/* The reference keeps our place while the allocation sleeps. */
		if (!css_tryget_online(css))
			continue;
		rcu_read_unlock();
		if (pg_cgroup_is_online(css->cgroup))
			open_account(split, css->cgroup);
		cond_resched();
		rcu_read_lock();
		css_put(css);
	}
	rcu_read_unlock();
}

static void pg_cgroups_update(struct pg_split *split)
{
	struct pg_cgroups *cgroups = split->cgroups;
	struct cgroup *cgroup;

	for (int i = 0; i < PG_NEW_CGROUPS && kfifo_get(&cgroups->made, &cgroup); i++) {
		open_account(split, cgroup);
		cgroup_put(cgroup);
	}
	if (READ_ONCE(cgroups->rescan)) {
		/* A cgroup that the scan comes too early for sets it again. */
		smp_store_mb(cgroups->rescan, false);
		scan(split);
	}
}

static void cgroups_on_switch(void *data, bool preempt, struct task_struct *prev,
			      struct task_struct *next, unsigned int prev_state)
{
	pg_slice_switch(data, next, false, cgroups_key_of);
}

static int pg_cgroups_init(struct pg_split *split, struct pg_refusal *refusal)
{
	struct pg_probes *probes = &split->probes;
	struct pg_cgroups *cgroups;
	struct cgroup *root;
	int ret;

	ret = pg_budget_take(&split->common->budget, PG_MEMORY, sizeof(*cgroups), refusal);
	if (ret)
		return ret;
	root = cgroup_get_from_fd(split->common->spec.cgroup_fd);
	if (IS_ERR(root))
		return pg_refuse(refusal, -EBADF, DESCRIPTOR,
				 "cgroup_fd is not a cgroup v2 directory");
	cgroups = kvzalloc(sizeof(*cgroups), GFP_KERNEL_ACCOUNT);
	if (!cgroups) {
		cgroup_put(root);
		return -ENOMEM;
	}
	cgroups->root = root;
	INIT_KFIFO(cgroups->made);
	split->cgroups = cgroups;

	ret = pg_probe_attach(probes, cgroup_mkdir, on_mkdir, split);
	ret = ret ?: pg_probe_attach(probes, cgroup_rmdir, on_rmdir, split);
	ret = ret ?: pg_probe_attach(probes, cgroup_attach_task, on_move, split);
	ret = ret ?: pg_probe_attach(probes, sched_switch, cgroups_on_switch, split);
	if (!ret)
		scan(split);
	return ret;
}

static void pg_cgroups_free(struct pg_split *split)
{
	struct cgroup *cgroup;

	if (!split->cgroups)
		return;
	while (kfifo_get(&split->cgroups->made, &cgroup))
		cgroup_put(cgroup);
	cgroup_put(split->cgroups->root);
	kvfree(split->cgroups);
}

static void cgroups_charge(struct pg_split *split, const struct perfgroup_sample *charge)
{
	struct pg_account *account = pg_account_find(split, charge->key);

	if (!account) {
		pg_cgroups_update(split);
		account = pg_account_find(split, charge->key) ?: split->other;
	}
	pg_account_add(split, account, charge);
	for (struct cgroup *cgroup = account->cgroup; cgroup && cgroup != split->cgroups->root;) {
		cgroup = cgroup_parent(cgroup);
		account = pg_account_find(split, cgroup_id(cgroup));
		if (account)
			pg_account_add(split, account, charge);
	}
}

static bool cgroup_has_vanished(const struct pg_account *account)
{
	return account->cgroup && !pg_cgroup_is_online(account->cgroup);
}

static void cgroups_find_gone(struct pg_split *split)
{
	pg_cgroups_update(split);
	pg_accounts_sweep(split, cgroup_has_vanished);
}

static void cgroups_service(struct pg_split *split)
{
	if (!READ_ONCE(split->cgroups->moved))
		return;
	WRITE_ONCE(split->cgroups->moved, false);
	pg_sources_sync(split->sources, PG_SYNC_READ);
	pg_worker_request(&split->common->worker, PG_FLUSH);
}

const struct pg_split_ops pg_split_cgroups = {
	.init = pg_cgroups_init,
	.key_of = cgroups_key_of,
	.charge = cgroups_charge,
	.find_gone = cgroups_find_gone,
	.service = cgroups_service,
	.free = pg_cgroups_free,
};
