/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VERDICT_H
#define VERDICT_H

#include "report/row.h"

/* What was wrong with the rows, to be said once at the end. */
struct verdict;

struct verdict *verdict_new(const struct layout *layout);
void verdict_add(struct verdict *verdict, const struct row *row);
bool verdict_say(const struct verdict *verdict, uint64_t missed, uint64_t lost);

#endif
