// SPDX-License-Identifier: GPL-2.0-only
/*
 * A history takes what it is offered, and none of that can be reclaimed. Failing its own
 * allocations is then not enough: in a cgroup that it had filled, somebody else's next
 * page fault would start the OOM killer. So it is offered only a part of each limit.
 */
#include <linux/memcontrol.h>
#include <linux/page_counter.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "stream/spare.h"

/* What may be taken beyond pg_spare_left(), until the histories have made room for it. */
#define OVERDRAFT_BYTES SZ_4M

struct pg_purse {
	struct list_head node;
	struct mem_cgroup *memcg; /* each user's group has a reference; NULL without cgroups */
	unsigned int users;
	atomic_long_t bytes;
};

static LIST_HEAD(purses);
static DEFINE_MUTEX(purses_lock); /* the list and the users; no lock is taken under it */

/* The tightest limit of a memory cgroup and its ancestors, in bytes. */
static s64 memcg_limit(struct mem_cgroup *memcg)
{
	unsigned long pages = PAGE_COUNTER_MAX;

#ifdef CONFIG_MEMCG
	for (struct page_counter *at = memcg ? &memcg->memory : NULL; at; at = at->parent)
		pages = min3(pages, READ_ONCE(at->max), READ_ONCE(at->high));
#endif
	return (s64)pages << PAGE_SHIFT;
}

static struct pg_purse *purse_find(struct mem_cgroup *memcg)
{
	struct pg_purse *purse;

	list_for_each_entry(purse, &purses, node) {
		if (purse->memcg == memcg)
			return purse;
	}
	return NULL;
}

/**
 * pg_spare_open() - get ready to allocate
 * @spare: zeroed
 * @budget: the group's
 * @memcg: the group's, which outlives @spare
 *
 * Return: 0, or -ENOMEM.
 */
int pg_spare_open(struct pg_spare *spare, struct pg_budget *budget, struct mem_cgroup *memcg)
{
	struct pg_purse *fresh = kzalloc(sizeof(*fresh), PG_GFP);

	if (!fresh)
		return -ENOMEM;
	fresh->memcg = memcg;
	spare->budget = budget;
	mutex_lock(&purses_lock);
	spare->purse = purse_find(memcg) ?: fresh;
	if (!spare->purse->users++)
		list_add(&fresh->node, &purses);
	mutex_unlock(&purses_lock);
	if (spare->purse != fresh)
		kfree(fresh);
	return 0;
}

/**
 * pg_spare_close() - undo pg_spare_open()
 * @spare: one that holds nothing
 */
void pg_spare_close(struct pg_spare *spare)
{
	mutex_lock(&purses_lock);
	if (!--spare->purse->users) {
		list_del(&spare->purse->node);
		kfree(spare->purse);
	}
	mutex_unlock(&purses_lock);
}

/**
 * pg_spare_left() - how much more there is to spare
 * @spare: a group's
 *
 * The last quarter of max_memory_mb is left to the counting, and three quarters of a
 * memory cgroup's limit to its programs.
 *
 * Return: bytes; negative if so many should be given back.
 */
s64 pg_spare_left(const struct pg_spare *spare)
{
	const struct pg_purse *purse = spare->purse;

	return min(pg_spare_memory(),
		   (memcg_limit(purse->memcg) >> 2) - atomic_long_read(&purse->bytes));
}

/**
 * pg_spare_alloc() - allocate memory, which is not zeroed
 * @spare: that of a locked group, whose memory cgroup is the active one
 * @size: how much
 *
 * Return: the memory, for pg_spare_free(); or NULL.
 */
void *pg_spare_alloc(struct pg_spare *spare, size_t size)
{
	void *memory;

	if (pg_spare_left(spare) < -OVERDRAFT_BYTES ||
	    pg_budget_take(spare->budget, PG_MEMORY, size, NULL))
		return NULL;
	spare->bytes += size;
	atomic_long_add(size, &spare->purse->bytes);
	memory = kvmalloc(size, PG_GFP);
	if (!memory)
		pg_spare_free(spare, NULL, size);
	return memory;
}

/**
 * pg_spare_free() - undo pg_spare_alloc()
 * @spare: the same
 * @memory: its result
 * @size: the same
 */
void pg_spare_free(struct pg_spare *spare, void *memory, size_t size)
{
	kvfree(memory);
	atomic_long_sub(size, &spare->purse->bytes);
	spare->bytes -= size;
	pg_budget_give(spare->budget, PG_MEMORY, size);
}
