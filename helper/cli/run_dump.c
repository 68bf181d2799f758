// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup dump */
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>

#include "cli/keep.h"
#include "cli/subcommands.h"
#include "report/excerpt.h"
#include "report/raw_file.h"

/* The module waits for no reader, so one that is held up may have to start again. */
#define ATTEMPTS 3

/* How far one group's history has been read. */
struct lane {
	struct perfgroup_history request;
	struct strbuf piece;
	size_t at; /* in @piece */
	uint64_t end; /* the position at which the history ended when the dump began */
	uint64_t passed; /* by the datagrams that have been taken; UINT64_MAX after the last */
};

struct dump {
	struct context *ctx;
	struct description desc;
	struct lane *lanes; /* by group */
	struct excerpt *excerpt;
	uint64_t ticks; /* that are wanted */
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
		struct lane *lane = &dump->lanes[i];
		struct perfgroup_history *request = &lane->request;

		*request = (struct perfgroup_history){ .id = read.id };
		lane->piece.ctx = dump->ctx;
		device_read_history(dump->ctx, request, &lane->piece);
		die_if_failed(dump->ctx);
		lane->at = request->baseline_size;
		lane->end = request->end;
		lane->passed = request->baseline_tick;
		dump->after = max_u64(dump->after, request->baseline_tick);
		dump->last = min_u64(dump->last, request->passed);
		strbuf_add(strbuf_reset(&record), &read, sizeof(read));
		strbuf_add(&record, lane->piece.data, lane->at);
		excerpt_add(dump->excerpt, RECORD_BASELINE, record.data, record.length);
	}
	strbuf_release(&record);
	dump->after = max_u64(dump->after, sub_or_zero(dump->last, dump->ticks));
}

/* Takes a group's next datagram. Returns as device_read_history(). */
static int dump_advance(struct dump *dump, struct lane *lane)
{
	const struct nlmsghdr *header = (const void *)(lane->piece.data + lane->at);
	const struct nlattr *attr;

	if (lane->at == lane->piece.length && lane->request.position >= lane->end) {
		lane->passed = UINT64_MAX;
		return 0;
	}
	if (lane->at == lane->piece.length) {
		lane->at = 0;
		return device_read_history(dump->ctx, &lane->request, &lane->piece);
	}
	mnl_attr_for_each(attr, header, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == PERFGROUP_A_PASSED)
			lane->passed = mnl_attr_get_u64(attr);
	}
	lane->at += header->nlmsg_len;
	excerpt_add(dump->excerpt, RECORD_DATAGRAM, header, header->nlmsg_len);
	excerpt_trim(dump->excerpt, dump->after, SIZE_MAX);
	return ctx_error(dump->ctx);
}

/* Readers do not wait long for a group that lags, so the groups' datagrams are merged by time. */
static int dump_merge(struct dump *dump)
{
	int error = 0;

	while (!error) {
		struct lane *next = dump->lanes;

		for (size_t i = 1; i < dump->desc.nr_groups; i++)
			next = dump->lanes[i].passed < next->passed ? &dump->lanes[i] : next;
		if (next->passed == UINT64_MAX)
			break;
		error = dump_advance(dump, next);
	}
	return error;
}

/* All of it is taken before any is written, so that a slow disk or pipe loses nothing. */
static void dump_take(struct dump *dump)
{
	dump->lanes = ctx_alloc(dump->ctx, dump->desc.nr_groups * sizeof(*dump->lanes));
	for (int i = 0; i < ATTEMPTS; i++) {
		excerpt_free(dump->excerpt);
		dump->excerpt = excerpt_new(dump->ctx, &dump->desc);
		die_if_failed(dump->ctx);
		dump_begin(dump);
		if (dump->last <= dump->after)
			die(dump->ctx, "'%s' has no tick in its history", dump->desc.name);
		if (!dump_merge(dump))
			return;
		die_if_failed(dump->ctx);
	}
	die(dump->ctx, "the history of '%s' moves faster than it can be read: disable it first",
	    dump->desc.name);
}

static void dump_put(void *data, enum record_type type, const void *bytes, size_t size)
{
	struct output *output = data;

	raw_write(&output->text, type, bytes, size);
	output_write_if_full(output);
}

int run_dump(struct context *ctx, const struct options *options)
{
	struct dump dump = { .ctx = ctx };
	const struct description *desc = &dump.desc;
	struct options as_raw = *options;
	struct perfgroup_status status;
	struct output_config config;
	struct output output;
	struct kept kept;

	as_raw.format = "raw";
	if (!options->path)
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
	dump_take(&dump);
	output_open(ctx, &output, &config, desc, OUTPUT_TIMED);
	die_if_failed(ctx);
	excerpt_play(dump.excerpt,
		     (struct record_start){ .flags = START_DELTAS | START_STREAMED,
					    .time_ns = desc->start,
					    .tick = desc->start / desc->interval,
					    .baseline_tick = dump.after },
		     dump.last, dump_put, &output);
	output_close(&output);
	if (status.flags & PERFGROUP_STATUS_HISTORY_CUT)
		keep_note_short_history(ctx, kept.name, &status);
	if ((dump.last - dump.after) * desc->interval < options->last)
		ctx_note(ctx, "the history of '%s' has only the last %.3g s", kept.name,
			 (double)((dump.last - dump.after) * desc->interval) / 1e9);
	excerpt_free(dump.excerpt);
	return 0;
}
