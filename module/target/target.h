/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TARGET_TARGET_H
#define PG_TARGET_TARGET_H

/* A target is where a group's events are: it makes them, and keeps them there. */

#include "source/source.h"

struct pg_event_array;

struct pg_target {
	const struct pg_target_ops *ops;
	struct pg_sources *sources;
	unsigned int host_epoch; /* of the last hotplug that it has caught up with */
	struct pg_tasks *tasks; /* the own state of threads and processes */
};

/**
 * struct pg_target_ops - one kind of target. All but the last two run under the group's lock.
 * @open: makes the first events, unless they are to be adopted
 * @adopter: the source that is to get the events of an adoption, or an ERR_PTR()
 * @adopted: optional: is told of the events that an adoption has brought
 * @track_cpus: optional: catches up with CPU hotplug; never waits for a task
 * @service: optional: does what may take long, after the target or hotplug has asked
 * @stop: optional: ends its probes, also after a failed @open; it does not wait for them
 * @free: optional: waits for its probes, and frees its own state
 */
struct pg_target_ops {
	int (*open)(struct pg_target *target, struct pg_refusal *refusal);
	struct pg_source *(*adopter)(struct pg_target *target,
				     const struct perfgroup_adopt *request,
				     struct pg_refusal *refusal);
	void (*adopted)(struct pg_target *target, const struct pg_event_array *array);
	void (*track_cpus)(struct pg_target *target);
	void (*service)(struct pg_target *target);
	void (*stop)(struct pg_target *target);
	void (*free)(struct pg_target *target);
};

extern const struct pg_target_ops pg_target_cpus, pg_target_uncore;
extern const struct pg_target_ops pg_target_threads, pg_target_processes;

int pg_target_adopt(struct pg_target *target, const struct perfgroup_adopt *request, const s32 *fds,
		    struct pg_refusal *refusal);

static inline void pg_target_track_cpus(struct pg_target *target)
{
	if (target->ops->track_cpus)
		target->ops->track_cpus(target);
}

static inline void pg_target_service(struct pg_target *target)
{
	pg_target_track_cpus(target);
	if (target->ops->service)
		target->ops->service(target);
}

#endif
