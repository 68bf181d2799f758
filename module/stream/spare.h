/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_STREAM_SPARE_H
#define PG_STREAM_SPARE_H

#include "base/user.h"

struct mem_cgroup;
struct pg_purse;

/* Memory that a group can count without: that of its history and its slow subscribers. */
struct pg_spare {
	struct pg_budget *budget;
	struct pg_purse *purse; /* shared with the other groups of its memory cgroup */
	struct pg_user *user; /* the unprivileged subscriber that it is for, or NULL */
	struct mem_cgroup *payer; /* that subscriber's, in place of @purse */
	size_t bytes; /* that it holds */
};

int pg_spare_open(struct pg_spare *spare, struct pg_budget *budget, struct mem_cgroup *memcg);
void pg_spare_bill(struct pg_spare *spare, struct pg_user *user);
void pg_spare_close(struct pg_spare *spare);
s64 pg_spare_left(const struct pg_spare *spare);
void *pg_spare_alloc(struct pg_spare *spare, size_t size);
void pg_spare_free(struct pg_spare *spare, void *memory, size_t size);

#endif
