// SPDX-License-Identifier: GPL-2.0-only
/* A queue's memory. */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/topology.h>

#include "base/compat.h"
#include "base/queue.h"

/**
 * pg_queue_cost() - the memory that a queue takes
 * @size: bytes of each half, or 0 for one that is closed
 *
 * Return: the bytes, as the allocator rounds them up.
 */
size_t pg_queue_cost(u32 size)
{
	return size ? kmalloc_size_roundup(2 * size) : 0;
}

/**
 * pg_queue_open() - give a queue its memory, unless it has just as much
 * @queue: one that is not being read. It keeps its records, and its size if they need that.
 * @lock: its writers'
 * @size: bytes of each half; a multiple of 8
 * @cpu: the CPU that writes to it, or -1
 * @budget: pays for it
 *
 * Return: 0, or -ENOMEM.
 */
int pg_queue_open(struct pg_queue *queue, raw_spinlock_t *lock, u32 size, int cpu,
		  struct pg_budget *budget)
{
	int node = cpu < 0 ? NUMA_NO_NODE : cpu_to_node(cpu);
	struct pg_queue other;
	void *memory;

	if (queue->size == size)
		return 0;
	if (pg_budget_take(budget, PG_MEMORY, pg_queue_cost(size), NULL))
		return -ENOMEM;
	/* Without a queue all samples are lost, which is worse than a wait. */
	memory = kvmalloc_node(2 * size, pg_gfp_unthrottled(PG_GFP), node) ?:
			 kvmalloc_node(2 * size, PG_GFP, node);
	if (!memory) {
		pg_budget_give(budget, PG_MEMORY, pg_queue_cost(size));
		return -ENOMEM;
	}
	other = (struct pg_queue){ memory, 0, size, memory + size, memory };
	raw_spin_lock_irq(lock);
	if (queue->used <= size) {
		other.used = queue->used;
		if (other.used)
			memcpy(other.filling, queue->filling, other.used);
		swap(*queue, other);
	}
	raw_spin_unlock_irq(lock);
	pg_queue_close(&other, lock, budget);
	return 0;
}

/**
 * pg_queue_close() - free a queue's memory, with any records in it
 * @queue: open or closed
 * @lock: its writers'
 * @budget: paid for it
 */
void pg_queue_close(struct pg_queue *queue, raw_spinlock_t *lock, struct pg_budget *budget)
{
	void *memory = queue->memory;

	pg_budget_give(budget, PG_MEMORY, pg_queue_cost(queue->size));
	raw_spin_lock_irq(lock);
	*queue = (struct pg_queue){};
	raw_spin_unlock_irq(lock);
	kvfree(memory);
}
