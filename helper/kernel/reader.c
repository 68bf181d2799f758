// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading some groups from start to end, for the command and the library alike. */
#include "kernel/device.h"
#include "kernel/reader.h"
#include "record/clock.h"
#include "record/raw_file.h"

#define NEVER UINT64_MAX

/* How often to ask whether the target, or a kept group, is still there. */
#define CHECK_NS (100 * NS_PER_MS)

/* How long to wait for more of a backlog. That of a kept group may be another subscriber's. */
#define BACKLOG_NS (2 * NS_PER_SEC)
#define KEPT_BACKLOG_NS (100 * NS_PER_MS)

/* A kept group goes on sending, so there has to be an end to receiving. */
#define KEPT_BUDGET (16 * READER_BURST)

/* All that a socket holds. A group that seems deleted to a reader who lost its rights sends on. */
#define DELETED_BUDGET (64 * KEPT_BUDGET)

/* Up to this interval, nobody notices the wait for the next multiple of it. */
#define COMMON_GRID_NS (10 * NS_PER_MS)

/* A restore can fail because a CPU has just left again, or for good. */
#define MAX_FAILED_RESTORES 8

/* Two readings of one clock differ by less, unless it has been set or the host has slept. */
#define CLOCK_SLACK_NS NS_PER_MS

/**
 * reader_pass() - hand on a record, also one that is not from the module
 */
void reader_pass(struct reader *reader, enum record_type type, const void *data, size_t size)
{
	if (reader->raw && type != RECORD_SILENCE)
		raw_write(reader->raw, type, data, size);
	if (!ctx_error(reader->ctx))
		reader->take(reader->data, type, data, size);
}

/* Reads every group's totals, as RECORD_BASELINE or RECORD_FINAL. */
static void reader_read(struct reader *reader, enum record_type type)
{
	/* A kept group's first read has cgroups that were removed before the reader came. */
	bool is_first = reader->desc->name && (type == RECORD_BASELINE || !reader->subscription);
	bool with_removed = is_first && device_is_current(reader->ctx);
	struct strbuf record = STRBUF(reader->ctx);

	for (size_t i = 0; i < reader->desc->nr_groups; i++) {
		struct record_read read = { .id = reader->desc->groups[i].id };

		strbuf_add(strbuf_reset(&record), &read, sizeof(read));
		if (device_read(reader->ctx, read.id, with_removed, &record))
			break;
		subscription_rebase(reader->subscription, record.data + sizeof(read),
				    record.length - sizeof(read));
		reader_pass(reader, type, record.data, record.length);
	}
	strbuf_release(&record);
}

/* Unless it is @always to, it says nothing of groups that have never paused. */
static void reader_pass_pauses(struct reader *reader, bool always)
{
	struct perfgroup_status status;

	if (device_status(reader->ctx, reader->desc->groups[0].id, &status) &&
	    (always || status.paused_ns))
		reader_pass(reader, RECORD_PAUSED, &status.paused_ns, sizeof(status.paused_ns));
}

/**
 * reader_subscribe() - ask for the groups' samples; a baseline has to follow
 * @every: see netlink_subscribe()
 *
 * Return: 0 or a negative errno.
 */
int reader_subscribe(struct reader *reader, uint32_t every)
{
	struct context *ctx = reader->ctx;

	if (device_require_current(ctx))
		return ctx_error(ctx);
	reader->subscription = netlink_subscribe(ctx, reader->desc, every);
	reader->buffer = reader->raw ? NULL : ctx_realloc(ctx, NULL, PERFGROUP_MAX_DATAGRAM);
	reader->start.flags |= START_STREAMED | (reader->desc->interval ? START_DELTAS : 0);
	return ctx_error(ctx);
}

/**
 * reader_take_baseline() - read the totals that the rows start from
 */
void reader_take_baseline(struct reader *reader)
{
	reader_read(reader, RECORD_BASELINE);
}

/**
 * reader_enable() - start new groups, after their baseline
 * @from_now: leave nothing out, as a command needs
 *
 * Short intervals tick at multiples of the interval, so that all groups on the host share
 * their timer interrupts; the first tick is then only the baseline. Long intervals, and
 * @from_now, tick from the moment of enabling.
 *
 * Return: clock_host_ns() once all are enabled.
 */
uint64_t reader_enable(struct reader *reader, bool from_now)
{
	struct record_start *start = &reader->start;
	const struct description *desc = reader->desc;
	bool common = desc->interval && desc->interval <= COMMON_GRID_NS && !from_now;
	struct context *ctx = reader->ctx;
	uint64_t before = clock_host_ns(ctx), now;
	struct perfgroup_status status;

	device_switch_all(ctx, desc, common ? SWITCH_ON : SWITCH_ON_FROM_NOW);
	now = clock_host_ns(ctx);
	device_status(ctx, desc->groups[0].id, &status);
	if (status.origin_ns &&
	    (status.origin_ns + CLOCK_SLACK_NS < before || status.origin_ns > now + CLOCK_SLACK_NS))
		ctx_fail(
			ctx, -EINVAL,
			"this time namespace's offset from the host's clock is unknown: mount /proc");
	start->origin_ns = status.origin_ns;
	start->time_ns = status.origin_ns;
	/* Enabling many groups can also take longer than an interval. */
	if (desc->interval && !from_now && now - start->origin_ns >= desc->interval / 2) {
		start->tick = (now - start->origin_ns) / desc->interval + 1;
		start->baseline_tick = start->tick;
		start->time_ns += start->tick * desc->interval;
	}
	return now;
}

/* The flags that all of a group's CPUs have; 0 if it has none. */
static uint32_t reader_flags_of_cpus(const struct reader *reader, uint32_t id)
{
	struct strbuf samples = STRBUF(reader->ctx);
	const struct perfgroup_sample *sample;
	uint32_t all = UINT32_MAX, any = 0;

	/* The group may just have been deleted, which reader_check() reports. */
	device_read(reader->ctx, id, false, &samples);
	ctx_clear_unless_oom(reader->ctx);
	for (size_t at = 0; at < samples.length; at += sample->size) {
		sample = (const void *)(samples.data + at);
		if (sample->source == PERFGROUP_SOURCE_CPU) {
			all &= sample->flags;
			any |= sample->flags;
		}
	}
	strbuf_release(&samples);
	return all & any;
}

/* Why none of the groups takes samples. NULL if one does, or if they have come to their end. */
static const char *reader_why_silent(const struct reader *reader)
{
	uint32_t flags = 0;

	for (size_t i = 0; i < reader->desc->nr_groups; i++) {
		uint32_t id = reader->desc->groups[i].id;
		struct perfgroup_status status;

		if (ctx_error(reader->ctx) || !device_status(reader->ctx, id, &status) ||
		    status.flags & (PERFGROUP_STATUS_GONE | PERFGROUP_STATUS_EXHAUSTED) ||
		    (status.flags & PERFGROUP_STATUS_ENABLED &&
		     !(reader_flags_of_cpus(reader, id) & PERFGROUP_SAMPLE_GONE)))
			return NULL;
		flags |= status.flags;
	}
	if (!(flags & PERFGROUP_STATUS_ENABLED))
		return "it is disabled";
	return flags & PERFGROUP_STATUS_UNCOUNTED ? "its CPUs have lost their events" :
						    "its CPUs are offline";
}

static void reader_explain_silence(struct reader *reader)
{
	const char *why = reader_why_silent(reader);

	reader->explain_at = NEVER;
	if (why)
		ctx_note(reader->ctx, "'%s' has no rows for now: %s", reader->desc->name, why);
}

/**
 * reader_join() - take the baseline of a kept group, which is counting already
 * @align: the first rows begin at a multiple of so many ticks
 *
 * Rows start at the next whole tick, and times count from its creation, so that all readers agree.
 */
void reader_join(struct reader *reader, uint64_t align)
{
	const struct description *desc = reader->desc;
	struct record_start *start = &reader->start;

	reader_explain_silence(reader);
	reader_pass_pauses(reader, true);
	reader_take_baseline(reader);
	start->time_ns = desc->start;
	if (!desc->interval)
		return;
	start->tick = desc->start / desc->interval;
	start->baseline_tick = (clock_host_ns(reader->ctx) / desc->interval / align + 1) * align;
}

/**
 * reader_start() - begin the rows, after reader_enable() or reader_join()
 */
void reader_start(struct reader *reader)
{
	struct stamped_start stamped = clock_stamp(reader->ctx, &reader->start);

	reader->wall_ns = stamped.start.wall_ns;
	reader->check_at = reader->follows_target || reader->restore ? 0 : NEVER;
	reader->silent_at = reader->explain_at = NEVER;
	reader_pass(reader, RECORD_START, &stamped, sizeof(stamped));
}

/* Samples in the stream come with their clocks and pauses. A read needs those from us. */
static void reader_read_final(struct reader *reader)
{
	struct record_clocks clocks = clock_read_all(reader->ctx, reader->start.time_ns);

	if (clocks.ns[0] - reader->wall_ns + CLOCK_SLACK_NS > 2 * CLOCK_SLACK_NS)
		reader_pass(reader, RECORD_CLOCKS, &clocks, sizeof(clocks));
	reader_pass_pauses(reader, false);
	reader_read(reader, RECORD_FINAL);
	/* A name that has just been deleted has sent its last tick instead. Readers get EPERM. */
	if (reader->desc->name && reader->subscription &&
	    (ctx_error(reader->ctx) == -ENOENT || ctx_error(reader->ctx) == -EPERM)) {
		ctx_clear_error(reader->ctx);
		reader->news |= READER_DELETED;
	}
}

/* Passes on one datagram. Returns false if none was waiting. */
static bool reader_receive(struct reader *reader)
{
	void *room = reader->raw ? raw_reserve(reader->raw, PERFGROUP_MAX_DATAGRAM) :
				   reader->buffer;
	ssize_t size =
		room && reader->subscription ? subscription_receive(reader->subscription, room) : 0;

	if (size <= 0)
		return false;
	if (reader->raw)
		raw_commit(reader->raw, RECORD_DATAGRAM, size);
	reader->take(reader->data, RECORD_DATAGRAM, room, size);
	return true;
}

/**
 * reader_check() - ask for @reader->news at once, and from then on now and then
 */
void reader_check(struct reader *reader)
{
	const struct description *desc = reader->desc;
	unsigned int news = (reader->follows_target ? READER_GONE : 0) |
			    (description_is_sampled(desc) ? READER_EXHAUSTED : 0);
	bool has_lost_events = false;
	uint64_t samples = 1;

	for (size_t i = 0; i < desc->nr_groups; i++) {
		struct perfgroup_status status;

		if (!device_status(reader->ctx, desc->groups[i].id, &status))
			news |= READER_DELETED;
		if (!(status.flags & PERFGROUP_STATUS_GONE))
			news &= ~READER_GONE;
		if (desc->groups[i].sampled && !(status.flags & PERFGROUP_STATUS_EXHAUSTED))
			news &= ~READER_EXHAUSTED;
		samples += status.samples;
		has_lost_events |= status.flags & PERFGROUP_STATUS_UNCOUNTED;
	}
	if (has_lost_events && reader->restore && reader->failed_restores < MAX_FAILED_RESTORES)
		reader->failed_restores += !reader->restore(reader->plan);
	/* Datagrams are no sign of life: they also tell of ticks that no CPU has taken. */
	if (reader->samples && samples != reader->samples && desc->name && !reader->is_quiet)
		reader->explain_at = now_ns() + RECORD_SILENCE_NS + 2 * desc->interval;
	reader->samples = samples;
	reader->news = news;
	reader->check_at = now_ns() + CHECK_NS;
}

static bool reader_count(struct reader *reader)
{
	uint64_t now = now_ns();

	if (now >= reader->check_at)
		reader_check(reader);
	if (reader_receive(reader)) {
		reader->silent_at = reader->raw ? NEVER : now + RECORD_SILENCE_NS;
		return true;
	}
	if (now >= reader->silent_at) {
		reader->silent_at = NEVER;
		reader_pass(reader, RECORD_SILENCE, "", 0);
	}
	if (now >= reader->explain_at)
		reader_explain_silence(reader);
	return false;
}

static bool reader_has_backlog(const struct reader *reader)
{
	struct perfgroup_status status;

	for (size_t i = 0; reader->desc->split && i < reader->desc->nr_groups; i++) {
		if (device_status(reader->ctx, reader->desc->groups[i].id, &status) &&
		    status.flags & PERFGROUP_STATUS_BACKLOG)
			return true;
	}
	return false;
}

static void reader_be_patient(struct reader *reader)
{
	reader->give_up_at = now_ns() + (reader->desc->name ? KEPT_BACKLOG_NS : BACKLOG_NS);
}

/* Takes what waits, and what the module had no room for, and then goes on to the next phase. */
static bool reader_drain(struct reader *reader)
{
	const struct record_end *times = reader->times;
	bool is_kept = reader->desc->name;

	/* Asked first, so that whatever emptied the backlog is in the socket. */
	if (!reader->budget) {
		reader->is_owed = reader->wants_backlog && reader_has_backlog(reader);
		reader->budget = is_kept || !reader->wants_backlog ? KEPT_BUDGET : SIZE_MAX;
		if (is_kept && reader->news & READER_DELETED)
			reader->budget = DELETED_BUDGET;
	}
	if (reader_receive(reader) && --reader->budget) {
		if (!is_kept)
			reader_be_patient(reader);
		return true;
	}
	reader->budget = 0;
	reader->check_at = now_ns() + NS_PER_MS;
	if (reader->is_owed && now_ns() < reader->give_up_at)
		return false;
	/* The read can send last samples of threads and cgroups, which it then lacks. */
	if (reader->phase++ == READER_BEFORE_FINAL) {
		reader_read_final(reader);
		reader_be_patient(reader);
		return true;
	}
	if (reader->is_owed && !is_kept)
		ctx_note(
			reader->ctx,
			"some threads or cgroups that ended may lack their last counts: the module did not send them in time");
	reader_pass(reader, RECORD_END, times ?: (const void *)"", times ? sizeof(*times) : 0);
	return false;
}

/**
 * reader_step() - pass on at most one datagram, and do what is due
 *
 * Return: true if there may be more to do at once.
 */
bool reader_step(struct reader *reader)
{
	if (reader_is_done(reader))
		return false;
	return reader->phase == READER_COUNTING ? reader_count(reader) : reader_drain(reader);
}

/**
 * reader_stop() - have the next steps lead to RECORD_END, and so to reader_is_done()
 * @final: also read what has not been streamed
 * @times: for that record, or NULL
 */
void reader_stop(struct reader *reader, bool final, const struct record_end *times)
{
	reader->phase = final ? READER_BEFORE_FINAL : READER_BEFORE_END;
	reader->wants_backlog = final && reader->subscription;
	reader->times = times;
	reader->check_at = 0;
	reader->silent_at = reader->explain_at = NEVER;
	reader_be_patient(reader);
}

/**
 * reader_close() - end the subscription, if there is one
 */
void reader_close(struct reader *reader)
{
	subscription_close(reader->subscription);
	ctx_release(reader->buffer);
}
