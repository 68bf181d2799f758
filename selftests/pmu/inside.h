/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef INSIDE_H
#define INSIDE_H

#include "base/scale.h"

struct dentry;
struct seq_file;

struct dentry *inside_create_files(void);
int inside_fast_show(struct seq_file *file, void *data);

static inline bool inside_is_ordered(const struct pg_count *a, const struct pg_count *b)
{
	return a->count <= b->count && a->enabled <= b->enabled && a->running <= b->running;
}

#endif
