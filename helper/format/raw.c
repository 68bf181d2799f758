// SPDX-License-Identifier: GPL-2.0-only
/* Writing records as they come. It has no rows: the session hands it the records. */
#include "report/raw.h"

/* Room for a record's bytes, so that a datagram can be received straight into it. */
void *raw_reserve(struct output *output, size_t room)
{
	struct text *text = &output->text;

	room += sizeof(struct raw_record) + RAW_ALIGN;
	if (text->capacity - text->length <= room)
		output_write(output);
	if (text->capacity <= room)
		text_grow(text, 2 * room);
	return text->data + text->length + sizeof(struct raw_record);
}

void raw_commit(struct output *output, enum record_type type, size_t size)
{
	static const char zeroes[RAW_ALIGN];
	struct raw_record record = { .type = type, .size = size };
	struct text *text = &output->text;

	memcpy(text->data + text->length, &record, sizeof(record));
	text->length += sizeof(record) + size;
	text_add(text, zeroes, -size % RAW_ALIGN);
}

void raw_add(struct output *output, enum record_type type, const void *data, size_t size)
{
	memcpy(raw_reserve(output, size), data, size);
	raw_commit(output, type, size);
}

static void raw_begin(struct output *output)
{
	struct raw_header header = { .byte_order = RAW_BYTE_ORDER, .version = RAW_VERSION };

	memcpy(header.magic, RAW_MAGIC, sizeof(header.magic));
	text_add(&output->text, &header, sizeof(header));
	layout_write(output->layout, &output->scratch);
	raw_add(output, RECORD_DESCRIPTION, output->scratch.data, output->scratch.length);
}

const struct format format_raw = { .name = "raw", .begin = raw_begin };
