// SPDX-License-Identifier: GPL-2.0-only
/* Stepping a reader from the command's loop, as fast as the outlet takes its records. */
#include <unistd.h>

#include "kernel/device.h"
#include "run/session.h"

/* Overflows have no tick that others could lag behind. */
static void session_count_ticks(struct session *session, const void *datagram, size_t size)
{
	uint64_t newest = tick_counter_add(&session->ticks, datagram, size);
	uint64_t complete = session->reader.desc->interval ? tick_counter_passed(&session->ticks) :
							     newest;

	tick_counter_take(&session->ticks, session->reader.start.baseline_tick);
	interval_limit_take(&session->ticks_left, tick_counter_take(&session->ticks, complete));
}

static void session_take_record(void *data, enum record_type type, const void *bytes, size_t size)
{
	struct session *session = data;
	struct outlet *outlet = session->outlet;

	if (session->extra.take_record)
		session->extra.take_record(session->extra.data, type, bytes, size);
	if (outlet->pipeline)
		pipeline_feed(outlet->pipeline, type, bytes, size);
	else if (type == RECORD_DATAGRAM && session->reader.start.limit)
		session_count_ticks(session, bytes, size);
	/* The run can still fail after its baseline, and must then leave the file as it was. */
	if (type != RECORD_BASELINE && type != RECORD_PAUSED)
		outlet_write_if_full(outlet);
}

/**
 * session_open() - get ready to read the groups that @outlet describes
 * @streamed: subscribe. If they are counting already, a baseline has to follow.
 *
 * Return: 0 or a negative errno.
 */
int session_open(struct session *session, struct outlet *outlet, bool streamed)
{
	struct output *output = &outlet->output;
	bool is_raw = output_takes_records(output);

	*session = (struct session){ .outlet = outlet };
	session->reader = (struct reader){
		.ctx = output->ctx,
		.desc = output->desc,
		.take = session_take_record,
		.data = session,
		.raw = is_raw ? &output->text : NULL,
		.is_quiet = output_is(output, FORMAT_REDRAWN) && isatty(output->fd),
		.start.limit = is_raw ? output->config.max_intervals : 0,
	};
	session->ticks_left = interval_limit_of(session->reader.start.limit, 0);
	if (!outlet_begin_run(outlet) &&
	    !tick_counter_init(output->ctx, &session->ticks, output->desc) && streamed)
		reader_subscribe(&session->reader, output->stages.module_every ?: 1);
	return ctx_error(output->ctx);
}

/**
 * session_join() - take the baseline of a kept group, so that the first rows are as long as the rest
 */
void session_join(struct session *session)
{
	const struct pipeline_config *stages = &session->outlet->output.stages;

	reader_join(&session->reader, stages->deltas.totals ? 1 : stages->slice.every ?: 1);
}

static enum ending session_ending(struct session *session)
{
	const struct pipeline *pipeline = session->outlet->pipeline;
	unsigned int news = session->reader.news;

	if (ctx_error(session->reader.ctx) || outlet_is_closed(session->outlet) ||
	    news & READER_EXHAUSTED ||
	    (pipeline ? pipeline_is_done(pipeline) :
			interval_limit_is_reached(&session->ticks_left)))
		return ENDED_BY_LIMIT;
	return news || (pipeline && pipeline_has_ended(pipeline)) ? ENDED_BY_TARGET : NOT_ENDED;
}

/* However much is waiting, the count has to end with the command. */
static void session_catch_up(struct session *session)
{
	for (size_t steps = 0; steps < READER_BURST; steps++) {
		if (outlet_is_blocked(session->outlet))
			return;
		monitor_step(loop.monitor);
		if (!reader_step(&session->reader) || (loop.command.pid && loop_poll(NULL, 0, 0)))
			return;
	}
}

/**
 * session_run() - begin the rows, and pass samples on until something ends the count, or fails
 */
enum ending session_run(struct session *session)
{
	enum {
		SAMPLES,
		DEVICE,
		EXTRA,
		OUTPUT
	};
	const struct session_extra *extra = &session->extra;
	struct reader *reader = &session->reader;
	struct outlet *outlet = session->outlet;
	struct pollfd waits[] = {
		[SAMPLES] = { -1, POLLIN },
		[DEVICE] = { device_open(reader->ctx), POLLIN },
		[EXTRA] = { extra->fd ?: -1, POLLIN },
		/* Only to hear that a pipe's reader has left. */
		[OUTPUT] = { outlet->writer.fd },
	};

	reader_start(reader);
	for (outlet_flush(outlet); !session_ending(session); outlet_flush(outlet)) {
		bool is_blocked = outlet_is_blocked(outlet);

		waits[SAMPLES].fd = is_blocked ? -1 : reader_fd(reader);
		if (loop_poll(waits, ARRAY_SIZE(waits),
			      is_blocked ? UINT64_MAX :
					   min_u64(reader_deadline(reader),
						   monitor_deadline(loop.monitor))))
			return loop.ending;
		/* Once a group has ended the device stays readable, so the reader asks by the clock. */
		if (waits[DEVICE].revents) {
			waits[DEVICE].fd = -1;
			reader_check(reader);
		}
		if (waits[OUTPUT].revents == POLLERR)
			outlet_discard(outlet);
		waits[OUTPUT].fd = waits[OUTPUT].revents ? -1 : waits[OUTPUT].fd;
		session_catch_up(session);
		if (loop.ending)
			return loop.ending;
		if (extra->attend && !ctx_error(reader->ctx) && extra->attend(extra->data))
			return ENDED_BY_LIMIT;
	}
	return session_ending(session);
}

/**
 * session_close() - pass on what is left, and free the session
 * @final: also read what has not been streamed
 * @times: of a command that has ended, or NULL
 */
void session_close(struct session *session, bool final, const struct record_end *times)
{
	struct reader *reader = &session->reader;
	struct pollfd samples = { reader_fd(reader), POLLIN };

	for (reader_stop(reader, final, times); !reader_is_done(reader);) {
		if (outlet_is_blocked(session->outlet))
			loop_drain();
		if (!reader_step(reader) && !reader_is_done(reader))
			loop_sleep(&samples, 1, reader_deadline(reader));
	}
	session_free(session);
}

/**
 * session_free() - free a session without passing anything on
 */
void session_free(struct session *session)
{
	outlet_end_run(session->outlet);
	reader_close(&session->reader);
	tick_counter_release(&session->ticks);
}
