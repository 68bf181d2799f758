// SPDX-License-Identifier: GPL-2.0-only
#include "cli/message.h"
#include "cli/session.h"
#include "format/format.h"
#include "lib/clock.h"
#include "lib/device.h"
#include "report/raw_file.h"

/* The date has been set, or the host has slept, if time 0 has moved by more than this. */
#define CLOCK_STEP_NS NS_PER_MS

/* A kept group that has had no tick for two intervals and this long is asked why. */
#define SILENCE_NS NS_PER_SEC

static void session_feed(struct session *session, enum record_type type, const void *data,
			 size_t size)
{
	die_if_failed(session->ctx);
	if (session->trigger)
		trigger_take_record(session->trigger, type, data, size);
	if (session->pipeline)
		pipeline_feed(session->pipeline, type, data, size);
	else
		raw_write(&session->output->text, type, data, size);
	/* The run can still fail after its baseline, and must then leave the file as it was. */
	if (type != RECORD_BASELINE)
		output_write_if_full(session->output);
	die_if_failed(session->ctx);
}

/* Receives straight into the output's buffer. Returns false if nothing was waiting. */
static bool session_record_datagram(struct session *session)
{
	void *room = raw_reserve(&session->output->text, PERFGROUP_MAX_DATAGRAM);
	ssize_t size = room ? subscription_receive(session->reader.subscription, room) : 0;

	if (size <= 0)
		return false;
	if (session->start.limit)
		decoder_feed(&session->raw_decoder, RECORD_DATAGRAM, room, size);
	raw_commit(&session->output->text, RECORD_DATAGRAM, size);
	output_write_if_full(session->output);
	return true;
}

/* Returns false if nothing was waiting. */
static bool session_decode_datagram(struct session *session)
{
	uint64_t buffer[PERFGROUP_MAX_DATAGRAM / sizeof(uint64_t)];
	ssize_t size = subscription_receive(session->reader.subscription, buffer);

	if (size > 0 && session->trigger)
		trigger_take_record(session->trigger, RECORD_DATAGRAM, buffer, size);
	return size > 0 && !pipeline_feed(session->pipeline, RECORD_DATAGRAM, buffer, size);
}

static void session_take_record(struct reader *reader, enum record_type type, const void *data,
				size_t size)
{
	session_feed((struct session *)reader, type, data, size);
}

static bool session_take_datagram(struct reader *reader)
{
	struct session *session = (struct session *)reader;

	return session->pipeline ? session_decode_datagram(session) :
				   session_record_datagram(session);
}

/**
 * session_open() - start reading the groups that @output describes
 * @streamed: subscribe. If they are counting already, a baseline has to follow.
 */
void session_open(struct session *session, struct output *output, bool streamed)
{
	const struct description *desc = output->desc;

	*session = (struct session){ .ctx = output->ctx, .desc = desc, .output = output };
	session->reader = (struct reader){ .ctx = output->ctx,
					   .desc = desc,
					   .take_record = session_take_record,
					   .take_datagram = session_take_datagram };
	die_if_failed(output->ctx);
	decoder_init(output->ctx, &session->raw_decoder, &tick_counter_ops, &session->raw_ticks);
	if (output_takes_records(output))
		session->start.limit = output->config.max_intervals;
	else
		session->pipeline = output_new_pipeline(output);
	if (streamed) {
		session->reader.subscription = netlink_subscribe_every(
			output->ctx, desc, output->stages.module_every ?: 1);
		session->start.flags = START_STREAMED | (desc->interval ? START_DELTAS : 0);
	}
	die_if_failed(output->ctx);
}

/**
 * session_read() - read every group's totals, as RECORD_BASELINE or RECORD_FINAL
 */
void session_read(struct session *session, enum record_type type)
{
	reader_read(&session->reader, type);
	die_if_failed(session->ctx);
}

static void session_explain_silence(struct session *session)
{
	const char *why = reader_why_silent(&session->reader);

	if (why)
		ctx_note(session->ctx, "'%s' has no rows for now: %s", session->desc->name, why);
}

/* Once for each silence. A note would spoil a screen that is redrawn, as top's is. */
static void session_check_silence(struct session *session, uint64_t now)
{
	const struct output *output = session->output;

	if (session->ticks != output->ticks) {
		session->ticks = output->ticks;
		session->heard_at = now;
	}
	if (!session->desc->name || !session->heard_at || session->take_input ||
	    output->config.format == &format_live ||
	    now - session->heard_at < 2 * output->interval + SILENCE_NS)
		return;
	session->heard_at = 0;
	session_explain_silence(session);
}

/**
 * session_join() - take the baseline of a kept group, and fill in @session->start
 */
void session_join(struct session *session)
{
	const struct pipeline_config *stages = &session->output->stages;
	uint64_t every = stages->slice.every, *tick = &session->start.baseline_tick;

	session_explain_silence(session);
	session_read(session, RECORD_BASELINE);
	reader_join(&session->reader, &session->start);
	/* So that the first rows are as long as the others. */
	if (every && !stages->deltas.totals)
		*tick += (every - *tick % every) % every;
}

/**
 * session_start() - begin the rows, once the times and ticks of @session->start are filled in
 */
void session_start(struct session *session)
{
	struct stamped_start stamped = clock_stamp(session->ctx, &session->start);

	session->start = stamped.start;
	session->wall_ns = stamped.start.wall_ns;
	tick_counter_init(session->ctx, &session->raw_ticks, session->desc, &session->start);
	session_feed(session, RECORD_START, &stamped, sizeof(stamped));
	output_flush(session->output);
	die_if_failed(session->ctx);
}

static bool session_date_has_moved(const struct session *session, uint64_t wall_ns)
{
	return wall_ns - session->wall_ns + CLOCK_STEP_NS > 2 * CLOCK_STEP_NS;
}

/* The date can be set, and runs on during a suspend, so time 0 has no fixed date. */
static void session_follow_date(struct session *session)
{
	struct record_clocks clocks;

	if (!session_date_has_moved(session, clock_wall_ns(session->ctx, session->start.time_ns)))
		return;
	clocks = clock_read_all(session->ctx, session->start.time_ns);
	if (!session_date_has_moved(session, clocks.ns[0]))
		return;
	session->wall_ns = clocks.ns[0];
	session_feed(session, RECORD_CLOCKS, &clocks, sizeof(clocks));
}

/* Sets @ending, and returns true, if the groups have nothing more to give. */
static bool session_check_groups(struct session *session, enum ending *ending)
{
	unsigned int news = reader_check(&session->reader);

	die_if_failed(session->ctx);
	session->deleted |= news & READER_DELETED;
	*ending = news & READER_EXHAUSTED ? ENDED_BY_LIMIT : ENDED_BY_TARGET;
	return session->deleted || news & READER_EXHAUSTED ||
	       (news & READER_GONE && session->follows_target);
}

/**
 * session_target_is_gone() - whether the tasks have ended, while the groups are still there
 */
bool session_target_is_gone(struct session *session)
{
	enum ending ending;

	return session_check_groups(session, &ending) && ending == ENDED_BY_TARGET &&
	       !session->deleted;
}

static bool session_has_enough(const struct session *session)
{
	return session->output->closed ||
	       (session->pipeline ? pipeline_is_done(session->pipeline) :
				    tick_counter_is_done(&session->raw_ticks));
}

/**
 * session_run() - pass samples on until something ends the count
 */
enum ending session_run(struct session *session)
{
	enum {
		SUPERVISOR,
		SAMPLES,
		DEVICE,
		INPUT,
		OUTPUT
	};
	struct pollfd waits[] = {
		[SAMPLES] = { .fd = session->reader.subscription ?
					    subscription_fd(session->reader.subscription) :
					    -1,
			      .events = POLLIN },
		[DEVICE] = { .fd = device_open(session->ctx), .events = POLLIN },
		[INPUT] = { .fd = session->take_input ? session->input_fd : -1, .events = POLLIN },
		/* Only to hear that a pipe's reader has left. */
		[OUTPUT] = { .fd = session->output->fd },
	};
	uint64_t check = session->follows_target ? 0 : UINT64_MAX;
	uint64_t flush = UINT64_MAX;
	enum ending ending;

	for (;;) {
		uint64_t now = now_ns();

		if (now >= check || waits[DEVICE].revents) {
			if (session_check_groups(session, &ending))
				return ending;
			session_check_silence(session, now);
			/* Once a group has ended the device stays readable: ask by the clock. */
			waits[DEVICE].fd = waits[DEVICE].revents ? -1 : waits[DEVICE].fd;
			check = now + READER_CHECK_NS;
		}
		ending = supervisor_poll(waits, ARRAY_SIZE(waits), min_u64(check, flush));
		if (ending)
			return ending;
		if (session->take_input && waits[INPUT].revents && session->take_input(session))
			return ENDED_BY_LIMIT;
		session->output->closed |= waits[OUTPUT].revents == POLLERR;
		waits[OUTPUT].fd = waits[OUTPUT].revents ? -1 : waits[OUTPUT].fd;
		if (waits[SAMPLES].revents || now >= flush) {
			session_follow_date(session);
			/* A group that is disabled sends no tick to release its last rows. */
			if (!reader_receive(&session->reader, READER_BURST) && now >= flush)
				pipeline_flush(session->pipeline);
			if (session->pipeline)
				flush = pipeline_flush_time(session->pipeline, now_ns());
			output_flush(session->output);
			die_if_failed(session->ctx);
		}
		if (session_has_enough(session) ||
		    (session->trigger && trigger_attend(session->trigger)))
			return ENDED_BY_LIMIT;
		if (session->pipeline && pipeline_has_ended(session->pipeline))
			return ENDED_BY_TARGET;
	}
}

/**
 * session_close() - pass on what is left, and free the session
 * @final: also read what has not been streamed
 */
void session_close(struct session *session, bool final)
{
	const struct record_end *times = supervisor_times();

	session_follow_date(session);
	reader_drain(&session->reader, final);
	session_feed(session, RECORD_END, times ?: (const void *)"", times ? sizeof(*times) : 0);
	session_free(session);
}

/**
 * session_free() - free a session without passing anything on
 */
void session_free(struct session *session)
{
	pipeline_free(session->pipeline);
	subscription_close(session->reader.subscription);
	decoder_release(&session->raw_decoder);
	tick_counter_release(&session->raw_ticks);
}
