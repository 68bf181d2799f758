// SPDX-License-Identifier: GPL-2.0-only
/* Reading a raw file, one record at a time. */
#include "report/raw.h"
#include "lib/stream/delta_tracker.h"

/* The largest read of a group with the default limits is a fraction of this. */
#define MAX_RECORD (1U << 30)
#define CHUNK (1U << 20)

struct replay {
	FILE *file;
	struct raw_record record;
	struct text payload;
};

static bool read_exactly(FILE *file, void *data, size_t size)
{
	if (fread(data, 1, size, file) == size)
		return true;
	if (ferror(file))
		die("cannot read it: %m");
	return false;
}

/* Memory follows what the file really has, not what a damaged size claims. */
static bool next_record(struct replay *replay)
{
	struct text *payload = &replay->payload;
	size_t size;

	if (!read_exactly(replay->file, &replay->record, sizeof(replay->record)))
		return false;
	if (replay->record.size > MAX_RECORD || !replay->record.type)
		die("it is damaged: a record has no type or an impossible size");
	size = replay->record.size + -replay->record.size % RAW_ALIGN;
	for (payload->length = 0; payload->length < size || !payload->data;) {
		size_t chunk = min_u64(size - payload->length, CHUNK);

		if (payload->capacity - payload->length <= chunk)
			text_grow(payload, chunk);
		if (!read_exactly(replay->file, payload->data + payload->length, chunk))
			return false;
		payload->length += chunk;
	}
	return true;
}

static void read_header(struct replay *replay, struct layout *layout)
{
	struct raw_header header;

	if (!read_exactly(replay->file, &header, sizeof(header)) ||
	    memcmp(header.magic, RAW_MAGIC, sizeof(header.magic)) != 0)
		die("not a perfgroup raw file; '--format raw' writes them");
	if (header.byte_order != RAW_BYTE_ORDER)
		die("written on a machine of the other byte order: report it there");
	if (header.version != RAW_VERSION)
		die("raw format %u is not one that this perfgroup knows: upgrade it",
		    header.version);
	if (!next_record(replay) || replay->record.type != RECORD_DESCRIPTION)
		die("it is cut off, or damaged, before the end of its description");
	layout_parse(layout, replay->payload.data, replay->record.size);
}

/* Returns false if an event could not be counted. */
bool raw_replay(FILE *file, struct output *output, const struct options *options)
{
	struct layout *layout = xalloc(sizeof(*layout));
	struct replay replay = { .file = file };
	struct tally *tally;
	bool ended = false;

	read_header(&replay, layout);
	output_open(output, layout, options, layout->interval || layout_is_sampled(layout), false);
	tally = tally_new(layout, output);
	while (!ended && !output->closed && next_record(&replay)) {
		tally_feed(tally, replay.record.type, replay.payload.data, replay.record.size);
		ended = replay.record.type == RECORD_END;
	}
	if (!ended && !output->closed) {
		tally_cut_short(tally);
		note("warning: the file is cut off; its whole records have been reported");
	}
	tally_free(tally);
	xfree(replay.payload.data);
	return output_close(output);
}
