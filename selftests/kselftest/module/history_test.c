// SPDX-License-Identifier: GPL-2.0-only
/* A group's history, and subscribers to every Nth tick. */
#include "fixture.h"
#include "history.h"
#include "kinds.h"

static struct stream stream, fast_stream;
static struct link slow, fast;

static int start_history(int fd, struct spec *spec, uint64_t interval, uint64_t history)
{
	spec->create.interval_ns = interval;
	spec->create.history_ns = history;
	return pg_start(fd, spec);
}

static int history_call(int fd, struct perfgroup_history request)
{
	request.size = sizeof(request);
	return pg_call(fd, PERFGROUP_IOC_HISTORY, &request);
}

TEST_F(device, malformed_requests)
{
	struct perfgroup_history request = { sizeof(request) };
	int id;

	EXPECT_EQ(-EINVAL, start_history(self->fd, &self->spec, 0, MS));
	EXPECT_EQ(-ERANGE, start_history(self->fd, &self->spec, MS, PERFGROUP_MAX_HISTORY_NS + 1));
	request.id = start_history(self->fd, &self->spec, MS, 0);
	EXPECT_EQ(-ENODATA, history_call(self->fd, request));
	request.id = id = start_history(self->fd, &self->spec, MS, PERFGROUP_MAX_HISTORY_NS);
	EXPECT_EQ(-ENOSPC, pg_call(self->fd, PERFGROUP_IOC_HISTORY, &request));
	EXPECT_GT(request.buffer_size, PERFGROUP_MAX_DATAGRAM);
	request.buffer_size = sizeof(totals.buffer);
	EXPECT_EQ(-EFAULT, history_call(self->fd, request));
	request.buffer = (uintptr_t)totals.buffer;
	request.position = UINT64_MAX;
	EXPECT_EQ(-EINVAL, history_call(self->fd, request));
	request.size = offsetof(struct perfgroup_history, accepts) - 1;
	EXPECT_EQ(-EINVAL, pg_call(self->fd, PERFGROUP_IOC_HISTORY, &request));

	ASSERT_EQ(0, link_open(&slow, 0));
	EXPECT_EQ(-ERANGE, link_subscribe_every(&slow, id, 0));
	EXPECT_EQ(-ERANGE, link_subscribe_every(&slow, id, PERFGROUP_MAX_INTERVAL_NS / MS + 1));
	EXPECT_EQ(-ERANGE,
		  link_subscribe_every(&slow, start_history(self->fd, &self->spec, 0, 0), 2));
	EXPECT_STRNE("", slow.refusal);
	EXPECT_EQ(0, pg_status(self->fd, id).subscribers);
	EXPECT_EQ(0, link_subscribe_every(&slow, id, PERFGROUP_MAX_INTERVAL_NS / MS));
}

TEST_F(device, a_compact_history_is_only_for_who_accepts_it)
{
	struct perfgroup_history request = { .id = start_history(self->fd, &self->spec, MS, MS),
					     .accepts = UINT32_MAX };

	EXPECT_EQ(0, history_next(self->fd, &request, &totals, &stream));
	EXPECT_EQ(0, request.forms);
	self->spec.create.options = PERFGROUP_OPTION_COMPACT_HISTORY;
	EXPECT_EQ(-EINVAL, start_history(self->fd, &self->spec, MS, 0));
	request = (struct perfgroup_history){ .id = start_history(self->fd, &self->spec, MS, MS) };
	EXPECT_EQ(-EPROTO, history_next(self->fd, &request, &totals, &stream));
	request.accepts = PERFGROUP_FORM_COMPACT;
	EXPECT_EQ(0, history_next(self->fd, &request, &totals, &stream));
	EXPECT_EQ(PERFGROUP_FORM_COMPACT, request.forms);
}

/* A position within a message starts at the next. */
TEST_F(device, any_position_gives_whole_messages)
{
	int id = start_history(self->fd, &self->spec, 5 * MS, 1000000 * MS);
	struct perfgroup_history request;

	ASSERT_TRUE(eventually(pg_status(self->fd, id).history_held_ns >= 100 * MS));
	ASSERT_EQ(0, pg_disable(self->fd, id));
	ASSERT_EQ(0, history_take(self->fd, id, &request, &totals, &stream));
	for (uint64_t position = 1; position <= request.end; position += 97) {
		memset(&stream, 0, sizeof(stream));
		request.position = position;
		ASSERT_EQ(0, history_next(self->fd, &request, &totals, &stream));
		ASSERT_EQ(0, stream.faults);
	}
}

TEST_F(device, the_baseline_meets_the_oldest_datagram)
{
	pid_t spinner = start_spinner(-1);

	for (int kind = 0; kind < AT_OVERFLOW; kind++) {
		struct perfgroup_history request;
		uint64_t first;
		int id;

		spec_of_kind(&self->spec, kind, spinner, 0);
		id = start_history(self->fd, &self->spec, 10 * MS, 50 * MS);
		ASSERT_EQ(0, history_take(self->fd, id, &request, &totals, &stream));
		first = request.baseline_tick;
		EXPECT_TRUE(eventually(!history_take(self->fd, id, &request, &totals, &stream) &&
				       request.baseline_tick > first + 2 && stream.samples));
		EXPECT_GE(request.passed, request.baseline_tick + 5);
		EXPECT_EQ(0, stream.faults);
		EXPECT_LE(stream.lost, pg_status(self->fd, id).lost);
		EXPECT_EQ(0, pg_destroy(self->fd, id));
	}
	stop_child(spinner);
}

TEST_F(device, a_reader_that_is_overtaken_is_told)
{
	struct perfgroup_history request = { .id = start_history(self->fd, &self->spec, MS, MS) };

	ASSERT_EQ(0, history_next(self->fd, &request, &totals, &stream));
	EXPECT_TRUE(eventually(history_call(self->fd, request) == -ESTALE));
}

TEST_F(device, a_slow_subscriber_slows_the_timers)
{
	int id;

	spec_on_cpu(&self->spec, 0);
	id = start_history(self->fd, &self->spec, 100 * US, 0);
	ASSERT_EQ(0, link_open(&slow, 0));
	ASSERT_EQ(0, link_subscribe_every(&slow, id, 200));
	ASSERT_TRUE(stream_await(&stream, &slow, 5));
	ASSERT_EQ(0, pg_disable(self->fd, id));
	stream_drain(&stream, &slow);
	EXPECT_EQ(stream.samples, pg_status(self->fd, id).samples);
	EXPECT_EQ(0, stream.faults + stream.lost);
	EXPECT_GE(stream_last(&stream, 0)->time_ns, stream_last(&stream, 0)->tick * 20 * MS);
	EXPECT_EQ(stream_last(&stream, 0)->tick, stream.passed);
}

TEST_F(device, a_slow_stream_is_whole_while_others_come_and_go)
{
	int id = start_history(self->fd, &self->spec, 2 * MS, 0);

	ASSERT_EQ(0, link_open(&slow, 0));
	link_set_buffer(&slow, 8 << 20);
	ASSERT_EQ(0, link_subscribe_every(&slow, id, 6));
	for (int every = 1; every <= 4; every++) {
		memset(&fast_stream, 0, sizeof(fast_stream));
		ASSERT_EQ(0, link_open(&fast, 0));
		ASSERT_EQ(0, link_subscribe_every(&fast, id, every));
		EXPECT_TRUE(stream_await(&fast_stream, &fast, 40));
		EXPECT_EQ(0, fast_stream.faults);
		mnl_socket_close(fast.socket);
		stream_drain(&stream, &slow);
		EXPECT_TRUE(stream_await(&stream, &slow, stream.samples + 20));
	}
	EXPECT_EQ(0, stream.faults + stream.lost);
}

/* Returns the tick of the next sample of @source, or 0 if none comes. */
static uint64_t next_tick_of(struct link *link, int source)
{
	struct perfgroup_sample *sample = first_sample(&earlier);
	struct nlattr *attr;

	while (stream_receive(&stream, link, 5000)) {
		mnl_attr_for_each(attr, (struct nlmsghdr *)link->buffer, GENL_HDRLEN) {
			memcpy(sample, mnl_attr_get_payload(attr), mnl_attr_get_payload_len(attr));
			if (attr->nla_type == PERFGROUP_A_SAMPLE && sample->source == source)
				return sample->tick;
		}
	}
	return 0;
}

TEST_F(device, a_slow_subscriber_to_a_paused_split_starts_when_that_resumes)
{
	uint64_t paused_ns;
	int id;

	spec_of_kind(&self->spec, BY_THREAD, 0, 2 * MS);
	id = pg_start(self->fd, &self->spec);
	usleep(50000);
	ASSERT_EQ(0, pg_disable(self->fd, id));
	ASSERT_EQ(0, link_open(&slow, 0));
	link_set_buffer(&slow, 1 << 20);
	ASSERT_EQ(0, link_subscribe_every(&slow, id, 5));
	usleep(300000);
	paused_ns = load_now() - pg_status(self->fd, id).origin_ns;
	ASSERT_EQ(0, pg_enable(self->fd, id));
	EXPECT_GE(next_tick_of(&slow, PERFGROUP_SOURCE_THREAD), paused_ns / (10 * MS));
}

TEST_F(device, a_slow_subscriber_whose_table_cannot_be_had_is_refused)
{
	long long limit;
	int id, ret;

	spec_of_kind(&self->spec, BY_THREAD, 0, 0);
	id = start_history(self->fd, &self->spec, 10 * MS, 10 * MS);
	usleep(50000);
	ASSERT_EQ(0, link_open(&slow, 0));
	limit = set_limit("max_memory_mb", 0);
	ret = link_subscribe_every(&slow, id, 5);
	set_limit("max_memory_mb", limit);
	EXPECT_EQ(-ENOMEM, ret);
	EXPECT_EQ(0, pg_status(self->fd, id).subscribers);
	EXPECT_EQ(0, link_subscribe_every(&slow, id, 5));
}

/* The thread's last faults are in a datagram that is lost, and it does not run again. */
TEST_F(device, a_slow_subscriber_catches_up)
{
	uint64_t wanted = 0, got = 0;
	pid_t child;
	int id;

	spec_of_kind(&self->spec, BY_THREAD, 0, 2 * MS);
	id = pg_start(self->fd, &self->spec);
	ASSERT_EQ(0, link_open(&slow, 0));
	ASSERT_EQ(0, link_subscribe_every(&slow, id, 3));
	link_set_buffer(&slow, 4096);
	ASSERT_TRUE(eventually(pg_status(self->fd, id).flags & PERFGROUP_STATUS_BACKLOG));
	child = fork();
	if (!child) {
		load_faults(300);
		raise(SIGSTOP);
	}
	waitpid(child, NULL, WUNTRACED);
	/* It may still be on its way off the CPU. */
	usleep(100000);
	ASSERT_EQ(0, pg_read(self->fd, id, &totals));
	samples_for_each(sample, &totals)
		wanted += sample->tid == (uint32_t)child ? sample->values[FAULTS].count : 0;
	EXPECT_GE(wanted, 300);
	link_set_buffer(&slow, 1 << 20);
	for (int i = 0; i < 1000 && got != wanted && stream_receive(&stream, &slow, 5000); i++) {
		struct nlattr *attr;

		mnl_attr_for_each(attr, (struct nlmsghdr *)slow.buffer, GENL_HDRLEN) {
			struct perfgroup_sample *sample = first_sample(&earlier);

			memcpy(sample, mnl_attr_get_payload(attr), mnl_attr_get_payload_len(attr));
			if (attr->nla_type == PERFGROUP_A_SAMPLE && sample->tid == (uint32_t)child)
				got = sample->values[FAULTS].count;
		}
	}
	EXPECT_EQ(wanted, got);
	EXPECT_EQ(0, stream.faults);
	stop_child(child);
}

TEST_HARNESS_MAIN
