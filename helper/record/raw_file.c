// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading raw files, one record at a time, and composing them. */
#include "record/raw_file.h"

/* The largest read of a group with the default limits is a fraction of this. */
#define MAX_RECORD (1U << 30)
#define CHUNK (1U << 20)

static bool raw_read_exactly(struct raw_reader *reader, void *data, size_t size)
{
	size_t got = fread(data, 1, size, reader->file);

	reader->offset += got;
	if (got == size)
		return true;
	if (ferror(reader->file))
		ctx_fail(reader->ctx, -errno, "cannot read it: %m");
	return false;
}

static bool raw_read_head(struct raw_reader *reader)
{
	if (!raw_read_exactly(reader, &reader->record, sizeof(reader->record)))
		return false;
	reader->at_header = !memcmp(&reader->record, RAW_MAGIC, sizeof(reader->record));
	return !reader->at_header;
}

/**
 * raw_reader_next() - read the next record into @reader
 *
 * Return: false at the end of the file, also within a record; at the start of another file; or
 * after a failure.
 */
bool raw_reader_next(struct raw_reader *reader)
{
	struct strbuf *payload = &reader->payload;
	size_t size;

	if (!raw_read_head(reader))
		return false;
	if (reader->record.size > MAX_RECORD || !reader->record.type) {
		ctx_fail(reader->ctx, -EBADMSG,
			 "it is damaged: a record has no type or an impossible size");
		return false;
	}
	size = reader->record.size + -reader->record.size % RAW_ALIGN;
	/* Grow in chunks, so that memory follows what the file has, not what a bad size claims. */
	for (payload->length = 0; payload->length < size || !payload->data;) {
		size_t chunk = min_u64(size - payload->length, CHUNK);

		if (!strbuf_reserve(payload, chunk) ||
		    !raw_read_exactly(reader, payload->data + payload->length, chunk))
			return false;
		payload->length += chunk;
	}
	return true;
}

/**
 * raw_reader_open() - read a file's header and description
 *
 * Return: 0 or a negative errno.
 */
int raw_reader_open(struct context *ctx, struct raw_reader *reader, FILE *file,
		    struct description *desc)
{
	struct raw_header header;

	*reader = (struct raw_reader){ .ctx = ctx, .file = file, .payload = STRBUF(ctx) };
	if (!raw_read_exactly(reader, &header, sizeof(header)) ||
	    memcmp(header.magic, RAW_MAGIC, sizeof(header.magic)) != 0)
		return ctx_fail_as(ctx, -EBADMSG, MSG_NOT_RAW_FILE, "not a perfgroup raw file");
	if (header.byte_order != RAW_BYTE_ORDER)
		return ctx_fail(ctx, -EINVAL,
				"written on a machine of the other byte order: report it there");
	if (header.version != RAW_VERSION && header.version != RAW_VERSION_FORMS)
		return ctx_fail(ctx, -EINVAL,
				"raw format %u is not one that this perfgroup knows: upgrade it",
				header.version);
	if (!raw_reader_next(reader) || reader->record.type != RECORD_DESCRIPTION)
		return ctx_fail(ctx, -EINVAL,
				"it is cut off, or damaged, before the end of its description");
	return description_parse(ctx, desc, reader->payload.data, reader->record.size);
}

/**
 * raw_reader_finish() - make sure that nothing follows the last record
 *
 * Return: 0 or a negative errno.
 */
int raw_reader_finish(struct raw_reader *reader)
{
	uintmax_t end = reader->offset - (reader->at_header ? sizeof(reader->record) : 0);

	if (!reader->at_header)
		raw_read_head(reader);
	if (reader->at_header)
		return ctx_fail(
			reader->ctx, -EBADMSG,
			"a second recording follows, and has not been reported: 'tail -c +%ju' gives it",
			end + 1);
	if (reader->offset > end)
		return ctx_fail(reader->ctx, -EBADMSG,
				"it is damaged: something follows the recording's %ju bytes", end);
	return ctx_error(reader->ctx);
}

/**
 * raw_reserve() - make room for a record, so that a datagram can be received straight into it
 *
 * Return: where its bytes go, or NULL with the failure recorded.
 */
void *raw_reserve(struct strbuf *out, size_t room)
{
	if (!strbuf_reserve(out, sizeof(struct raw_record) + room + RAW_ALIGN))
		return NULL;
	return out->data + out->length + sizeof(struct raw_record);
}

/**
 * raw_commit() - complete the record whose @size bytes are where raw_reserve() said
 */
void raw_commit(struct strbuf *out, enum record_type type, size_t size)
{
	static const char zeroes[RAW_ALIGN];
	struct raw_record record = { .type = type, .size = size };

	memcpy(out->data + out->length, &record, sizeof(record));
	out->length += sizeof(record) + size;
	strbuf_add(out, zeroes, -size % RAW_ALIGN);
}

/**
 * raw_write() - append a record
 */
void raw_write(struct strbuf *out, enum record_type type, const void *data, size_t size)
{
	void *room = raw_reserve(out, size);

	if (!room)
		return;
	memcpy(room, data, size);
	raw_commit(out, type, size);
}

/**
 * raw_write_header() - append what a file starts with
 */
void raw_write_header(struct strbuf *out, const struct description *desc)
{
	struct raw_header header = { .byte_order = RAW_BYTE_ORDER, .version = RAW_VERSION };
	struct strbuf text = STRBUF(out->ctx);

	if (desc->compact || description_is_sampled(desc))
		header.version = RAW_VERSION_FORMS;
	memcpy(header.magic, RAW_MAGIC, sizeof(header.magic));
	strbuf_add(out, &header, sizeof(header));
	description_write(desc, &text);
	raw_write(out, RECORD_DESCRIPTION, strbuf_finish(&text), text.length);
	strbuf_release(&text);
}
