/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_QUEUE_H
#define PG_BASE_QUEUE_H

#include "base/limits.h"

/*
 * Records on their way from interrupts to the flush. Writers fill one half while
 * the flush reads the other, and both use their source's lock: the writers for
 * each record, the flush only to swap the halves. A closed queue holds no memory,
 * and is always full.
 */
struct pg_queue {
	void *filling;
	u32 used; /* bytes of @filling */
	u32 size; /* of each half */
	void *draining;
	void *memory;
};

/* What pg_queue_take() gives: valid until the next. */
struct pg_records {
	void *next;
	void *end;
};

size_t pg_queue_cost(u32 size);
int pg_queue_open(struct pg_queue *queue, raw_spinlock_t *lock, u32 size, int cpu,
		  struct pg_budget *budget);
void pg_queue_close(struct pg_queue *queue, raw_spinlock_t *lock, struct pg_budget *budget);

/* Where the next record goes, or NULL if it does not fit. Adding to @used commits it. */
static inline void *pg_queue_room(const struct pg_queue *queue, u32 bytes)
{
	return queue->used + bytes <= queue->size ? queue->filling + queue->used : NULL;
}

static inline struct pg_records pg_queue_take(struct pg_queue *queue)
{
	struct pg_records records = { queue->filling, queue->filling + queue->used };

	queue->filling = queue->draining;
	queue->draining = records.next;
	queue->used = 0;
	return records;
}

#endif
