/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SOURCE_EVENTS_H
#define PG_SOURCE_EVENTS_H

#include "source/source.h"

/*
 * The perf events of one CPU or one thread, by member. source/revoke.c takes uncore events
 * away without the group's lock, so whoever follows a pointer in @events holds @lock.
 */
struct pg_event_array {
	struct list_head node;
	struct list_head revocable; /* source/revoke.c's */
	struct mutex lock; /* the rest; no event is made under it, and only uncore ones released */
	unsigned int nr_members;
	bool uncore; /* it has been accepted, with uncore events */
	u32 opening; /* the type of the event that is being made, or 0 */
	DECLARE_BITMAP(recounting, PERFGROUP_MAX_MEMBERS); /* those with &pg_traits.recounts */
	DECLARE_BITMAP(revoked, PERFGROUP_MAX_MEMBERS); /* the members that have been taken away */
	struct pg_count *finals; /* their last figures */
	struct file **files; /* if they were adopted */
	struct perf_event *events[] __aligned(8); /* NULL where a member is not here */
};

/* Every thread has the same members, so a source's first array has all of their PMUs. */
static inline struct pg_event_array *pg_events_first_array(struct pg_source *source)
{
	return list_first_entry_or_null(&source->arrays, struct pg_event_array, node);
}

struct pg_event_array *pg_event_array_alloc(struct pg_source *source, struct pg_refusal *refusal);
int pg_event_array_open(struct pg_source *source, struct pg_event_array *array, unsigned int index,
			struct task_struct *task, struct pg_refusal *refusal);
int pg_event_array_add(struct pg_source *source, struct pg_event_array *array,
		       struct pg_refusal *refusal);
void pg_event_array_free(struct pg_source *source, struct pg_event_array *array);
struct pg_event_array *pg_event_array_create(struct pg_source *source, struct task_struct *task,
					     const unsigned long *skip, struct pg_refusal *refusal);

bool pg_events_any(struct pg_source *source, bool (*test)(const struct perf_event *));
bool pg_events_are_revoked(struct pg_source *source);
void pg_events_release(struct pg_source *source);
void pg_events_enable(struct pg_source *source);
void pg_events_disable(struct pg_source *source);
void pg_events_read_sleeping(struct pg_source *source, struct pg_reading *sum);

#endif
