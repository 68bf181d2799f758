/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_RING_H
#define PG_BASE_RING_H

#include <linux/atomic.h>

#include "uapi/perfgroup.h"

/*
 * Fixed-size samples on their way to the worker. Writers are serialised by
 * their source's lock; the one reader needs none. Slots from @head to @open are
 * reserved but unpublished, and their writer may still add to them.
 */
struct pg_ring {
	void *slots;
	u32 slot_size;
	u32 mask;
	u32 open;
	u32 head;
	u32 tail;
};

static inline struct perfgroup_sample *pg_ring_slot(const struct pg_ring *ring, u32 position)
{
	return ring->slots + (position & ring->mask) * ring->slot_size;
}

static inline struct perfgroup_sample *pg_ring_reserve(struct pg_ring *ring)
{
	/* Pairs with pg_ring_release(): the reader has finished with the slot. */
	if (ring->open - smp_load_acquire(&ring->tail) > ring->mask)
		return NULL;
	return pg_ring_slot(ring, ring->open++);
}

static inline void pg_ring_publish(struct pg_ring *ring)
{
	/* Pairs with pg_ring_published(). */
	smp_store_release(&ring->head, ring->open);
}

static inline bool pg_ring_is_filling(const struct pg_ring *ring)
{
	return ring->open - READ_ONCE(ring->tail) > ring->mask / 2;
}

static inline u32 pg_ring_published(const struct pg_ring *ring)
{
	/* Pairs with pg_ring_publish(). */
	return smp_load_acquire(&ring->head);
}

static inline void pg_ring_release(struct pg_ring *ring, u32 position)
{
	/* Pairs with pg_ring_reserve(). */
	smp_store_release(&ring->tail, position);
}

#endif
