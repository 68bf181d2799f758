/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FORMAT_ROW_TEXT_H
#define FORMAT_ROW_TEXT_H

#include "metric/ratio.h"
#include "rows/row.h"

/* The flags that warn about a value, rather than how the counting is done. */
#define ROW_TROUBLE                                                                    \
	(ROW_GAP | ROW_PARTIAL | ROW_LATE | ROW_STALE | ROW_DETACHED | ROW_THROTTLED | \
	 ROW_INTERPOLATED)

/* What perf prints beside an event's count: instructions per cycle, a rate per second and so on. */
struct figure {
	const char *unit; /* in perf's words, after any '%'; NULL if there is no figure */
	double value;
	enum ratio_kind kind;
	int decimals; /* that perf prints */
	bool is_estimate; /* one of its counts is */
};

struct figure row_figure(const struct ratio *ratios, const struct row_set *set,
			 const struct row *row);
void figure_print(struct strbuf *text, struct strbuf *number, const struct figure *ratio);
const char *row_statistic(const struct row *row);
const char *row_status(const struct row *row);
const char *row_no_value(const struct row *row);
double row_share(const struct row *row);
void row_margin(struct strbuf *text, const struct row *row);
void group_digits(struct strbuf *number);
void row_flags(struct strbuf *text, uint32_t flags);
const char *row_list_remarks(struct strbuf *text, const struct row *row);
void aggr_label(struct strbuf *text, const struct aggr_id *aggr, const char *name);
void aggr_name_for_people(struct strbuf *text, const struct aggr_id *aggr, const char *name);
void row_who(struct strbuf *text, const struct row *row);
const char *row_place(struct strbuf *text, const struct row *row, const struct description *desc,
		      enum topology_level level);

static inline bool row_is_apart(const struct row *row)
{
	return !row->together && row->event && row->event->braced && row->has_value;
}

/* All that is unusual about a row, for formats without keys for it. It may be put in @text. */
static inline const char *row_remarks(struct strbuf *text, const struct row *row)
{
	if (row->flags & (ROW_TROUBLE | ROW_OVERFLOW) || row->statistic || row->missed ||
	    row->lost || row->status == STATUS_GONE || row_is_apart(row))
		return row_list_remarks(text, row);
	return "";
}

/* Whether people are shown its margin. A sum that is only partial has a remark instead. */
static inline bool row_is_estimate(const struct row *row)
{
	return row->margin && row->has_value &&
	       (row->status == STATUS_SCALED || !(row->flags & ROW_PARTIAL));
}

/* The status "gone" hides "scaled". */
static inline bool metric_is_scaled(const struct row *row)
{
	return row->status == STATUS_SCALED || row_is_estimate(row);
}

/* Appends a row's value in full. */
static inline void row_value(struct strbuf *text, const struct row *row)
{
	if (row->is_integer)
		strbuf_wide(text, row->sum.scaled);
	else
		strbuf_double(text, row->value);
}

/* Whether its status alone shows that it was counted all the time. */
static inline bool row_is_whole(const struct row *row)
{
	return row->status == STATUS_OK && !row->statistic;
}

#endif
