// SPDX-License-Identifier: GPL-2.0-only
/* The words that several formats use for a row. */
#include <inttypes.h>

#include "report/row.h"

/* The flags that say something went wrong, rather than how the counting is done. */
#define TROUBLE (ROW_GAP | ROW_PARTIAL | ROW_LATE | ROW_STALE | ROW_DETACHED)

const char *row_status(const struct row *row)
{
	static const char *const names[] = { "ok",   "scaled",	      "not-counted",
					     "gone", "not-supported", "error" };

	return names[row->status];
}

const char *row_no_value(const struct row *row)
{
	if (row->status == STATUS_NOT_SUPPORTED)
		return "<not supported>";
	return row->status == STATUS_ERROR ? "<error>" : "<not counted>";
}

/* The share of the time that was counted. Two decimals never round it up to all. */
double row_share(const struct row *row)
{
	double share;

	if (row->running_ns >= row->enabled_ns)
		return row->has_value;
	share = (double)row->running_ns / (double)row->enabled_ns;
	return share < 0.9999 ? share : 0.9999;
}

static void add_word(struct text *text, size_t start, const char *word)
{
	if (text->length > start)
		text_char(text, ' ');
	text_string(text, word);
}

void row_flags(struct text *text, uint32_t flags)
{
	static const char *const names[] = { "gap",	 "partial", "late",	  "stale",
					     "detached", "spread",  "attributed", "other" };
	size_t start = text->length;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (flags >> i & 1)
			add_word(text, start, names[i]);
	}
}

/* For the formats without keys of their own: all that is unusual. Valid until the next call. */
const char *row_remarks(const struct row *row)
{
	static struct text text;

	text.length = 0;
	if (row->flags & TROUBLE)
		row_flags(&text, row->flags & TROUBLE);
	if (row->statistic)
		add_word(&text, 0, row->statistic);
	if (row->status == STATUS_GONE)
		add_word(&text, 0, "gone");
	if (row->event && row->event->braced && !row->together && row->has_value)
		add_word(&text, 0, "not-together");
	if (row->missed) {
		add_word(&text, 0, "missed=");
		text_u64(&text, row->missed);
	}
	if (row->lost) {
		add_word(&text, 0, "lost=");
		text_u64(&text, row->lost);
	}
	if (row->flags & ROW_OVERFLOW) {
		add_word(&text, 0, "ip=");
		text_printf(&text, "0x%" PRIx64, row->ip);
	}
	return text.length ? text_finish(&text) : "";
}

/* "CPU0", "sh-12", "CPU0 a/b" or nothing, not yet escaped. */
void row_who(struct text *text, const struct row *row)
{
	size_t start = text->length;

	if (row->line->cpu >= 0) {
		text_string(text, "CPU");
		text_u64(text, row->line->cpu);
	}
	if (row->comm || row->cgroup)
		add_word(text, start, row->comm ?: row->cgroup);
	if (row->line->kind == LINE_THREAD) {
		text_char(text, '-');
		text_u64(text, row->line->tid);
	}
}

void row_value(struct text *text, const struct row *row, void (*inexact)(struct text *, double))
{
	if (row->is_count)
		text_u64(text, row->count);
	else
		inexact(text, row->value);
}
