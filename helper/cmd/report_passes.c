// SPDX-License-Identifier: GPL-2.0-only
/* Going through a raw file for something other than its rows. */
#include "cmd/report.h"
#include "record/decoder.h"

static bool record_is_sound(struct raw_reader *reader)
{
	enum record_type type = reader->record.type;
	struct decoder decoder;

	if (type != RECORD_DATAGRAM && type != RECORD_BASELINE && type != RECORD_FINAL)
		return true;
	decoder_init(reader->ctx, &decoder);
	decoder_open(&decoder, type, reader->payload.data, reader->record.size);
	while (decoder_next(&decoder))
		decoder.nr_steps = 0;
	decoder_release(&decoder);
	return !ctx_error(reader->ctx);
}

/**
 * report_feed() - give @take all the records of a recording that has been opened
 *
 * Each has been through a decoder, so its sizes can be trusted.
 */
void report_feed(struct raw_reader *reader, record_handler *take, void *data)
{
	while (!ctx_error(reader->ctx) && raw_reader_next(reader) && record_is_sound(reader)) {
		take(data, reader->record.type, reader->payload.data, reader->record.size);
		if (reader->record.type == RECORD_END) {
			raw_reader_finish(reader);
			return;
		}
	}
	if (!ctx_error(reader->ctx))
		ctx_note(reader->ctx, RAW_CUT_OFF);
}

static void extent_take_start(void *data, uint64_t wall_ns)
{
}

static void extent_take_rows(void *data, const struct row_set *set)
{
}

static void extent_take_tick(void *data, const struct tick_summary *summary)
{
	struct extent *extent = data;

	extent->first_tick = extent->has_ticks ? extent->first_tick : summary->tick;
	extent->has_ticks = true;
	extent->last_tick = summary->tick;
	extent->end_ns = summary->time_ns + summary->zero_ns;
}

/**
 * report_extent() - find the ticks that are in the range of time of @config, and rewind @file
 * @why: the option that needs this
 */
struct extent report_extent(struct context *ctx, FILE *file, const struct output_config *config,
			    const char *why)
{
	static const struct row_ops ops = { extent_take_start, extent_take_rows, extent_take_tick };
	struct output_config times = { .format = &format_csv,
				       .clock = config->clock,
				       .selection.time_range = config->selection.time_range,
				       .selection.end_ns = config->selection.end_ns };
	struct pipeline *pipeline = NULL;
	struct raw_reader reader = {};
	struct extent extent = {};
	off_t start = ftello(file);
	struct description desc;
	struct output output;

	if (start < 0)
		ctx_fail(ctx, -ESPIPE, "%s reads the recording twice: give it a file, not a pipe",
			 why);
	else if (!raw_reader_open(ctx, &reader, file, &desc) &&
		 !output_init(ctx, &output, &times, &desc, 0))
		pipeline = pipeline_new(ctx, &desc, &output.stages, &ops, &extent);
	while (pipeline && reader.record.type != RECORD_END && !ctx_error(ctx) &&
	       raw_reader_next(&reader)) {
		if (reader.record.type != RECORD_TRIGGER)
			pipeline_feed(pipeline, reader.record.type, reader.payload.data,
				      reader.record.size);
	}
	if (!ctx_error(ctx) && reader.record.type != RECORD_END)
		pipeline_cut_short(pipeline);
	pipeline_free(pipeline);
	if (!ctx_error(ctx) && fseeko(file, start, SEEK_SET))
		ctx_fail(ctx, -errno, "cannot read it again: %m");
	return extent;
}
