/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FORMAT_ROW_TEXT_H
#define FORMAT_ROW_TEXT_H

#include "report/row.h"

const char *row_status(const struct row *row);
const char *row_no_value(const struct row *row);
double row_share(const struct row *row);
void row_flags(struct strbuf *text, uint32_t flags);
const char *row_remarks(struct strbuf *text, const struct row *row);
void row_who(struct strbuf *text, const struct row *row);

/* Appends a row's value, using @inexact unless it is an integer. */
static inline void row_value(struct strbuf *text, const struct row *row,
			     void (*inexact)(struct strbuf *text, double number))
{
	if (row->is_integer)
		strbuf_wide(text, row->sum.scaled);
	else
		inexact(text, row->value);
}

/* Appends row_share() in percent. */
static inline void row_percent(struct strbuf *text, const struct row *row)
{
	if (row->status == STATUS_OK && !row->statistic)
		strbuf_string(text, "100.00");
	else
		strbuf_fixed(text, 100 * row_share(row));
}

#endif
