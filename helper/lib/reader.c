// SPDX-License-Identifier: LGPL-2.1-or-later
/* The steps of reading some groups, which the command's sessions and the library's streams share. */
#include <poll.h>

#include "lib/clock.h"
#include "lib/device.h"
#include "lib/reader.h"

/* How long to wait for more of a backlog. That of a kept group may be another subscriber's. */
#define BACKLOG_NS (2 * NS_PER_SEC)
#define KEPT_BACKLOG_NS (100 * NS_PER_MS)

/* Up to this interval, nobody notices the wait for the next multiple of it. */
#define COMMON_GRID_NS (10 * NS_PER_MS)

/* Two CPUs' readings of one clock differ by less. */
#define CLOCK_SLACK_NS NS_PER_MS

/*
 * Without ticks, a removed cgroup sends one sample. If the module does not send again what was
 * lost, only the status shows the loss.
 */
static uint32_t reader_unseen_losses(const struct reader *reader, uint32_t id)
{
	const struct description *desc = reader->desc;
	struct perfgroup_status status;

	if (!reader->subscription || desc->interval || desc->split != PERFGROUP_SPLIT_CGROUPS ||
	    desc->name || device_has(reader->ctx, PERFGROUP_EXTENSION_RESEND))
		return 0;
	device_status(reader->ctx, id, &status);
	return min_u64(status.lost, UINT32_MAX);
}

/**
 * reader_read() - read every group's totals, as RECORD_BASELINE or RECORD_FINAL
 */
void reader_read(struct reader *reader, enum record_type type)
{
	struct strbuf record = STRBUF(reader->ctx);

	for (size_t i = 0; i < reader->desc->nr_groups; i++) {
		struct record_read read = { .id = reader->desc->groups[i].id };

		strbuf_add(strbuf_reset(&record), &read, sizeof(read));
		device_read(reader->ctx, read.id, &record);
		if (ctx_error(reader->ctx))
			break;
		((struct record_read *)record.data)->lost = reader_unseen_losses(reader, read.id);
		subscription_rebase(reader->subscription, record.data + sizeof(read),
				    record.length - sizeof(read));
		reader->take_record(reader, type, record.data, record.length);
	}
	strbuf_release(&record);
}

/**
 * reader_enable() - start new groups, and fill in the times and ticks of @start
 * @from_now: leave nothing out, as a command needs
 *
 * Short intervals tick at multiples of the interval, so that all groups on the host share
 * their timer interrupts; the first tick is then only the baseline. Long intervals, and
 * @from_now, tick from the moment of enabling.
 *
 * Return: clock_host_ns() once all are enabled.
 */
uint64_t reader_enable(const struct reader *reader, struct record_start *start, bool from_now)
{
	const struct description *desc = reader->desc;
	bool common = desc->interval && desc->interval <= COMMON_GRID_NS && !from_now;
	struct context *ctx = reader->ctx;
	uint64_t before = clock_host_ns(ctx), now;
	struct perfgroup_status status;

	device_enable(ctx, desc->groups[0].id, common ? 0 : PERFGROUP_ENABLE_ORIGIN_NOW, 0);
	device_status(ctx, desc->groups[0].id, &status);
	for (size_t i = 1; i < desc->nr_groups; i++)
		device_enable(ctx, desc->groups[i].id, 0, status.origin_ns);
	now = clock_host_ns(ctx);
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

/**
 * reader_join() - fill in the times and ticks of @start, after the baseline of a kept group
 *
 * Rows start at the next whole tick, and times count from its creation, so that all readers agree.
 */
void reader_join(const struct reader *reader, struct record_start *start)
{
	const struct description *desc = reader->desc;

	start->time_ns = desc->start;
	if (desc->interval) {
		start->tick = desc->start / desc->interval;
		start->baseline_tick = clock_host_ns(reader->ctx) / desc->interval + 1;
	}
}

/**
 * reader_receive() - take up to @most of the datagrams that wait
 *
 * Return: their number.
 */
size_t reader_receive(struct reader *reader, size_t most)
{
	size_t nr = 0;

	while (reader->subscription && nr < most && !ctx_error(reader->ctx) &&
	       reader->take_datagram(reader))
		nr++;
	return nr;
}

/**
 * reader_check() - ask whether the groups have more to give
 *
 * Return: enum reader_news.
 */
unsigned int reader_check(const struct reader *reader)
{
	const struct description *desc = reader->desc;
	unsigned int news = READER_GONE | (description_is_sampled(desc) ? READER_EXHAUSTED : 0);

	for (size_t i = 0; i < desc->nr_groups; i++) {
		struct perfgroup_status status;

		if (!device_status(reader->ctx, desc->groups[i].id, &status))
			news |= READER_DELETED;
		if (!(status.flags & PERFGROUP_STATUS_GONE))
			news &= ~READER_GONE;
		if (desc->groups[i].sampled && !(status.flags & PERFGROUP_STATUS_EXHAUSTED))
			news &= ~READER_EXHAUSTED;
	}
	return news;
}

/* The flags that all of a group's CPUs have; 0 if it has none. */
static uint32_t reader_flags_of_cpus(const struct reader *reader, uint32_t id)
{
	struct strbuf samples = STRBUF(reader->ctx);
	const struct perfgroup_sample *sample;
	uint32_t all = UINT32_MAX, any = 0;

	/* The group may just have been deleted, which reader_check() reports. */
	device_read(reader->ctx, id, &samples);
	ctx_forgive(reader->ctx);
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

/**
 * reader_why_silent() - why none of the groups takes samples, in words
 *
 * Return: NULL if some group does, or if they have come to their end.
 */
const char *reader_why_silent(const struct reader *reader)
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

/* Receives what waits, and what the module had no room for. Returns false if some is left. */
static bool reader_catch_up(struct reader *reader)
{
	/* A kept group goes on sending, so there has to be an end to receiving. */
	bool kept = reader->desc->name;
	uint64_t deadline = now_ns() + (kept ? KEPT_BACKLOG_NS : BACKLOG_NS);

	while (reader->subscription) {
		/* Asked first, so that whatever emptied the backlog is in the socket. */
		bool owed = reader_has_backlog(reader);

		if (reader_receive(reader, kept ? 16 * READER_BURST : SIZE_MAX) && !kept)
			deadline = now_ns() + BACKLOG_NS;
		if (!owed || now_ns() >= deadline)
			return !owed;
		poll(&(struct pollfd){ .fd = subscription_fd(reader->subscription),
				       .events = POLLIN },
		     1, 1);
	}
	return true;
}

/**
 * reader_drain() - take what is left, before RECORD_END
 * @final: also read what has not been streamed
 */
void reader_drain(struct reader *reader, bool final)
{
	if (!final) {
		reader_receive(reader, 16 * READER_BURST);
		return;
	}
	reader_catch_up(reader);
	reader_read(reader, RECORD_FINAL);
	/* The read can send last samples of threads and cgroups, which it then lacks. */
	if (!reader_catch_up(reader) && !reader->desc->name)
		ctx_note(
			reader->ctx,
			"some threads or cgroups that ended may lack their last counts: the module did not send them in time");
}
