// SPDX-License-Identifier: GPL-2.0-only
/*
 * Charges that wait for the end of a long tick. A CPU that runs more accounts than it has charges
 * logs one at many a task switch. The flush adds those up here, so that the compact feed grows
 * with the ticks, and not with the switches. What is held is not yet in any totals.
 */
#include <linux/slab.h>

#include "split/held.h"

static int entries_compare(const struct pg_log_entry *a, const struct pg_log_entry *b)
{
	return a->cpu - b->cpu ?: (a->tick > b->tick) - (a->tick < b->tick);
}

static size_t held_cost(const struct pg_split *split)
{
	return kmalloc_size_roundup(split->entry_size);
}

static struct pg_log_entry *held_copy(struct pg_split *split, const struct pg_log_entry *entry)
{
	struct pg_budget *budget = &split->common->budget;
	struct pg_log_entry *copy;

	if (pg_spare_memory() <= 0 || pg_budget_take(budget, PG_MEMORY, held_cost(split), NULL))
		return NULL;
	copy = kmemdup(entry, split->entry_size, PG_GFP_NOWAIT);
	if (!copy)
		pg_budget_give(budget, PG_MEMORY, held_cost(split));
	return copy;
}

/**
 * pg_held_add() - add a log's entry to what its account holds for that CPU and tick
 * @split: the split
 * @entry: the entry, with its CPU
 *
 * Return: false if there is no memory to spare.
 */
bool pg_held_add(struct pg_split *split, const struct pg_log_entry *entry)
{
	struct pg_account *account = entry->account;
	struct pg_log_entry *held = account->last_held, **link = &account->held;

	if (!held || entries_compare(held, entry)) {
		/* The logs come in the order of their CPUs, so the list is walked only once. */
		if (held && entries_compare(held, entry) < 0)
			link = &held->next;
		while (*link && entries_compare(*link, entry) < 0)
			link = &(*link)->next;
		held = *link;
	}
	if (held && !entries_compare(held, entry)) {
		for (unsigned int i = 0; i < split->common->spec.nr_members; i++)
			pg_count_add(&held->counts[i], &entry->counts[i]);
	} else {
		held = held_copy(split, entry);
		if (!held)
			return false;
		held->is_idle = false;
		held->next = *link;
		*link = held;
		if (list_empty(&account->holding_node))
			list_add_tail(&account->holding_node, &split->holding);
	}
	account->last_held = held;
	return true;
}

/**
 * pg_held_take() - take what an account holds up to a tick
 * @account: the account; it leaves &pg_split.holding if that is all
 * @last_tick: the tick
 *
 * Return: a list for pg_held_free(), or NULL.
 */
struct pg_log_entry *pg_held_take(struct pg_account *account, u64 last_tick)
{
	struct pg_log_entry *taken, **end = &taken, **link = &account->held;

	while (*link) {
		if ((*link)->tick > last_tick) {
			link = &(*link)->next;
			continue;
		}
		*end = *link;
		*link = (*end)->next;
		end = &(*end)->next;
	}
	*end = NULL;
	account->last_held = NULL;
	if (!account->held)
		list_del_init(&account->holding_node);
	return taken;
}

/**
 * pg_held_free() - free what pg_held_take() has returned
 * @split: the split
 * @entries: the list
 */
void pg_held_free(struct pg_split *split, struct pg_log_entry *entries)
{
	for (struct pg_log_entry *next; entries; entries = next) {
		next = entries->next;
		kfree(entries);
		pg_budget_give(&split->common->budget, PG_MEMORY, held_cost(split));
	}
}
