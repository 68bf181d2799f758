/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_STREAM_LATEST_H
#define PG_STREAM_LATEST_H

#include <linux/rbtree.h>

#include "base/scale.h"
#include "stream/spare.h"

/* Each source's latest sample, in some stretch of the stream. Under the group's lock. */
struct pg_latest {
	struct rb_root entries;
	struct pg_spare memory;
};

struct pg_entry {
	struct rb_node node;
	size_t bytes;

	/* For a slow subscriber, and in its ticks. */
	struct list_head unsent_node;
	u64 tick; /* of @sample */
	u64 nr_skips; /* &pg_slow.nr_skips when @sample came */
	u64 sent_tick;
	u64 seq; /* samples sent */
	u64 datagram; /* the number of the one that had the last of them */
	u64 missed;
	u64 group_missed; /* the source's own figure, at @sent_tick */

	struct perfgroup_sample sample;
};

#define pg_for_each_entry(entry, next, latest) \
	rbtree_postorder_for_each_entry_safe(entry, next, &(latest)->entries, node)

struct pg_entry *pg_latest_find(struct pg_latest *latest, const struct perfgroup_sample *head);
struct pg_entry *pg_latest_store(struct pg_latest *latest, struct pg_entry *entry,
				 const void *sample);
void pg_latest_remove(struct pg_latest *latest, struct pg_entry *entry);
void pg_latest_clear(struct pg_latest *latest);
u64 pg_steps_sum(const u32 *field, unsigned int words, unsigned int nr);
void pg_entry_step(struct pg_entry *entry, const void *steps, unsigned int nr);
void pg_entry_step_summed(struct pg_entry *entry, const struct perfgroup_summed_steps *summed);
void pg_latest_charge(struct pg_latest *latest, const void *payload, size_t size,
		      struct pg_count *sums);

static inline size_t pg_step_size(unsigned int nr_values)
{
	return sizeof(struct perfgroup_step) + nr_values * sizeof(u32);
}

/* Whether it is the last of a thread, process or cgroup. A CPU that is gone can come back. */
static inline bool pg_sample_ends_source(const struct perfgroup_sample *sample)
{
	return sample->flags & PERFGROUP_SAMPLE_GONE && sample->source > PERFGROUP_SOURCE_TASKS;
}

#endif
