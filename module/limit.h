/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_LIMIT_H
#define PG_LIMIT_H

#include <linux/types.h>

struct perfgroup_error;

extern unsigned int pg_max_members, pg_max_groups, pg_max_subscribers;
extern unsigned int pg_max_threads, pg_max_cgroups, pg_max_overflow_rate;

/* A group's share of the host-wide limits. Its owner serialises changes. */
struct pg_budget {
	u64 memory;
	u64 rate;
	u64 split_members;
};

void pg_limit_init(void);
int pg_budget_take_memory(struct pg_budget *budget, size_t bytes, struct perfgroup_error *error);
void pg_budget_give_memory(struct pg_budget *budget, size_t bytes);
int pg_budget_take_rate(struct pg_budget *budget, u64 rate, struct perfgroup_error *error);
int pg_budget_take_split_members(struct pg_budget *budget, unsigned int nr,
				 struct perfgroup_error *error);
void pg_budget_release(struct pg_budget *budget);

__printf(2, 3) void pg_explain(struct perfgroup_error *error, const char *format, ...);

/* Gives the reason, if anybody listens, and evaluates to @errno. */
#define pg_refuse(error, errno, ...) (pg_explain(error, __VA_ARGS__), (errno))

#endif
