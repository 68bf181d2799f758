// SPDX-License-Identifier: GPL-2.0-only
/* RFC 4180. */
#include "format/fields.h"

static void csv_separator(struct strbuf *text, enum field field)
{
	if (field)
		strbuf_char(text, ',');
}

static void csv_string(struct strbuf *text, const char *string)
{
	strbuf_field(text, string, ",");
}

static void csv_begin(struct output *output)
{
	static const struct field_writer writer = { csv_separator, csv_string, "", "\r\n" };

	fields_begin(output, &writer);
	for (size_t i = 0; i < NR_FIELDS; i++) {
		if (!fields_has(output->state, i))
			continue;
		csv_separator(&output->text, i);
		strbuf_string(&output->text, field_names[i]);
	}
	strbuf_string(&output->text, writer.end);
}

const struct format format_csv = {
	.name = "csv",
	.state_size = sizeof(struct fields),
	.traits = FORMAT_STATISTICS,
	.begin = csv_begin,
	.rows = fields_rows,
};
