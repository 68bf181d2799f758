// SPDX-License-Identifier: GPL-2.0-only
/* An object a line. */
#include "format/fields.h"

static void json_key(struct text *text, size_t index)
{
	text_string(text, index ? ",\"" : "{\"");
	text_string(text, field_names[index]);
	text_string(text, "\":");
}

static void json_row(struct output *output, const struct row *row)
{
	static const struct field_writer writer = { json_key, text_json, "null" };

	fields_write(output, row, &writer);
	text_string(&output->text, "}\n");
}

const struct format format_json = { .name = "json", .takes_repeats = true, .row = json_row };
