/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef REPORT_WARNINGS_H
#define REPORT_WARNINGS_H

#include "report/row.h"

/* What was wrong with the rows, to be said once at the end. */
struct warnings;

struct warnings *warnings_new(struct context *ctx, const struct description *desc);
void warnings_add(struct warnings *warnings, const struct row *row);
void warnings_add_tick(struct warnings *warnings, const struct tick_summary *summary);
void warnings_add_bare(struct warnings *warnings, bool is_estimate);
bool warnings_say(const struct warnings *warnings, uint64_t missed, uint64_t lost);

#endif
