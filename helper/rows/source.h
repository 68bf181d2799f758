/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_SOURCE_H
#define ROWS_SOURCE_H

#include "record/description.h"
#include "record/charges.h"
#include "rows/delta.h"
#include "record/record.h"

struct source_id {
	uint64_t key;
	int cpu;
	uint32_t group; /* index in the description */
	uint16_t kind; /* enum perfgroup_source */
};

/* A group's CPU, tasks, thread or cgroup, as of its last sample. */
struct source {
	struct source_id id; /* first, so that a source and an id compare alike */

	struct aggr_id aggr;
	bool wanted; /* gets rows */
	bool finished; /* has had its final sample */
	bool is_left_out; /* its CPU has not been selected, so no row waits for it */
	bool takes_charges; /* its counts come as those, and its samples only confirm them */
	int last_cpu; /* of the latest charge that has had a row, or -1 */
	uint32_t flags; /* enum perfgroup_sample_flag */
	uint32_t lasting_flags; /* enum row_flag: for each charge, until the next sample */
	uint32_t owed_flags; /* likewise, for the next that has a row */
	size_t nr;
	uint64_t tick; /* the highest that it has had a delta in */
	uint64_t seq;
	uint64_t missed;
	uint64_t time;
	uint32_t breaks;
	uint32_t roll_call; /* the latest of its group's that it has answered */
	struct cpu_coverage coverage; /* what it adds to its stream's */
	uint64_t number; /* from 1, in the order of arrival */
	struct estimator *estimator; /* NULL until a member has been off the PMU */
	size_t idle_handle; /* for reorder_queue_add_idle() */
	struct source *prev, *next;
	struct counts last[];
};

/* All zeroes is an empty set. */
struct sources {
	void *tree; /* for tsearch() */
	struct source *first; /* of a list of the same, in no order */
	struct source *recent;
	uint64_t nr_added;
};

struct source *sources_find(struct context *ctx, struct sources *sources, size_t group,
			    const struct perfgroup_sample *sample, bool *is_new);
struct source *sources_look_up(struct sources *sources, const struct source_id *id);
void sources_remove(struct sources *sources, struct source *source);

void sources_free(struct sources *sources);

bool source_update_name(struct context *ctx, struct source *source,
			const struct perfgroup_sample *sample);
void source_advance(struct context *ctx, struct source *source,
		    const struct perfgroup_sample *sample, const struct description *desc,
		    const struct record_start *start, struct delta *delta);
void source_step(struct source *source, const struct perfgroup_step *step,
		 const struct record_start *start, struct delta *delta);
void source_charge(struct context *ctx, struct source *source, const struct charge *charge,
		   const struct description *desc, struct delta *delta);
void source_make_idle_delta(const struct source *source, struct delta *delta);

#endif
