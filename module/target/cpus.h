/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TARGET_CPUS_H
#define PG_TARGET_CPUS_H

#include "target/target.h"

/* What CPUs and uncore share. All under the group's lock. */
int pg_cpus_open(struct pg_target *target, struct pg_refusal *refusal);
struct pg_source *pg_cpus_adopter(struct pg_target *target, const struct perfgroup_adopt *request,
				  struct pg_refusal *refusal);

void pg_cpu_announce(struct pg_source *source, u32 error_state, bool uncounted);
void pg_cpus_announce_late(struct pg_sources *sources);
void pg_cpu_close(struct pg_source *source);
void pg_cpu_start(struct pg_source *source);
void pg_cpu_reopen(struct pg_source *source);

#endif
