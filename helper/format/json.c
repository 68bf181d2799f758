// SPDX-License-Identifier: GPL-2.0-only
/* An object a line. */
#include "format/fields.h"

static void json_key(struct strbuf *text, enum field field)
{
	strbuf_printf(text, "%c\"%s\":", field ? ',' : '{', field_names[field]);
}

static void json_begin(struct output *output)
{
	static const struct field_writer writer = { json_key, strbuf_json, "null", "}\n" };

	fields_begin(output, &writer);
}

const struct format format_json = {
	.name = "json",
	.state_size = sizeof(struct fields),
	.traits = FORMAT_STATISTICS,
	.begin = json_begin,
	.rows = fields_rows,
};
