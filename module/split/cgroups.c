// SPDX-License-Identifier: GPL-2.0-only
/*
 * An account for each cgroup that the request names, and for each below those that it
 * names with their descendants. A task is charged to the nearest cgroup above it that
 * has one. An account holds its cgroup, which so keeps its name after its removal.
 */
#include <linux/cgroup.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <trace/events/cgroup.h>
#include <trace/events/sched.h>

#include "split/slices.h"

/* For work on a line of ancestors. Before Linux 6.1, cgroup_ancestor() walks the whole way. */
#define LEVELS_AT_ONCE 32

struct pg_cgroups {
	struct cgroup *root;
	unsigned int copies; /* accounts for each cgroup: one, or one for each CPU */
	bool rescan; /* a named cgroup may lack its account */
	u64 rescan_after; /* scans go through all cgroups, so they keep a distance */
	char path[PATH_MAX]; /* scratch, under the group's lock */
	char new_path[PATH_MAX]; /* scratch, for the probe of mkdir */
};

/* What the request's paths say of one cgroup. */
enum naming {
	NAMED = 1 << 0,
	IN_SUBTREE = 1 << 1, /* it or an ancestor is named with its descendants */
};

static bool cgroup_is_live(struct cgroup *cgroup)
{
	return READ_ONCE(cgroup->self.flags) & CSS_ONLINE;
}

static bool cgroups_are_per_cpu(const struct pg_split *split)
{
	return split->common->spec.options & PERFGROUP_OPTION_PER_CPU;
}

/* The value of &pg_account.cpu for what runs on @cpu. */
static int cgroups_lane(const struct pg_split *split, int cpu)
{
	return cgroups_are_per_cpu(split) ? cpu : -1;
}

/* The account of @cgroup or, failing that, of its nearest ancestor that has one. */
static struct pg_account *cgroups_nearest(struct pg_split *split, struct cgroup *cgroup, int lane,
					  bool even_ended)
{
	for (; cgroup && cgroup->level >= split->cgroups->root->level;
	     cgroup = cgroup_parent(cgroup)) {
		struct pg_account *account =
			pg_account_find(split, cgroup_id(cgroup), lane, even_ended);

		if (account)
			return account;
	}
	return NULL;
}

/* Fills @names with those of the ancestors from @level on, as far as @cgroup's own. */
static void cgroup_get_names(struct cgroup *cgroup, int level, const char *names[LEVELS_AT_ONCE])
{
	cgroup = cgroup_ancestor(cgroup, min(level + LEVELS_AT_ONCE - 1, cgroup->level));
	for (; cgroup->level >= level; cgroup = cgroup_parent(cgroup))
		names[cgroup->level - level] = (__force const char *)cgroup->kn->name;
}

/*
 * Writes the path below the root, which itself is "", into PATH_MAX bytes; a longer one is cut.
 * Kernfs would take the depth squared for this, with IRQs off, and users choose the depth. A cgroup
 * of version 2 cannot be renamed, and keeps its ancestors and their names for as long as it is held.
 */
static const char *cgroups_path(struct pg_cgroups *cgroups, struct cgroup *cgroup, char *path)
{
	const char *names[LEVELS_AT_ONCE];
	int first = cgroups->root->level + 1;
	ssize_t length = 0;

	*path = '\0';
	for (int level = first; level <= cgroup->level; level++) {
		unsigned int index = (level - first) % LEVELS_AT_ONCE;
		ssize_t copied;

		if (!index)
			cgroup_get_names(cgroup, level, names);
		if (length)
			path[length++] = '/';
		copied = strscpy(path + length, names[index], PATH_MAX - length);
		if (copied < 0 || length + copied >= PATH_MAX - 2)
			break;
		length += copied;
	}
	return path;
}

/* Returns enum naming. @path is from cgroups_path(). */
static unsigned int cgroups_naming(const struct pg_spec *spec, const char *path)
{
	unsigned int naming = 0;
	size_t length;

	for (const char *name = spec->cgroups; name < spec->cgroups + spec->cgroups_size;
	     name += strlen(name) + 1) {
		bool with_descendants;

		length = strlen(name);
		with_descendants = length && name[length - 1] == '/';
		length -= with_descendants;
		if (strncmp(name, path, length))
			continue;
		if (!path[length])
			naming |= NAMED;
		if (with_descendants && (!path[length] || path[length] == '/' || !length))
			naming |= IN_SUBTREE;
	}
	return naming;
}

static struct pg_account *cgroup_open(struct pg_split *split, struct pg_account_request *request,
				      enum pg_opening how)
{
	struct pg_account *account;

	request->key = cgroup_id(request->cgroup);
	request->id = request->key;
	request->source = PERFGROUP_SOURCE_CGROUP;
	request->limit =
		min_t(u64, (u64)READ_ONCE(pg_max_cgroups) * split->cgroups->copies, UINT_MAX);
	account = pg_account_open(split, request, how);
	if (!IS_ERR(account) && !cgroup_is_live(request->cgroup))
		pg_account_end(split, account);
	return account;
}

/* Opens what @cgroup is to have. Returns false if it is named, and memory ran out. */
static bool cgroup_open_all(struct pg_split *split, struct cgroup *cgroup, const char *path,
			    bool late, enum pg_opening how)
{
	const struct pg_spec *spec = &split->common->spec;
	unsigned int naming = cgroups_naming(spec, path);
	int cpu;

	if (!naming)
		return true;
	for_each_cpu(cpu, spec->cpus) {
		int lane = cgroups_lane(split, cpu);
		struct pg_account_request request = {
			.cgroup = cgroup,
			.cpu = lane,
			.limited = !(naming & NAMED),
			.subtree = naming & IN_SUBTREE,
			.partial = late,
		};
		/* A CPU that is added later opens the accounts of descendants as they run. */
		bool wanted = naming & NAMED || lane < 0 || cpu_present(cpu);

		if (wanted && !pg_account_find(split, cgroup_id(cgroup), lane, true) &&
		    IS_ERR(cgroup_open(split, &request, how)) && naming & NAMED)
			return false;
		if (lane < 0)
			break;
	}
	return true;
}

static u64 cgroups_key_of(struct pg_split *split, struct task_struct *task)
{
	return cgroup_id(task_dfl_cgroup(task));
}

/* The sched_switch probe: under the runqueue lock, IRQs off. */
static void cgroups_on_switch(void *data, pg_switch_parameters(prev, next))
{
	pg_slices_switch(data, next, cgroups_key_of(data, next));
}

static void cgroups_resolve(struct pg_split *split, struct task_struct *task, int cpu,
			    struct pg_charge *charge)
{
	struct cgroup *cgroup = task_dfl_cgroup(task);
	int lane = cgroups_lane(split, cpu), opened = 0;

	/* The task has moved since its key was taken, so this must not be remembered. */
	if (cgroup_id(cgroup) != charge->key)
		charge->key = PG_KEY_NOBODY;
	/* An exiting task can outlive its cgroup. */
	while (!cgroup_is_live(cgroup) && cgroup->level)
		cgroup = cgroup_parent(cgroup);
	charge->account = cgroups_nearest(split, cgroup, lane, false);

	/* From the top down, open the accounts for which there was no room before. */
	while (charge->account && charge->account->subtree && charge->account->cgroup != cgroup) {
		struct pg_account_request request = {
			.cgroup = cgroup_ancestor(cgroup, charge->account->cgroup->level + 1),
			.cpu = lane,
			.limited = true,
			.subtree = true,
			.partial = READ_ONCE(split->has_refused) ||
				   (lane >= 0 && split->sources->by_cpu[cpu]->came_later),
		};
		struct pg_account *account;

		/* Its account has just ended, and must not come again. Pairs with the rmdir probe. */
		smp_rmb();
		if (!cgroup_is_live(request.cgroup))
			return;
		/* A switch must not take long, so deeper ones are left for the next slices. */
		account = opened++ < LEVELS_AT_ONCE ?
				  cgroup_open(split, &request, PG_OPEN_AT_SWITCH) :
				  ERR_PTR(-EDQUOT);
		if (IS_ERR(account)) {
			pg_slices_refuse(split, charge, PTR_ERR(account));
			return;
		}
		charge->account = account;
	}
}

static void cgroups_request_rescan(struct pg_split *split)
{
	WRITE_ONCE(split->cgroups->rescan, true);
	pg_worker_request(&split->common->worker, PG_FLUSH);
}

/*
 * The cgroup_mkdir probe; atomic, and serialised by the lock on @path, which may be cut. No task
 * can join the cgroup before it returns.
 */
static void cgroups_on_mkdir(void *data, struct cgroup *cgroup, const char *path)
{
	struct pg_split *split = data;
	struct pg_cgroups *cgroups = split->cgroups;

	if (cgroup_is_descendant(cgroup, cgroups->root) &&
	    !cgroup_open_all(split, cgroup, cgroups_path(cgroups, cgroup, cgroups->new_path), false,
			     PG_OPEN_ATOMIC))
		cgroups_request_rescan(split);
}

/* The cgroup_rmdir probe; atomic. */
static void cgroups_on_rmdir(void *data, struct cgroup *cgroup, const char *path)
{
	struct pg_split *split = data;
	int cpu;

	/* Ids are unique only within a hierarchy, and this may be one of version 1. */
	if (!cgroup_is_descendant(cgroup, split->cgroups->root))
		return;
	/* Pairs with pg_account_open(). */
	smp_mb();
	for_each_cpu(cpu, split->common->spec.cpus) {
		struct pg_account *account =
			pg_account_find(split, cgroup_id(cgroup), cgroups_lane(split, cpu), false);

		if (account)
			pg_account_end(split, account);
		if (!cgroups_are_per_cpu(split))
			break;
	}
}

static void cgroups_note_move(struct pg_split *split, struct task_struct *thread,
			      struct cgroup *cgroup)
{
	int lane = cgroups_lane(split, task_cpu(thread));

	if (READ_ONCE(thread->on_rq))
		pg_slices_note_move(split, thread, cgroups_nearest(split, cgroup, lane, false));
}

/* The cgroup_attach_task probe; atomic, and serialised by the lock on the tracepoints' path. */
static void cgroups_on_move(void *data, struct cgroup *cgroup, const char *path,
			    struct task_struct *task, bool threadgroup)
{
	struct pg_split *split = data;
	struct task_struct *thread;

	if (cgroup->root != split->cgroups->root->root)
		return;
	/* Pairs with __schedule(): the switch sees the new cgroup, or we see the thread queued. */
	smp_mb();
	if (!threadgroup) {
		cgroups_note_move(split, task, cgroup);
		return;
	}
	rcu_read_lock();
	for_each_thread(task, thread)
		cgroups_note_move(split, thread, cgroup);
	rcu_read_unlock();
}

static size_t cgroups_name(struct pg_split *split, struct pg_account *account, char *name)
{
	const char *path = cgroups_path(split->cgroups, account->cgroup, split->cgroups->path);
	size_t length = strscpy(name, *path ? path : "/", PATH_MAX), size = ALIGN(length + 1, 8);

	memset(name + length, 0, size - length);
	return size;
}

static struct pg_account *cgroups_parent_of(struct pg_split *split, struct pg_account *account)
{
	return account->cgroup ?
		       cgroups_nearest(split, cgroup_parent(account->cgroup), account->cpu, true) :
		       NULL;
}

/* Parents come first. With @late, tasks may have run in what is opened. */
static bool cgroups_scan(struct pg_split *split, bool late)
{
	struct pg_cgroups *cgroups = split->cgroups;
	struct cgroup_subsys_state *css;
	bool complete = true;

	rcu_read_lock();
	css_for_each_descendant_pre(css, &cgroups->root->self) {
		/* The reference keeps our place while the allocation sleeps. */
		if (!css_tryget_online(css))
			continue;
		rcu_read_unlock();
		if (cgroup_is_live(css->cgroup))
			complete &=
				cgroup_open_all(split, css->cgroup,
						cgroups_path(cgroups, css->cgroup, cgroups->path),
						late, PG_OPEN_SLEEPING);
		cond_resched();
		rcu_read_lock();
		css_put(css);
	}
	rcu_read_unlock();
	return complete;
}

static void cgroups_on_flush(struct pg_split *split, struct pg_flush *flush)
{
	struct pg_cgroups *cgroups = split->cgroups;

	if (READ_ONCE(cgroups->rescan) && flush->whole.now >= cgroups->rescan_after) {
		/* Cleared first: a cgroup that the scan comes too early for sets it again. */
		smp_store_mb(cgroups->rescan, false);
		if (!cgroups_scan(split, true))
			WRITE_ONCE(cgroups->rescan, true);
		cgroups->rescan_after = ktime_get_ns() + NSEC_PER_SEC;
		pg_slices_release_accounts(split, true);
	}
	/* A flush that is set for later would hold up those of the ticks. */
	if (READ_ONCE(cgroups->rescan) && !split->sources->ticking)
		pg_worker_flush_after(&split->common->worker, NSEC_PER_SEC);
}

static int cgroups_init(struct pg_split *split, struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &split->common->spec;
	struct pg_probes *probes = &split->probes;
	struct pg_cgroups *cgroups;
	int ret;

	ret = pg_budget_take(&split->common->budget, PG_MEMORY, sizeof(*cgroups), refusal);
	if (ret)
		return ret;
	cgroups = kvzalloc(sizeof(*cgroups), PG_GFP);
	if (!cgroups)
		return -ENOMEM;
	cgroups->copies =
		cgroups_are_per_cpu(split) ? cpumask_weight_and(spec->cpus, cpu_present_mask) : 1;
	split->cgroups = cgroups;
	ret = pg_split_open_root(split, &cgroups->root, refusal);

	/* An account that is opened must also be ended, so the probe of rmdir comes first. */
	ret = ret ?: pg_probe_attach(probes, cgroup_rmdir, cgroups_on_rmdir, split);
	ret = ret ?: pg_probe_attach(probes, cgroup_mkdir, cgroups_on_mkdir, split);
	ret = ret ?: pg_probe_attach(probes, cgroup_attach_task, cgroups_on_move, split);
	ret = ret ?: pg_probe_attach(probes, sched_switch, cgroups_on_switch, split);
	if (!ret && !cgroups_scan(split, false))
		return -ENOMEM;
	return ret;
}

static void cgroups_free(struct pg_split *split)
{
	if (split->cgroups && split->cgroups->root)
		cgroup_put(split->cgroups->root);
	kvfree(split->cgroups);
}

const struct pg_split_ops pg_split_cgroups = {
	.init = cgroups_init,
	.key_of = cgroups_key_of,
	.resolve = cgroups_resolve,
	.parent_of = cgroups_parent_of,
	.name = cgroups_name,
	.on_flush = cgroups_on_flush,
	.free = cgroups_free,
};
