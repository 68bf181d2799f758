/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SOURCE_MULTIPLEX_H
#define PG_SOURCE_MULTIPLEX_H

#include "base/rotor.h"
#include "source/source.h"

/* A group's watch on multiplexing. Under the group's lock. */
struct pg_multiplex {
	struct pg_rotor rotor;
	cpumask_var_t contended; /* scratch */
	u64 looked; /* when the watch last ran */
	u64 seen; /* when it last found a member multiplexed */
	u64 pause; /* until the next look, while none is */
	u64 topdown_time; /* for which a task's members had run, if some are topdown events */
	unsigned int nr_batches; /* since the rotor started, but only the early ones */
	bool has_run_topdown; /* @topdown_time rose at the last look */
	bool failed; /* the rotor could not be started */
};

/* What a look has found, and so what is to happen to the spreads. */
enum pg_multiplexing {
	PG_NOT_MULTIPLEXED,
	PG_ROTATION_BEGINS, /* they start a new batch */
	PG_ROTATING, /* they close their batch */
};

int pg_multiplex_init(struct pg_multiplex *multiplex, const struct pg_spec *spec);
void pg_multiplex_stop(struct pg_multiplex *multiplex, struct pg_sources *sources);
void pg_multiplex_free(struct pg_multiplex *multiplex, struct pg_sources *sources);
void pg_multiplex_start(struct pg_multiplex *multiplex, struct pg_sources *sources);
enum pg_multiplexing pg_multiplex_look(struct pg_multiplex *multiplex, struct pg_sources *sources);
void pg_multiplex_look_again(struct pg_multiplex *multiplex, struct pg_common *common, u64 took);

#endif
