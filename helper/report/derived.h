/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef REPORT_DERIVED_H
#define REPORT_DERIVED_H

/*
 * What perf prints beside an event's count: instructions per cycle, a rate per second and so on.
 * That may need a later row, so a format holds the rows of one aggr_id back:
 *
 *	row():	if (!row->follows)
 *			flush();
 *		derived_hold(derived, row);
 *	flush(), which end_tick() and end() call too:
 *		for (i = 0; i < derived->nr; i++)
 *			print(&derived->rows[i], derived_get(derived, i));
 *		derived->nr = 0;
 */

#include "lib/event/tables.h"
#include "report/metric.h"
#include "report/row.h"

struct ratio {
	const char *unit; /* in perf's words, such as "insn per cycle"; NULL if there is no ratio */
	double value;
	int decimals; /* that perf prints */
	bool is_percent; /* @value is, and @unit goes on from there: "of all branches" */
	bool is_estimate; /* one of its counts is */
};

struct derived {
	struct row *rows; /* with strings that last until @nr is set to 0 */
	size_t nr;

	struct context *ctx;
	size_t room;
	struct aggr_id aggr;
	struct strbuf name;
	struct derived_event *events;
	size_t nr_events;
};

void derived_init(struct context *ctx, struct derived *derived, const struct description *desc);
void derived_hold(struct derived *derived, const struct row *row);
struct ratio derived_get(const struct derived *derived, size_t held);
const char *derived_unit(const struct derived *derived, size_t event);
void derived_add_metrics(struct context *ctx, struct metrics *metrics,
			 const struct description *desc);
struct table derived_metrics(struct context *ctx);

#endif
