/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_REFUSAL_H
#define PG_BASE_REFUSAL_H

#include "uapi/perfgroup.h"

/* Why a request was refused: a code for programs, and a sentence for people. */
struct pg_refusal {
	struct perfgroup_error error;
	enum perfgroup_reason reason;
};

#define PG_NO_REFUSAL ((struct pg_refusal){ .error = { .member = -1, .cpu = -1 } })

__printf(3, 4) void pg_refusal_set(struct pg_refusal *refusal, enum perfgroup_reason reason,
				   const char *format, ...);
void pg_refusal_blame(struct pg_refusal *refusal, unsigned int member, int cpu);

/* Fills in @refusal, with PERFGROUP_REASON_@reason, and evaluates to @errno. */
#define pg_refuse(refusal, errno, reason, ...) \
	(pg_refusal_set(refusal, PERFGROUP_REASON_##reason, __VA_ARGS__), (errno))

#endif
