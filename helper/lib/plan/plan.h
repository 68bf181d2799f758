/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PLAN_H
#define PLAN_H

#include "lib/event/event.h"
#include "lib/description.h"
#include "cli/options.h"

/* The id of a member that gets no rows. */
#define HIDDEN_MEMBER UINT32_MAX

struct piece_member {
	struct event *event;
	const struct counter *counter;
};

/* The counters that make one group in the kernel. */
struct piece {
	struct piece_member members[PERFGROUP_MAX_MEMBERS];
	struct perfgroup_member request[PERFGROUP_MAX_MEMBERS];
	size_t nr;
	bool adopt;
	bool has_cpus; /* otherwise it is for all */
	struct cpus cpus;
};

/* How to count what the options ask for. */
struct plan {
	const struct options *options;
	struct events events;
	struct perfgroup_create request; /* what all the pieces share */
	int32_t command_pid;
	struct piece *pieces;
	size_t nr_pieces;
	struct layout layout;
};

void plan_init(struct plan *plan, const struct options *options);
void plan_cut_pieces(struct plan *plan);
void plan_create(struct plan *plan);
void plan_destroy(struct plan *plan);

/* Returns 0, or a negative errno with @error filled in. */
int adopt_piece(const struct plan *plan, const struct piece *piece, uint32_t id,
		struct perfgroup_error *error);

static inline bool plan_counts_on_cpus(const struct plan *plan)
{
	return plan->request.target == PERFGROUP_TARGET_CPUS || plan->request.split;
}

#endif
