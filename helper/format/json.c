// SPDX-License-Identifier: GPL-2.0-only
/* An object a line. */
#include "format/fields.h"

static void json_key(struct strbuf *text, size_t index)
{
	strbuf_string(text, index ? ",\"" : "{\"");
	strbuf_string(text, field_names[index]);
	strbuf_string(text, "\":");
}

static void json_row(struct output *output, const struct row *row)
{
	static const struct field_writer writer = { json_key, strbuf_json, "null" };

	fields_write(output, row, &writer);
	strbuf_string(&output->text, "}\n");
}

const struct format format_json = {
	.name = "json",
	.state_size = sizeof(struct fields_state),
	.takes_repeats = true,
	.begin = fields_begin,
	.row = json_row,
};
