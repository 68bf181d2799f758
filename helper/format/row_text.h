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
void row_value(struct strbuf *text, const struct row *row,
	       void (*inexact)(struct strbuf *text, double number));

#endif
