// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup dump */
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>

#include "cmd/keep.h"
#include "cmd/option_parser.h"
#include "cmd/subcommands.h"
#include "record/excerpt.h"
#include "record/raw_file.h"
#include "run/loop.h"

/* The module waits for no reader, so one that is held up may have to start again. */
#define ATTEMPTS 3

/* A tick reaches the history within this time. */
#define FLUSH_NS (100 * NS_PER_MS)

/* How far one group's history has been read. */
struct history_cursor {
	struct perfgroup_history request;
	struct strbuf piece;
	size_t at; /* in @piece */
	uint64_t end; /* the position at which the history ended when the dump began */
	uint64_t passed; /* by the datagrams that have been taken; UINT64_MAX after the last */
};

struct dump {
	struct context *ctx;
	struct description desc;
	struct history_cursor *cursors; /* by group */
	struct excerpt *excerpt;
	uint64_t ticks; /* that are wanted */
	bool has_stopped; /* it was disabled, or its tasks had ended */
	bool has_counted; /* ever */
	uint64_t after, last; /* rows are of the ticks after the one, up to the other */
};

/* Takes each group's baseline, and chooses the time that all of them have. */
static void dump_begin(struct dump *dump)
{
	struct strbuf record = STRBUF(dump->ctx);

	dump->after = 0;
	dump->last = UINT64_MAX;
	for (size_t i = 0; i < dump->desc.nr_groups; i++) {
		struct record_read read = { .id = dump->desc.groups[i].id };
		struct history_cursor *cursor = &dump->cursors[i];
		struct perfgroup_history *request = &cursor->request;

		*request = (struct perfgroup_history){ .id = read.id };
		cursor->piece.ctx = dump->ctx;
		device_read_history(dump->ctx, request, &cursor->piece);
		die_if_failed(dump->ctx);
		dump->desc.compact = request->forms & PERFGROUP_FORM_COMPACT;
		dump->has_counted = request->baseline_size;
		cursor->at = request->baseline_size;
		cursor->end = request->end;
		cursor->passed = request->baseline_tick;
		dump->after = max_u64(dump->after, request->baseline_tick);
		dump->last = min_u64(dump->last, request->passed);
		strbuf_add(strbuf_reset(&record), &read, sizeof(read));
		strbuf_add(&record, cursor->piece.data, cursor->at);
		excerpt_add(dump->excerpt, RECORD_BASELINE, record.data, record.length);
	}
	strbuf_release(&record);
	dump->after = max_u64(dump->after, sub_or_zero(dump->last, dump->ticks));
}

/* Takes a group's next datagram. Returns as device_read_history(). */
static int dump_advance(struct dump *dump, struct history_cursor *cursor)
{
	const struct nlmsghdr *header = (const void *)(cursor->piece.data + cursor->at);
	const struct nlattr *attr;

	if (cursor->at == cursor->piece.length && cursor->request.position >= cursor->end) {
		cursor->passed = UINT64_MAX;
		return 0;
	}
	if (cursor->at == cursor->piece.length) {
		cursor->at = 0;
		return device_read_history(dump->ctx, &cursor->request, &cursor->piece);
	}
	mnl_attr_for_each(attr, header, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == PERFGROUP_A_PASSED)
			cursor->passed = mnl_attr_get_u64(attr);
	}
	cursor->at += header->nlmsg_len;
	excerpt_add(dump->excerpt, RECORD_DATAGRAM, header, header->nlmsg_len);
	excerpt_trim(dump->excerpt, dump->after, SIZE_MAX);
	return ctx_error(dump->ctx);
}

/* Readers do not wait long for a group that lags, so the groups' datagrams are merged by time. */
static int dump_merge(struct dump *dump)
{
	int error = 0;

	while (!error) {
		struct history_cursor *next = dump->cursors;

		for (size_t i = 1; i < dump->desc.nr_groups; i++)
			next = dump->cursors[i].passed < next->passed ? &dump->cursors[i] : next;
		if (next->passed == UINT64_MAX)
			break;
		error = dump_advance(dump, next);
	}
	return error;
}

/* All of it is taken before any is written, so that a slow disk or pipe loses nothing. */
static void dump_take(struct dump *dump)
{
	dump->cursors = ctx_alloc(dump->ctx, dump->desc.nr_groups * sizeof(*dump->cursors));
	for (int i = 0; i < ATTEMPTS; i++) {
		excerpt_free(dump->excerpt);
		dump->excerpt = excerpt_new(dump->ctx, &dump->desc);
		die_if_failed(dump->ctx);
		dump_begin(dump);
		if (!dump_merge(dump))
			return;
		die_if_failed(dump->ctx);
	}
	die(dump->ctx, "the history of '%s' moves faster than it can be read: disable it first",
	    dump->desc.name);
}

/*
 * What has stopped may have counts since its last tick, which only a read has. But the history of
 * tasks goes on for a tick after their end, and a read's time would be long after that.
 */
static bool dump_take_rest(struct dump *dump, const struct kept *kept)
{
	uint32_t flags = kept_status(dump->ctx, kept).flags;
	uint64_t behind = sub_or_zero(clock_host_ns(dump->ctx),
				      max_u64(dump->last, dump->after) * dump->desc.interval);
	struct strbuf record = STRBUF(dump->ctx);

	if (!dump->has_stopped ||
	    (flags & PERFGROUP_STATUS_ENABLED &&
	     (!(flags & PERFGROUP_STATUS_GONE) || behind > dump->desc.interval + FLUSH_NS)))
		return false;
	for (size_t i = 0; i < dump->desc.nr_groups; i++) {
		struct record_read read = { .id = dump->desc.groups[i].id };

		strbuf_add(strbuf_reset(&record), &read, sizeof(read));
		if (!device_read(dump->ctx, read.id, false, &record))
			excerpt_add(dump->excerpt, RECORD_FINAL, record.data, record.length);
	}
	return true;
}

static void dump_put(void *data, enum record_type type, const void *bytes, size_t size)
{
	struct outlet *outlet = data;

	raw_write(&outlet->output.text, type, bytes, size);
	outlet_write_if_full(outlet);
	loop_drain();
}

int run_dump(struct context *ctx, const struct options *options)
{
	struct dump dump = { .ctx = ctx };
	const struct description *desc = &dump.desc;
	struct options as_raw = *options;
	struct perfgroup_status status;
	struct output_config config;
	struct outlet outlet;
	struct record_start start;
	struct kept kept;
	bool has_rest;

	as_raw.format = "raw";
	if (!options->output.path)
		die(ctx, "dump writes a raw file: give -o FILE");
	config = settings_for_output(ctx, &as_raw);
	if (!kept_find(ctx, options_operand(ctx, options, "the name"), &kept))
		kept_describe(ctx, &kept, &dump.desc);
	topology_read(ctx, &dump.desc.topology);
	die_if_failed(ctx);
	status = kept_status(ctx, &kept);
	if (!desc->history || !desc->interval)
		die(ctx, "'%s' keeps no history: create it with --history", kept.name);
	dump.ticks = (min_u64(options->last ?: UINT64_MAX, desc->history) - 1) / desc->interval + 1;
	dump.has_stopped = !(status.flags & PERFGROUP_STATUS_ENABLED) ||
			   status.flags & PERFGROUP_STATUS_GONE;
	dump_take(&dump);
	has_rest = dump_take_rest(&dump, &kept);
	if (dump.last <= dump.after && (!has_rest || !dump.has_counted))
		die(ctx, "'%s' has no tick in its history", desc->name);
	outlet_open(ctx, &outlet, &config, desc, OUTPUT_TIMED);
	die_if_failed(ctx);
	start = (struct record_start){ .flags = START_DELTAS | START_STREAMED,
				       .time_ns = desc->start,
				       .tick = desc->start / desc->interval,
				       .baseline_tick = dump.after };
	excerpt_play(dump.excerpt, clock_stamp(ctx, &start), has_rest ? UINT64_MAX : dump.last,
		     dump_put, &outlet);
	outlet_close(&outlet);
	if (status.flags & PERFGROUP_STATUS_HISTORY_CUT)
		keep_note_short_history(ctx, kept.name, &status);
	dump.last = max_u64(dump.last, dump.after);
	if ((dump.last - dump.after) * desc->interval < options->last)
		ctx_note(ctx, "the history of '%s' has only the last %.3g s", kept.name,
			 (double)((dump.last - dump.after) * desc->interval) / 1e9);
	excerpt_free(dump.excerpt);
	return 0;
}
