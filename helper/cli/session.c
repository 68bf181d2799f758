// SPDX-License-Identifier: GPL-2.0-only
#include "cli/message.h"
#include "cli/session.h"
#include "lib/clock.h"
#include "lib/device.h"
#include "lib/netlink.h"
#include "report/raw_file.h"

/* How often to ask whether the target, or a kept group, is still there. */
#define CHECK_NS (100 * NS_PER_MS)

/* Datagrams to take before looking at signals again. */
#define BURST 256

/* How long to wait for more of a backlog. That of a kept group may be another subscriber's. */
#define BACKLOG_NS (2 * NS_PER_SEC)
#define KEPT_BACKLOG_NS (100 * NS_PER_MS)

static void session_feed(struct session *session, enum record_type type, const void *data,
			 size_t size)
{
	die_if_failed(session->ctx);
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
	ssize_t size = room ? subscription_receive(session->subscription, room) : 0;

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
	ssize_t size = subscription_receive(session->subscription, buffer);

	return size > 0 && !pipeline_feed(session->pipeline, RECORD_DATAGRAM, buffer, size);
}

/* Returns the number of datagrams. */
static size_t session_receive(struct session *session, size_t most)
{
	size_t nr = 0;

	while (session->subscription && nr < most && !ctx_error(session->ctx) &&
	       (session->pipeline ? session_decode_datagram(session) :
				    session_record_datagram(session)))
		nr++;
	die_if_failed(session->ctx);
	return nr;
}

static bool session_has_backlog(const struct session *session)
{
	struct perfgroup_status status;

	for (size_t i = 0; session->desc->split && i < session->desc->nr_groups; i++) {
		if (device_status(session->ctx, session->desc->groups[i].id, &status) &&
		    status.flags & PERFGROUP_STATUS_BACKLOG)
			return true;
	}
	return false;
}

/* Receives what waits, and what the module had no room for. Returns false if some is left. */
static bool session_catch_up(struct session *session)
{
	/* A kept group goes on sending, so there has to be an end to receiving. */
	bool kept = session->desc->name;
	uint64_t deadline = now_ns() + (kept ? KEPT_BACKLOG_NS : BACKLOG_NS);

	while (session->subscription) {
		/* Asked first, so that whatever emptied the backlog is in the socket. */
		bool owed = session_has_backlog(session);

		if (session_receive(session, kept ? 16 * BURST : SIZE_MAX) && !kept)
			deadline = now_ns() + BACKLOG_NS;
		if (!owed || now_ns() >= deadline)
			return !owed;
		poll(&(struct pollfd){ .fd = subscription_fd(session->subscription),
				       .events = POLLIN },
		     1, 1);
	}
	return true;
}

/**
 * session_open() - start reading the groups that @output describes
 * @streamed: subscribe. If they are counting already, a baseline has to follow.
 */
void session_open(struct session *session, struct output *output, bool streamed)
{
	const struct description *desc = output->desc;

	*session = (struct session){ .ctx = output->ctx, .desc = desc, .output = output };
	die_if_failed(output->ctx);
	session->start.limit = output->config.max_intervals;
	decoder_init(output->ctx, &session->raw_decoder, &tick_counter_ops, &session->raw_ticks);
	if (!output_takes_records(output))
		session->pipeline = output_new_pipeline(output);
	if (streamed) {
		session->subscription = netlink_subscribe(output->ctx, desc);
		session->start.flags = START_STREAMED | (desc->interval ? START_DELTAS : 0);
	}
	die_if_failed(output->ctx);
}

/*
 * Without ticks, a removed cgroup sends one sample. If the module does not send again what was
 * lost, only the status shows the loss.
 */
static uint32_t session_unseen_losses(const struct session *session, uint32_t id)
{
	const struct description *desc = session->desc;
	struct perfgroup_status status;

	if (!session->subscription || desc->interval || desc->split != PERFGROUP_SPLIT_CGROUPS ||
	    desc->name || device_has(session->ctx, PERFGROUP_EXTENSION_RESEND))
		return 0;
	device_status(session->ctx, id, &status);
	return min_u64(status.lost, UINT32_MAX);
}

/**
 * session_read() - read every group's totals, as RECORD_BASELINE or RECORD_FINAL
 */
void session_read(struct session *session, enum record_type type)
{
	struct strbuf record = STRBUF(session->ctx);

	for (size_t i = 0; i < session->desc->nr_groups; i++) {
		struct record_read read = { .id = session->desc->groups[i].id };

		strbuf_add(strbuf_reset(&record), &read, sizeof(read));
		device_read(session->ctx, read.id, &record);
		die_if_failed(session->ctx);
		((struct record_read *)record.data)->lost = session_unseen_losses(session, read.id);
		session_feed(session, type, record.data, record.length);
	}
	strbuf_release(&record);
}

/**
 * session_start() - begin the rows, once the times and ticks of @session->start are filled in
 */
void session_start(struct session *session)
{
	session->start.wall_ns = clock_wall_ns(session->ctx, session->start.time_ns);
	tick_counter_init(session->ctx, &session->raw_ticks, session->desc, &session->start);
	session_feed(session, RECORD_START, &session->start, sizeof(session->start));
	output_flush(session->output);
	die_if_failed(session->ctx);
}

/* The date can be set, and runs on during a suspend, so time 0 has no fixed date. */
static void session_follow_date(struct session *session)
{
	session->output->wall_ns = clock_wall_ns(session->ctx, session->start.time_ns);
}

/* Sets @ending, and returns true, if the groups have nothing more to give. */
static bool session_check_groups(struct session *session, enum ending *ending)
{
	bool exhausted = description_is_sampled(session->desc), gone = true;

	for (size_t i = 0; i < session->desc->nr_groups; i++) {
		struct perfgroup_status status;

		session->deleted |=
			!device_status(session->ctx, session->desc->groups[i].id, &status);
		gone &= !!(status.flags & PERFGROUP_STATUS_GONE);
		if (session->desc->groups[i].sampled)
			exhausted &= !!(status.flags & PERFGROUP_STATUS_EXHAUSTED);
	}
	die_if_failed(session->ctx);
	*ending = exhausted ? ENDED_BY_LIMIT : ENDED_BY_TARGET;
	return session->deleted || exhausted || (gone && session->follows_target);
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
		OUTPUT
	};
	struct pollfd waits[] = {
		[SAMPLES] = { .fd = session->subscription ? subscription_fd(session->subscription) :
							    -1,
			      .events = POLLIN },
		[DEVICE] = { .fd = device_open(session->ctx), .events = POLLIN },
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
			/* Once a group has ended the device stays readable: ask by the clock. */
			waits[DEVICE].fd = waits[DEVICE].revents ? -1 : waits[DEVICE].fd;
			check = now + CHECK_NS;
		}
		ending = supervisor_poll(waits, ARRAY_SIZE(waits), min_u64(check, flush));
		if (ending)
			return ending;
		session->output->closed |= waits[OUTPUT].revents == POLLERR;
		waits[OUTPUT].fd = waits[OUTPUT].revents ? -1 : waits[OUTPUT].fd;
		if (waits[SAMPLES].revents || now >= flush) {
			/* A group that is disabled sends no tick to release its last rows. */
			if (!session_receive(session, BURST) && now >= flush)
				pipeline_flush(session->pipeline);
			if (session->pipeline)
				flush = pipeline_flush_time(session->pipeline, now_ns());
			session_follow_date(session);
			output_flush(session->output);
			die_if_failed(session->ctx);
		}
		if (session_has_enough(session))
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
	if (final) {
		session_catch_up(session);
		session_read(session, RECORD_FINAL);
		/* The read can send last samples of threads and cgroups, which it then lacks. */
		if (!session_catch_up(session) && !session->desc->name)
			ctx_note(
				session->ctx,
				"some threads or cgroups that ended may lack their last counts: the module did not send them in time");
	} else {
		session_receive(session, 16 * BURST);
	}
	session_follow_date(session);
	session_feed(session, RECORD_END, "", 0);
	session_free(session);
}

/**
 * session_free() - free a session without passing anything on
 */
void session_free(struct session *session)
{
	pipeline_free(session->pipeline);
	subscription_close(session->subscription);
	decoder_release(&session->raw_decoder);
	tick_counter_release(&session->raw_ticks);
}
