/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_ROW_H
#define PG_ROW_H

#include "set.h"

/* The perf events of one CPU or one thread. */
struct pg_row {
	struct list_head node;
	struct file **files; /* if they were adopted */
	struct perf_event *events[]; /* NULL where a member is not here */
};

struct pg_row *pg_row_alloc(struct pg_set *set, struct perfgroup_error *error);
int pg_row_create_event(struct pg_set *set, struct pg_row *row, unsigned int index,
			struct task_struct *task, struct perfgroup_error *error);
int pg_row_add(struct pg_set *set, struct pg_row *row, struct perfgroup_error *error);
void pg_row_free(struct pg_set *set, struct pg_row *row);
struct pg_row *pg_row_create(struct pg_set *set, struct task_struct *task,
			     const unsigned long *skip, struct perfgroup_error *error);

void pg_rows_release(struct pg_set *set);
void pg_rows_enable(struct pg_set *set);
void pg_rows_disable(struct pg_set *set);
void pg_rows_read(struct pg_set *set, struct pg_reading *sum);

#endif
