// SPDX-License-Identifier: GPL-2.0-only
/* RFC 4180. */
#include "format/fields.h"

static void csv_separator(struct text *text, size_t index)
{
	if (index)
		text_char(text, ',');
}

/* A spreadsheet runs text that starts like a formula, unless an apostrophe comes first. */
static void csv_string(struct text *text, const char *string)
{
	char first = string[strspn(string, " ")];
	char *inert = first && strchr("=+-@", first) ? xprintf("'%s", string) : NULL;

	text_field(text, inert ?: string, ",");
	xfree(inert);
}

static void csv_begin(struct output *output)
{
	for (size_t i = 0; i < NR_FIELDS; i++) {
		csv_separator(&output->text, i);
		text_string(&output->text, field_names[i]);
	}
	text_string(&output->text, "\r\n");
}

static void csv_row(struct output *output, const struct row *row)
{
	static const struct field_writer writer = { csv_separator, csv_string, "" };

	fields_write(output, row, &writer);
	text_string(&output->text, "\r\n");
}

const struct format format_csv = {
	.name = "csv",
	.takes_repeats = true,
	.begin = csv_begin,
	.row = csv_row,
};
