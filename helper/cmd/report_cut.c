// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup report --format raw: some of a raw file's time, events and cgroups as a new one. */
#include "cmd/report.h"
#include "record/excerpt.h"
#include "record/sieve.h"
#include "run/loop.h"
#include "run/outlet.h"

struct cut {
	struct outlet outlet;
	struct sieve *sieve;
	struct excerpt *excerpt; /* only if the time is cut */
	struct extent extent;
	struct stamped_start stamped;
	struct strbuf
		reading_before; /* the latest RECORD_RESCTRL before the time that is cut out */
	bool has_reading_after;
};

/* The sieve writes the header. */
static const struct format format_cut = { .name = "raw", .traits = FORMAT_ONE_PIECE };

static void cut_put(void *data, enum record_type type, const void *bytes, size_t size)
{
	struct cut *cut = data;

	/* A trigger's words can name what is left out. */
	if (type != RECORD_TRIGGER)
		sieve_put(cut->sieve, type, bytes, size);
	outlet_write_if_full(&cut->outlet);
	loop_drain();
}

/* Of resctrl's readings, the ticks need those in their time, and one on either side. */
static void cut_gather_reading(struct cut *cut, const struct record_resctrl *reading, size_t size)
{
	uint64_t origin = cut->stamped.start.origin_ns,
		 interval = cut->outlet.output.desc->interval;
	uint64_t tick = origin ? sub_or_zero(reading->time_ns, origin) / interval : 0;

	if (!origin || tick + 1 < cut->extent.first_tick) {
		strbuf_add(strbuf_reset(&cut->reading_before), reading, size);
		return;
	}
	if (cut->reading_before.length)
		cut_put(cut, RECORD_RESCTRL, cut->reading_before.data, cut->reading_before.length);
	cut->reading_before.length = 0;
	if (!cut->has_reading_after)
		cut_put(cut, RECORD_RESCTRL, reading, size);
	cut->has_reading_after |= tick > cut->extent.last_tick;
}

static void cut_gather(void *data, enum record_type type, const void *bytes, size_t size)
{
	struct cut *cut = data;

	if (type == RECORD_START) {
		memcpy(&cut->stamped, bytes, min_u64(size, sizeof(cut->stamped)));
		if (size <= offsetof(struct stamped_start, boottime_ns))
			cut->stamped.monotonic_ns = cut->stamped.boottime_ns =
				cut->stamped.start.time_ns;
	}
	if (type == RECORD_RESCTRL && size >= sizeof(struct record_resctrl))
		cut_gather_reading(cut, bytes, size);
	if ((type == RECORD_PAUSED && size < sizeof(uint64_t)) ||
	    excerpt_passed(cut->excerpt) >= cut->extent.last_tick)
		return;
	excerpt_add(cut->excerpt, type, bytes, size);
	excerpt_trim(cut->excerpt, cut->extent.first_tick - 1, SIZE_MAX);
}

static void cut_time(struct cut *cut, struct raw_reader *reader, const struct description *desc)
{
	struct record_start *start = &cut->stamped.start;

	cut->excerpt = excerpt_new(reader->ctx, desc);
	if (!cut->excerpt)
		return;
	report_feed(reader, cut_gather, cut);
	start->baseline_tick = max_u64(start->baseline_tick, cut->extent.first_tick - 1);
	if (!ctx_error(reader->ctx))
		excerpt_play(cut->excerpt, cut->stamped, cut->extent.last_tick, cut_put, cut);
	excerpt_free(cut->excerpt);
}

/**
 * report_cut() - write what @config selects of a raw file as a new one
 */
void report_cut(struct context *ctx, FILE *file, const struct output_config *config)
{
	struct output_config rows = *config, bytes = { .format = &format_cut,
						       .path = config->path,
						       .fd = config->fd,
						       .append = config->append };
	struct raw_reader reader;
	struct description desc;
	struct output selected;
	struct cut cut = { .reading_before = STRBUF(ctx) };

	/* This pass also finds any damage, before anything is written. */
	rows.format = &format_csv;
	cut.extent = report_extent(ctx, file, &rows, "--format raw");
	if (ctx_error(ctx) || raw_reader_open(ctx, &reader, file, &desc) ||
	    output_init(ctx, &selected, &rows, &desc, 0))
		return;
	if (config->selection.time_range && (!cut.extent.has_ticks || !desc.interval))
		ctx_fail(ctx, -EINVAL, "there are no intervals in that time to cut out");
	if (ctx_error(ctx) || outlet_open(ctx, &cut.outlet, &bytes, &desc, 0))
		return;
	cut.sieve = sieve_new(&cut.outlet.output.text, selected.desc, selected.stages.shown);
	if (cut.sieve && config->selection.time_range)
		cut_time(&cut, &reader, &desc);
	else if (cut.sieve)
		report_feed(&reader, cut_put, &cut);
	sieve_free(cut.sieve);
	outlet_close(&cut.outlet);
}
