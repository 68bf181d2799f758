// SPDX-License-Identifier: GPL-2.0-only
/*
 * A multiplexed cgroup's estimate is the sum of those of the cgroups in it: each one's own tasks are
 * a stratum of all its ancestors. See base/stratum.h. What a cgroup counts before it has a rate of
 * its own is pooled, in one more stratum of each ancestor.
 */
#include <linux/slab.h>

#include "split/lineage.h"

/* One member's counts in a cgroup's own tasks. */
struct pg_own_share {
	struct pg_count total;
	struct pg_stratum stratum;
	struct pg_last_run last_run;
	u64 estimate; /* of the latest counts; or a batch's error */
	bool is_ripe; /* those have been valued, and are not pooled */
};

/* One member of a cgroup that has others in it. */
struct pg_family_share {
	struct pg_mix mix;
	struct pg_count pooled;
	struct pg_stratum stratum; /* of @pooled */
};

static unsigned int nr_members(const struct pg_split *split)
{
	return split->common->spec.nr_members;
}

static size_t shares_size(const struct pg_split *split, size_t each)
{
	return kmalloc_size_roundup(nr_members(split) * each);
}

/* Without the memory, the counts stay pooled. */
static void *shares_alloc(struct pg_split *split, size_t each)
{
	size_t size = shares_size(split, each);
	void *shares;

	if (pg_spare_memory() <= 0 || pg_budget_take(&split->common->budget, PG_MEMORY, size, NULL))
		return NULL;
	shares = kzalloc(size, PG_GFP_NOWAIT);
	if (!shares)
		pg_budget_give(&split->common->budget, PG_MEMORY, size);
	return shares;
}

static void shares_free(struct pg_split *split, void *shares, size_t each)
{
	if (shares)
		pg_budget_give(&split->common->budget, PG_MEMORY, shares_size(split, each));
	kfree(shares);
}

static void account_start_family(struct pg_split *split, struct pg_account *account)
{
	account->family = shares_alloc(split, sizeof(*account->family));
	for (unsigned int i = 0; account->family && i < nr_members(split); i++) {
		struct pg_family_share *share = &account->family[i];
		struct pg_value *value = &account->values[i];

		share->pooled = value->total;
		pg_mix_start(&share->mix, &share->stratum, &value->scale,
			     &pg_account_spreads(split, account)[i]);
		value->mix = &share->mix;
	}
}

/* Ripeness must not depend on @counts, or those in which a member has run would leave the pool. */
static void own_share_add(struct pg_own_share *own, const struct pg_count *counts)
{
	u64 doubt;

	own->is_ripe = own->total.running >= PG_SCALE_YOUNG_NS &&
		       pg_count_off(&own->total) - own->last_run.off <= PG_STRATUM_REACH_NS;
	pg_count_add(&own->total, counts);
	pg_last_run_update(&own->last_run, &own->total);
	if (own->is_ripe)
		own->estimate = pg_stratum_value(&own->stratum, &own->total, &own->total, &doubt);
	else
		pg_stratum_skip(&own->stratum, &own->total);
}

/**
 * pg_lineage_add() - follow what has just been added to a cgroup's and its ancestors' totals
 * @split: the split
 * @leaf: the cgroup whose own tasks have counted it
 * @counts: for each member
 */
void pg_lineage_add(struct pg_split *split, struct pg_account *leaf, const struct pg_count *counts)
{
	unsigned int nr = nr_members(split);

	if (!leaf->own && (leaf->family || pg_account_parent(split, leaf)))
		leaf->own = shares_alloc(split, sizeof(*leaf->own));
	for (unsigned int i = 0; leaf->own && i < nr; i++)
		own_share_add(&leaf->own[i], &counts[i]);
	for (struct pg_account *above = leaf; above; above = pg_account_parent(split, above)) {
		if (!above->family && above != leaf) {
			account_start_family(split, above);
			continue;
		}
		for (unsigned int i = 0; above->family && i < nr; i++) {
			if (leaf->own && leaf->own[i].is_ripe)
				pg_mix_add(&above->family[i].mix, leaf->own[i].estimate);
			else
				pg_count_add(&above->family[i].pooled, &counts[i]);
		}
	}
}

/**
 * pg_lineage_value() - value the latest time off the PMU in a cgroup's pool, for a sample
 * @split: the split
 * @account: one with &pg_account.family
 */
void pg_lineage_value(struct pg_split *split, struct pg_account *account)
{
	for (unsigned int i = 0; i < nr_members(split); i++) {
		struct pg_family_share *share = &account->family[i];
		const struct pg_count *total = &account->values[i].total;

		if (pg_rate_is_known(&share->mix.last_run, total))
			pg_mix_value(&share->mix, &share->stratum, &share->pooled, total);
	}
}

/**
 * pg_lineage_observe() - end a batch of an account's strata
 * @split: the split
 * @account: any account
 * @restart: the batch has been on perf's grid, and is to be forgotten
 */
void pg_lineage_observe(struct pg_split *split, struct pg_account *account, bool restart)
{
	struct pg_own_share *own = account->own;
	unsigned int nr = nr_members(split);

	for (unsigned int i = 0; account->family && i < nr; i++) {
		struct pg_family_share *share = &account->family[i];

		pg_mix_end_batch(&share->mix, &share->stratum, &share->pooled, restart);
	}
	for (unsigned int i = 0; own && i < nr; i++)
		own[i].estimate = pg_spread_observe(&own[i].stratum.spread, &own[i].total, restart);
	for (; own && account; account = pg_account_parent(split, account)) {
		for (unsigned int i = 0; account->family && i < nr; i++) {
			pg_spread_add_square(&account->family[i].mix.errors, own[i].estimate);
			pg_mix_doubt(&account->family[i].mix, &own[i].total);
		}
	}
}

/**
 * pg_lineage_free() - free an account's strata, if it has any
 * @split: the split
 * @account: the account
 */
void pg_lineage_free(struct pg_split *split, struct pg_account *account)
{
	shares_free(split, account->own, sizeof(*account->own));
	shares_free(split, account->family, sizeof(*account->family));
}
