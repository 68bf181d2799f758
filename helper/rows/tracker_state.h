/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_TRACKER_STATE_H
#define ROWS_TRACKER_STATE_H

/* What delta_tracker.c, which follows the stream, shares with tracker_reads.c. */

#include "record/decoder.h"
#include "rows/early.h"
#include "rows/reorder_queue.h"
#include "rows/timeline.h"
#include "rows/tracker_config.h"

struct tracked_group {
	bool has_final;
	uint32_t roll_call; /* how many have begun */
	uint64_t baseline_time;
	uint64_t final_time; /* of a kept group's final read, while that is in @finals; else 0 */
	uint64_t cpu_tick; /* the latest that a CPU has taken */
	struct counts exited[PERFGROUP_MAX_MEMBERS]; /* of threads that have had rows */
};

struct delta_tracker {
	struct context *ctx;
	const struct description *desc;
	struct reorder_queue *queue;
	struct timeline *timeline;
	struct placement placement;
	struct tracked_group *groups;
	size_t recent_group;
	struct source *step_source; /* that of the latest sample, if source_step() can follow it */
	struct delta *delta; /* the one in the making, with room for any group's members */
	uint64_t unseen; /* cgroups whose only sample was lost */
	struct delta_tracker_config config;
	const struct record_start *start;
	struct decoder decoder;
	struct stream_state state;
	struct sources sources;
	struct record_end times;
	struct strbuf *finals; /* by group */
	struct early_deltas early;
};

struct source *tracker_source_of(struct delta_tracker *tracker, uint32_t id,
				 const struct perfgroup_sample *sample);
bool tracker_finish_charged(struct delta_tracker *tracker, struct source *source, int cpu,
			    struct delta *delta);
bool tracker_confirm(struct delta_tracker *tracker, struct source *source, struct delta *delta);
void tracker_retire(struct delta_tracker *tracker, struct source *source);
void tracker_end_vanished(struct delta_tracker *tracker, struct source *source, uint64_t tick,
			  uint64_t lost);

/* NULL for an unknown id. */
static inline struct tracked_group *tracker_find_group(struct delta_tracker *tracker, uint32_t id)
{
	size_t group = description_find_group(tracker->desc, id);

	return group < tracker->desc->nr_groups ? &tracker->groups[group] : NULL;
}

static inline struct delta *tracker_advance(struct delta_tracker *tracker, struct source *source,
					    const struct perfgroup_sample *sample)
{
	source_advance(tracker->ctx, source, sample, tracker->desc, tracker->start, tracker->delta);
	if (source->is_left_out)
		tracker->delta->change = (struct cpu_coverage){};
	return tracker->delta;
}

/* Queues the delta if it is @shown. What has no tick to wait for holds at once. */
static inline void tracker_pass_on(struct delta_tracker *tracker, struct delta *delta, bool shown)
{
	if (!shown || !(tracker->start->flags & START_DELTAS)) {
		tracker->state.coverage.ticking += delta->change.ticking;
		tracker->state.coverage.uncounted += delta->change.uncounted;
		delta->change = (struct cpu_coverage){};
	}
	if (shown)
		reorder_queue_add(tracker->queue, delta);
	else
		tracker->state.lost_unwanted += delta->lost;
}

/* The module's sum of exited threads has all that @source has counted. */
static inline void tracker_add_exited(struct delta_tracker *tracker, const struct source *source)
{
	for (size_t i = 0; i < source->nr; i++)
		counts_add(&tracker->groups[source->id.group].exited[i], &source->last[i]);
}

#endif
