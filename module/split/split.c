// SPDX-License-Identifier: GPL-2.0-only
/* The making of a split, and its end. */
#include <linux/cgroup.h>
#include <linux/slab.h>

#include "split/held.h"
#include "split/slices.h"

/**
 * pg_split_service() - do what a split has asked the service for
 * @split: the split
 */
void pg_split_service(struct pg_split *split)
{
	pg_accounts_restock(split);
	/* A CPU may have come online. Without memory for a log, it does without. */
	pg_slices_fit_logs(split);
}

/**
 * pg_split_open_root() - get the cgroup below which the request's paths are
 * @split: one that is being made
 * @root: the result, which needs cgroup_put(); untouched after a failure
 * @refusal: says why not
 *
 * Return: 0 or a negative errno.
 */
int pg_split_open_root(struct pg_split *split, struct cgroup **root, struct pg_refusal *refusal)
{
	struct cgroup *cgroup = cgroup_get_from_fd(split->common->spec.cgroup_fd);

	if (IS_ERR(cgroup))
		return pg_refuse(refusal, -EBADF, DESCRIPTOR,
				 "cgroup_fd is not a cgroup v2 directory");
	*root = cgroup;
	return 0;
}

/**
 * pg_split_create() - divide a group's counts among threads or cgroups
 * @result: the split, or NULL; needs pg_split_stop() and pg_split_free() whatever this returns
 * @ops: how
 * @sources: the group's, on CPUs and not yet counting
 * @memcg: pays for the accounts
 * @refusal: says why not
 *
 * Return: 0 or a negative errno.
 */
int pg_split_create(struct pg_split **result, const struct pg_split_ops *ops,
		    struct pg_sources *sources, struct mem_cgroup *memcg,
		    struct pg_refusal *refusal)
{
	struct pg_common *common = sources->common;
	unsigned int nr = common->spec.nr_members;
	size_t sample_size = pg_sample_max_size(&common->spec) + PATH_MAX;
	struct pg_split *split;
	size_t entry_size = struct_size(split->deposit, counts, nr);
	size_t size = sizeof(*split) + sample_size + entry_size + nr * sizeof(*split->counts);
	int ret;

	ret = pg_budget_take(&common->budget, PG_SPLIT_MEMBERS, nr, refusal);
	ret = ret ?: pg_budget_take(&common->budget, PG_MEMORY, size, refusal);
	if (ret)
		return ret;
	split = kvzalloc(size, PG_GFP);
	if (!split)
		return -ENOMEM;
	*result = split;
	split->ops = ops;
	split->common = common;
	split->sources = sources;
	split->memcg = memcg;
	split->sample = (void *)(split + 1);
	split->deposit = (void *)split->sample + sample_size;
	split->counts = (void *)split->deposit + entry_size;
	split->entry_size = entry_size;
	split->news = 1;
	raw_spin_lock_init(&split->lock);
	INIT_LIST_HEAD(&split->spares);
	INIT_LIST_HEAD(&split->deposited);
	INIT_LIST_HEAD(&split->all);
	INIT_LIST_HEAD(&split->changed);
	INIT_LIST_HEAD(&split->holding);
	INIT_LIST_HEAD(&split->estimated);
	pg_accounts_restock(split);
	ret = pg_accounts_alloc_table(split, refusal) ?: pg_slices_alloc(split, refusal);
	if (!ret && common->spec.nr_pids)
		ret = pg_follow_init(split, refusal);
	return ret ?: ops->init(split, refusal);
}

/**
 * pg_split_stop() - end a dead group's probes, and the kicks that they have sent
 * @split: the group's
 */
void pg_split_stop(struct pg_split *split)
{
	struct pg_source *source;

	pg_probes_detach(&split->probes);
	pg_probes_wait(&split->probes);
	pg_for_each_source(source, split->sources) {
		struct pg_slices *slices = source->split_data;

		if (slices)
			pg_kick_wait(&slices->kick);
	}
}

/**
 * pg_split_free() - free a split
 * @split: one that has stopped, of a group without events or worker
 */
void pg_split_free(struct pg_split *split)
{
	struct pg_account *account, *next;

	pg_accounts_take_opened(split);
	list_for_each_entry_safe(account, next, &split->all, node) {
		pg_held_free(split, pg_held_take(account, U64_MAX));
		pg_account_free(split, account);
		cond_resched();
	}
	pg_accounts_free_spares(split);
	if (split->ops->free)
		split->ops->free(split);
	pg_slices_free(split);
	kvfree(split->accounts);
	kvfree(split->followed);
	kvfree(split);
}
