// SPDX-License-Identifier: GPL-2.0-only
#include <libmnl/libmnl.h>
#include <poll.h>
#include <time.h>

#include "lib/device.h"
#include "lib/netlink.h"
#include "report/raw.h"
#include "cli/session.h"

/* How often to ask whether the target, or a kept group, is still there. */
#define CHECK_NS (100 * NS_PER_MS)

/* Datagrams to take before looking at signals again. */
#define BURST 256

static void feed(struct session *session, enum record_type type, const void *data, size_t size)
{
	if (session->tally)
		tally_feed(session->tally, type, data, size);
	else
		raw_add(session->output, type, data, size);
}

static bool receive_one(struct session *session)
{
	static _Alignas(uint64_t) char own[PERFGROUP_MAX_DATAGRAM];
	void *buffer = session->tally ? own : raw_reserve(session->output, sizeof(own));
	struct sockaddr_nl sender = {};
	socklen_t length = sizeof(sender);
	ssize_t size = recvfrom(mnl_socket_get_fd(session->socket), buffer, sizeof(own),
				MSG_DONTWAIT, (struct sockaddr *)&sender, &length);

	if (size < 0 && errno != EAGAIN && errno != EINTR)
		die("cannot receive samples: %m");
	if (size <= 0 || sender.nl_pid)
		return size > 0;
	if (session->tally) {
		tally_feed(session->tally, RECORD_DATAGRAM, buffer, size);
		return true;
	}
	if (session->start.limit)
		quota_add(&session->quota, buffer, size);
	raw_commit(session->output, RECORD_DATAGRAM, size);
	return true;
}

static void receive(struct session *session, size_t most)
{
	while (session->socket && most-- && receive_one(session))
		;
}

/* With @streamed, subscribes. Nothing may be counting yet, or else a baseline has to follow. */
void session_open(struct session *session, const struct layout *layout, struct output *output,
		  bool streamed)
{
	*session = (struct session){ .layout = layout, .output = output };
	session->start.limit = output->limit;
	if (output->format != &format_raw)
		session->tally = tally_new(layout, output);
	if (streamed) {
		session->socket = netlink_subscribe(layout);
		session->start.flags = START_STREAMED | (layout->interval ? START_DELTAS : 0);
	}
}

/* Without ticks, a cgroup that comes and goes has one sample. No later one shows its loss. */
static uint32_t unseen_losses(const struct session *session, uint32_t id)
{
	const struct layout *layout = session->layout;
	struct perfgroup_status status;

	if (!session->socket || layout->interval || layout->split != PERFGROUP_SPLIT_CGROUPS ||
	    layout->name)
		return 0;
	device_status(id, &status);
	return min_u64(status.lost, UINT32_MAX);
}

void session_read(struct session *session, enum record_type type)
{
	struct text record = {};

	for (size_t i = 0; i < session->layout->nr_groups; i++) {
		struct record_read read = { .id = session->layout->groups[i].id };

		record.length = 0;
		text_add(&record, &read, sizeof(read));
		device_read(read.id, &record);
		((struct record_read *)record.data)->lost = unseen_losses(session, read.id);
		feed(session, type, record.data, record.length);
	}
	xfree(record.data);
}

/* The caller has filled in the times and ticks of @session->start. */
void session_start(struct session *session)
{
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	session->start.wall_ns =
		wall.tv_sec * NS_PER_SEC + wall.tv_nsec - now_ns() + session->start.time_ns;
	quota_init(&session->quota, session->layout, &session->start);
	feed(session, RECORD_START, &session->start, sizeof(session->start));
	output_flush(session->output);
}

/* Sets @ending, and returns true, if the groups have nothing more to give. */
static bool check_groups(struct session *session, enum ending *ending)
{
	bool exhausted = layout_is_sampled(session->layout), gone = true;

	for (size_t i = 0; i < session->layout->nr_groups; i++) {
		struct perfgroup_status status;

		session->deleted |= !device_status(session->layout->groups[i].id, &status);
		gone &= !!(status.flags & PERFGROUP_STATUS_GONE);
		if (session->layout->groups[i].sampled)
			exhausted &= !!(status.flags & PERFGROUP_STATUS_EXHAUSTED);
	}
	*ending = exhausted ? ENDED_BY_LIMIT : ENDED_BY_TARGET;
	return session->deleted || exhausted || (gone && session->follows_target);
}

bool session_target_is_gone(struct session *session)
{
	enum ending ending;

	return check_groups(session, &ending) && ending == ENDED_BY_TARGET && !session->deleted;
}

static bool has_enough(const struct session *session)
{
	return session->output->closed ||
	       (session->tally ? tally_is_done(session->tally) : quota_is_met(&session->quota));
}

enum ending session_run(struct session *session)
{
	struct pollfd waits[] = {
		{ .fd = signals_fd(), .events = POLLIN },
		{ .fd = session->socket ? mnl_socket_get_fd(session->socket) : -1,
		  .events = POLLIN },
		{ .fd = device_fd(), .events = POLLIN },
		/* Only to hear that a pipe's reader has left. */
		{ .fd = session->output->fd },
	};
	uint64_t check = session->follows_target ? 0 : UINT64_MAX;
	enum ending ending;

	for (;;) {
		uint64_t now = now_ns(), until;

		if (session->deadline && now >= session->deadline)
			return ENDED_BY_TIMEOUT;
		if (now >= check || waits[2].revents) {
			if (check_groups(session, &ending))
				return ending;
			/* The device stays readable, so any further groups are asked in turn. */
			waits[2].fd = waits[2].revents ? -1 : waits[2].fd;
			check = now + CHECK_NS;
		}
		until = min_u64(min_u64(check, session->deadline ?: UINT64_MAX) - now,
				3600 * NS_PER_SEC);
		ppoll(waits, ARRAY_SIZE(waits),
		      &(struct timespec){ (time_t)(until / NS_PER_SEC),
					  (long)(until % NS_PER_SEC) },
		      NULL);
		session->output->closed |= waits[3].revents == POLLERR;
		waits[3].fd = waits[3].revents ? -1 : waits[3].fd;
		if (waits[1].revents) {
			receive(session, BURST);
			output_flush(session->output);
		}
		if (waits[0].revents) {
			session->signal = signals_take();
			if (session->signal)
				return ENDED_BY_SIGNAL;
			if (session->command && command_has_ended(session->command))
				return ENDED_BY_TARGET;
		}
		if (has_enough(session))
			return ENDED_BY_LIMIT;
		if (session->tally && tally_has_ended(session->tally))
			return ENDED_BY_TARGET;
	}
}

/*
 * With @final, what has not been streamed is read. That read can itself send the
 * last samples of threads and cgroups, which are then not in it.
 */
void session_close(struct session *session, bool final)
{
	/* A kept group goes on sending. */
	size_t most = session->layout->name ? 16 * BURST : SIZE_MAX;

	receive(session, most);
	if (final) {
		session_read(session, RECORD_FINAL);
		receive(session, most);
	}
	feed(session, RECORD_END, "", 0);
	if (session->tally)
		tally_free(session->tally);
	if (session->socket)
		mnl_socket_close(session->socket);
	xfree(session->quota.passed);
}
