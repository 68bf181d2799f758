// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeping an account for every cgroup below a root. Each is held from its
 * mkdir on, so that it still has its name however soon it is removed.
 */
#include <linux/slab.h>
#include <trace/events/cgroup.h>

#include "account.h"
#include "cgroups.h"

/* Atomic, and serialised by cgroup_mutex, as the fifo's one writer must be. */
static void on_mkdir(void *data, struct cgroup *cgroup, const char *path)
{
	struct pg_group *group = data;
	struct pg_cgroups *cgroups = group->cgroups;

	if (!cgroup_is_descendant(cgroup, cgroups->root))
		return;
	if (kfifo_is_full(&cgroups->made)) {
		WRITE_ONCE(cgroups->rescan, true);
	} else {
		cgroup_get(cgroup);
		kfifo_put(&cgroups->made, cgroup);
	}
	pg_worker_request(&group->worker,
			  kfifo_len(&cgroups->made) > PG_NEW_CGROUPS / 4 ? PG_FLUSH_NOW : PG_FLUSH);
}

/* Atomic. */
static void on_rmdir(void *data, struct cgroup *cgroup, const char *path)
{
	pg_accounts_request_sweep(data);
}

/* Atomic. On other CPUs the change shows at the next switch, tick or flush. */
static void on_move(void *data, struct cgroup *cgroup, const char *path, struct task_struct *task,
		    bool threadgroup)
{
	struct pg_group *group = data;

	pg_charge_current(group);
	if (task != current || get_nr_threads(task) > 1) {
		WRITE_ONCE(group->cgroups->moved, true);
		pg_worker_request(&group->worker, PG_SERVICE);
	}
}

static int open_account(struct pg_group *group, struct cgroup *cgroup)
{
	struct pg_cgroups *cgroups = group->cgroups;
	struct pg_account *account;
	int length;

	if (pg_account_find(group, cgroup_id(cgroup)))
		return 0;
	length = kernfs_path_from_node(cgroup->kn, cgroups->root->kn, cgroups->path, PATH_MAX);
	if (length < 0 || length >= PATH_MAX)
		return -ENAMETOOLONG;
	account = pg_account_open(group, PERFGROUP_SOURCE_CGROUP, cgroup_id(cgroup),
				  cgroups->path + (length > 1));
	if (!account)
		return -ENOMEM;
	cgroup_get(cgroup);
	account->cgroup = cgroup;
	/* The sweep that its rmdir asked for may be over. */
	if (!pg_cgroup_is_online(cgroup))
		WRITE_ONCE(group->accounts->sweep, true);
	return 0;
}

static void scan(struct pg_group *group)
{
	struct cgroup_subsys_state *css;

	rcu_read_lock();
	css_for_each_descendant_pre(css, &group->cgroups->root->self) {
		/* The reference keeps our place while the allocation sleeps. */
		if (!css_tryget_online(css))
			continue;
		rcu_read_unlock();
		if (pg_cgroup_is_online(css->cgroup))
			open_account(group, css->cgroup);
		cond_resched();
		rcu_read_lock();
		css_put(css);
	}
	rcu_read_unlock();
}

void pg_cgroups_update(struct pg_group *group)
{
	struct pg_cgroups *cgroups = group->cgroups;
	struct cgroup *cgroup;

	for (int i = 0; i < PG_NEW_CGROUPS && kfifo_get(&cgroups->made, &cgroup); i++) {
		open_account(group, cgroup);
		cgroup_put(cgroup);
	}
	if (READ_ONCE(cgroups->rescan)) {
		/* A cgroup that the scan comes too early for sets it again. */
		smp_store_mb(cgroups->rescan, false);
		scan(group);
	}
}

int pg_cgroups_init(struct pg_group *group, struct perfgroup_create *request)
{
	struct pg_probes *probes = &group->accounts->probes;
	struct pg_cgroups *cgroups;
	struct cgroup *root;
	int ret;

	ret = pg_budget_take_memory(&group->budget, sizeof(*cgroups), &request->error);
	if (ret)
		return ret;
	root = cgroup_get_from_fd(request->cgroup_fd);
	if (IS_ERR(root))
		return pg_refuse(&request->error, -EBADF, "cgroup_fd is not a cgroup v2 directory");
	cgroups = kvzalloc(sizeof(*cgroups), GFP_KERNEL_ACCOUNT);
	if (!cgroups) {
		cgroup_put(root);
		return -ENOMEM;
	}
	cgroups->root = root;
	INIT_KFIFO(cgroups->made);
	group->cgroups = cgroups;

	ret = pg_probe_attach(probes, cgroup_mkdir, on_mkdir, group);
	ret = ret ?: pg_probe_attach(probes, cgroup_rmdir, on_rmdir, group);
	ret = ret ?: pg_probe_attach(probes, cgroup_attach_task, on_move, group);
	if (!ret)
		scan(group);
	return ret;
}

void pg_cgroups_free(struct pg_group *group)
{
	struct cgroup *cgroup;

	if (!group->cgroups)
		return;
	while (kfifo_get(&group->cgroups->made, &cgroup))
		cgroup_put(cgroup);
	cgroup_put(group->cgroups->root);
	kvfree(group->cgroups);
}
