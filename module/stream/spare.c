// SPDX-License-Identifier: GPL-2.0-only
/*
 * A history takes what it is offered, and none of that can be reclaimed. Failing its own
 * allocations is then not enough: in a cgroup that it had filled, somebody else's next
 * page fault would start the OOM killer. So it is offered only a part of each limit.
 */
#include <linux/memcontrol.h>
#include <linux/page_counter.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "base/compat.h"
#include "stream/spare.h"

/* What may be taken beyond pg_spare_left(), until the histories have made room for it. */
#define OVERDRAFT_BYTES SZ_4M

/* What the groups made in a memory cgroup, or below it, hold. */
struct pg_purse {
	struct list_head node;
	struct pg_purse *parent;
	struct mem_cgroup *memcg; /* pinned through those groups; NULL without memory cgroups */
	unsigned int users; /* with its children */
	atomic_long_t bytes;
};

static LIST_HEAD(purses);
static DEFINE_MUTEX(purses_lock); /* the list and the users; no lock of ours is taken under it */

static struct page_counter *purse_counter(const struct pg_purse *purse)
{
#ifdef CONFIG_MEMCG
	if (purse->memcg)
		return &purse->memcg->memory;
#endif
	return NULL;
}

static void purse_put(struct pg_purse *purse)
{
	while (purse && !--purse->users) {
		struct pg_purse *parent = purse->parent;

		list_del(&purse->node);
		kfree(purse);
		purse = parent;
	}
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

/* Sets *@link, and makes the purses that are lacking up to the root. */
static int purse_get(struct pg_purse **link, struct mem_cgroup *memcg)
{
	while (!(*link = purse_find(memcg))) {
		*link = kzalloc(sizeof(**link), pg_gfp_unthrottled(PG_GFP));
		if (!*link)
			return -ENOMEM;
		**link = (struct pg_purse){ .memcg = memcg, .users = 1 };
		list_add(&(*link)->node, &purses);
		memcg = memcg ? parent_mem_cgroup(memcg) : NULL;
		if (!memcg)
			return 0;
		link = &(*link)->parent;
	}
	(*link)->users++;
	return 0;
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
	int ret;

	spare->budget = budget;
	mutex_lock(&purses_lock);
	ret = purse_get(&spare->purse, memcg);
	if (ret)
		purse_put(spare->purse);
	mutex_unlock(&purses_lock);
	return ret;
}

/**
 * pg_spare_close() - undo pg_spare_open()
 * @spare: one that holds nothing
 */
void pg_spare_close(struct pg_spare *spare)
{
	mutex_lock(&purses_lock);
	purse_put(spare->purse);
	mutex_unlock(&purses_lock);
	mem_cgroup_put(spare->payer);
}

/**
 * pg_spare_bill() - have the calling thread pay, in place of the group's maker
 * @spare: one that is open, and holds nothing yet
 * @user: the thread's, which outlives @spare
 */
void pg_spare_bill(struct pg_spare *spare, struct pg_user *user)
{
	pg_spare_close(spare);
	spare->purse = NULL;
	spare->user = user;
	spare->payer = get_mem_cgroup_from_mm(current->mm);
}

/**
 * pg_spare_left() - how much more there is to spare
 * @spare: a group's
 *
 * The last quarter of max_memory_mb is left to the counting and to unprivileged subscribers,
 * and three quarters of each memory cgroup's limit to its programs.
 *
 * Return: bytes; negative if so many should be given back.
 */
s64 pg_spare_left(const struct pg_spare *spare)
{
	s64 left = pg_spare_memory() + pg_users_memory();

	for (struct pg_purse *purse = spare->purse; purse; purse = purse->parent) {
		struct page_counter *counter = purse_counter(purse);
		s64 pages;

		if (!counter)
			break;
		pages = min(READ_ONCE(counter->max), READ_ONCE(counter->high));
		left = min_t(s64, left,
			     (pages << (PAGE_SHIFT - 2)) - atomic_long_read(&purse->bytes));
	}
	return left;
}

/*
 * The flush must not wait for reclaim in a cgroup that a reader controls. If that is full, the
 * memory counts only against the user's share.
 */
static void *spare_alloc_billed(struct pg_spare *spare, size_t size)
{
	struct mem_cgroup *active = set_active_memcg(spare->payer);
	void *memory = kvmalloc(size, PG_GFP_NOWAIT);

	set_active_memcg(active);
	return memory ?: kvmalloc(size, PG_GFP_BRIEF);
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
	gfp_t usual = size > PAGE_SIZE ? PG_GFP_SCATTERED : PG_GFP;
	void *memory;

	if ((!spare->user && pg_spare_left(spare) < -OVERDRAFT_BYTES) ||
	    pg_user_take_memory(spare->user, spare->budget, size))
		return NULL;
	spare->bytes += size;
	for (struct pg_purse *purse = spare->purse; purse; purse = purse->parent)
		atomic_long_add(size, &purse->bytes);
	memory = spare->user ? spare_alloc_billed(spare, size) :
			       kvmalloc(size, pg_gfp_unthrottled(usual));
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
	for (struct pg_purse *purse = spare->purse; purse; purse = purse->parent)
		atomic_long_sub(size, &purse->bytes);
	spare->bytes -= size;
	pg_user_give_memory(spare->user, spare->budget, size);
}
