// SPDX-License-Identifier: LGPL-2.1-or-later
/* A reader and a pipeline, driven from the program's own event loop. */
#include <poll.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "api/c_locale.h"
#include "api/intervals.h"
#include "plan/create.h"
#include "plan/init.h"
#include "kernel/kept.h"
#include "kernel/reader.h"
#include "kernel/rotation.h"
#include "plan/restore.h"
#include "rows/pipeline.h"

#define NEVER UINT64_MAX
#define AT_ONCE 1

/* Notes that the program does not take must not add up for ever. */
#define MAX_NOTES 64

#define FIRST_CONFIG_SIZE (offsetof(struct perfgroup_stream_config, interval_ns) + sizeof(uint64_t))
#define MAX_CONFIG_SIZE 4096

/* A later field would lie in padding at the end, which programs do not have to zero. */
_Static_assert(sizeof(struct perfgroup_stream_config) == FIRST_CONFIG_SIZE,
	       "the configuration has to end with its last field");

#define OF_ANY_STREAM (PERFGROUP_STREAM_PER_CPU | PERFGROUP_STREAM_OWN)
#define BY_TASK (PERFGROUP_STREAM_PER_THREAD | PERFGROUP_STREAM_PER_PROCESS)

struct perfgroup_stream {
	struct context *ctx;
	struct reader reader;
	struct plan plan; /* of a kept group, only the description */
	struct metrics no_metrics;
	struct pipeline *pipeline;
	struct intervals intervals;
	size_t nr_events; /* 0 if the opening failed */
	pid_t owner; /* a child of fork() would take its datagrams */
	int epoll_fd; /* for the program; holds the subscription and @timer_fd */
	int timer_fd;
	uint64_t timer_ns; /* when that expires */
	const char *notes[MAX_NOTES];
	size_t nr_notes;
	const char *note_taken;
};

static void stream_take_note(void *data, const struct message *note)
{
	struct perfgroup_stream *stream = data;
	size_t size = strlen(note->text) + 1;
	char *text = stream->nr_notes < MAX_NOTES ? ctx_alloc(stream->ctx, size) : NULL;

	if (text)
		stream->notes[stream->nr_notes++] = memcpy(text, note->text, size);
}

static void stream_take_record(void *data, enum record_type type, const void *bytes, size_t size)
{
	struct perfgroup_stream *stream = data;
	struct context *ctx = stream->ctx;
	const char *name = stream->plan.desc.name;

	pipeline_feed(stream->pipeline, type, bytes, size);
	if (type != RECORD_END)
		return;
	if (stream->reader.news & READER_DELETED && name)
		ctx_fail(ctx, -ENOENT, "'%s' has been deleted or replaced", name);
	/* Nobody can delete a stream's own groups, but the module hides them from the unprivileged. */
	if (stream->reader.news & READER_DELETED)
		ctx_fail(
			ctx, -EPERM,
			"cannot follow tasks or read the last counts: this thread has no CAP_PERFMON");
	rotation_note_if_denied(ctx, &stream->plan.desc, false);
}

/* Makes the descriptor readable at @ns, or before. A timer that has expired stays readable. */
static void stream_wake_at(struct perfgroup_stream *stream, uint64_t ns, uint64_t now)
{
	struct itimerspec when = {};

	if (ns == stream->timer_ns || (ns > stream->timer_ns && stream->timer_ns > now))
		return;
	if (ns != NEVER)
		when.it_value = (struct timespec){ .tv_sec = (time_t)(ns / NS_PER_SEC),
						   .tv_nsec = (long)(ns % NS_PER_SEC) };
	timerfd_settime(stream->timer_fd, TFD_TIMER_ABSTIME, &when, NULL);
	stream->timer_ns = ns;
}

static int stream_make_descriptor(struct perfgroup_stream *stream)
{
	struct epoll_event readable = { .events = EPOLLIN };

	if (ctx_error(stream->ctx))
		return ctx_error(stream->ctx);
	stream->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (stream->epoll_fd >= 0)
		stream->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (stream->timer_fd < 0 ||
	    epoll_ctl(stream->epoll_fd, EPOLL_CTL_ADD, stream->timer_fd, &readable) ||
	    epoll_ctl(stream->epoll_fd, EPOLL_CTL_ADD, reader_fd(&stream->reader), &readable))
		return ctx_fail(stream->ctx, -errno, "cannot make the stream's descriptor: %m");
	return 0;
}

static void stream_describe_events(struct perfgroup_stream *stream)
{
	const struct description *desc = &stream->plan.desc;
	struct perfgroup_event *events = ctx_alloc(stream->ctx, desc->nr_events * sizeof(*events));

	for (size_t i = 0; events && i < desc->nr_events; i++)
		events[i] = (struct perfgroup_event){ .name = desc->events[i].name,
						      .unit = desc->events[i].unit,
						      .scale = desc->events[i].scale };
	stream->intervals = (struct intervals){ .ctx = stream->ctx, .events = events };
}

/* Starts to read the groups of the description: those of a kept group, or new ones. */
static int stream_start(struct perfgroup_stream *stream, unsigned int flags)
{
	bool per_cpu = flags & PERFGROUP_STREAM_PER_CPU;
	struct pipeline_config config = { .deltas.cpus.per_cpu = per_cpu,
					  .deltas.own = flags & PERFGROUP_STREAM_OWN,
					  .metrics = &stream->no_metrics };
	const struct description *desc = &stream->plan.desc;
	struct reader *reader = &stream->reader;
	struct context *ctx = stream->ctx;

	if (!desc->interval || description_is_sampled(desc))
		return ctx_fail(ctx, -EOPNOTSUPP,
				"a :S group is sampled at overflows, and has no intervals");
	if (per_cpu && !description_has_cpus(desc))
		return ctx_fail(
			ctx, -EINVAL,
			"cannot divide these threads or cgroups by CPU: they are counted over all CPUs");
	if (config.deltas.own && desc->split != PERFGROUP_SPLIT_CGROUPS)
		return ctx_fail(ctx, -EINVAL, "PERFGROUP_STREAM_OWN is for rows by cgroup");
	stream_describe_events(stream);
	stream->pipeline = pipeline_new(ctx, desc, &config, &intervals_ops, &stream->intervals);
	*reader = (struct reader){
		.ctx = ctx,
		.desc = desc,
		.take = stream_take_record,
		.data = stream,
		.follows_target = desc->name,
	};
	if (reader_subscribe(reader, 1) || stream_make_descriptor(stream))
		return ctx_error(ctx);
	if (desc->name) {
		reader_join(reader, 1);
	} else {
		plan_brief_reader(&stream->plan, reader);
		reader_take_baseline(reader);
		reader_enable(reader, true);
	}
	stream->intervals.start_ns = reader->start.time_ns;
	reader_start(reader);
	stream_wake_at(stream, reader_deadline(reader) ?: AT_ONCE, 0);
	stream->nr_events = ctx_error(ctx) ? 0 : desc->nr_events;
	return ctx_error(ctx);
}

/* Takes the fields that this version knows, if the caller has set no others. */
static int config_copy(struct context *ctx, struct perfgroup_stream_config *copy,
		       const struct perfgroup_stream_config *config)
{
	if (!config || config->size < FIRST_CONFIG_SIZE || config->size > MAX_CONFIG_SIZE)
		return ctx_fail(ctx, -EINVAL, "the configuration's size has to be its sizeof");
	for (size_t i = sizeof(*copy); i < config->size; i++) {
		if (((const char *)config)[i])
			return ctx_fail(
				ctx, -E2BIG,
				"the configuration needs a later libperfgroup than " VERSION);
	}
	memcpy(copy, config, min_u64(config->size, sizeof(*copy)));
	return 0;
}

/* Returns what is wrong, or NULL. */
static const char *config_check(const struct perfgroup_stream_config *config)
{
	if (config->flags & ~(OF_ANY_STREAM | BY_TASK | PERFGROUP_STREAM_TIDS))
		return "some flags are unknown";
	if (config->interval_ns < PERFGROUP_MIN_INTERVAL_NS ||
	    config->interval_ns > PERFGROUP_MAX_INTERVAL_NS)
		return "the interval has to be from 10 us to a day, in nanoseconds";
	if (config->nr_pids > PERFGROUP_MAX_PIDS)
		return "there are more than 1024 pids";
	if ((config->nr_pids || config->flags & PERFGROUP_STREAM_TIDS) &&
	    !(config->nr_pids && config->pids))
		return "the pids are missing";
	for (size_t i = 0; i < config->nr_cgroups; i++) {
		if (!config->cgroups || !config->cgroups[i])
			return "a cgroup's path is missing";
	}
	return NULL;
}

/* The spec has its own copy of all that it points to. */
static struct plan_spec config_to_spec(struct context *ctx,
				       const struct perfgroup_stream_config *config)
{
	int32_t *pids = ctx_alloc(ctx, config->nr_pids * sizeof(*pids));
	struct plan_spec spec = {
		.cpu_list = config->cpus ? ctx_strdup(ctx, config->cpus) : NULL,
		.cgroup_regex = config->cgroup_pattern ? ctx_strdup(ctx, config->cgroup_pattern) :
							 NULL,
		.per_cpu = config->flags & PERFGROUP_STREAM_PER_CPU,
		.subtrees = config->flags & PERFGROUP_STREAM_OWN,
		.pids_are_threads = config->flags & PERFGROUP_STREAM_TIDS,
		.per_thread = config->flags & PERFGROUP_STREAM_PER_THREAD,
		.per_process = config->flags & PERFGROUP_STREAM_PER_PROCESS,
		.interval = config->interval_ns,
		.default_rotate = NS_PER_MS,
	};

	if (config->events) {
		strvec_add(ctx, &spec.expressions, config->events);
		strvec_add(ctx, &spec.filters, "");
	}
	if (config->nr_pids && pids) {
		spec.pids = memcpy(pids, config->pids, config->nr_pids * sizeof(*pids));
		spec.nr_pids = config->nr_pids;
	}
	for (size_t i = 0; i < config->nr_cgroups; i++)
		strvec_add(ctx, &spec.cgroups, config->cgroups[i]);
	return spec;
}

static int stream_create(struct perfgroup_stream *stream,
			 const struct perfgroup_stream_config *given)
{
	struct perfgroup_stream_config config = {};
	struct context *ctx = stream->ctx;
	struct plan_spec spec;

	if (config_copy(ctx, &config, given))
		return ctx_error(ctx);
	if (config_check(&config))
		return ctx_fail(ctx, -EINVAL, "%s", config_check(&config));
	spec = config_to_spec(ctx, &config);
	if (ctx_error(ctx) || plan_init(ctx, &stream->plan, &spec) || plan_create(&stream->plan))
		return ctx_error(ctx);
	return stream_start(stream, config.flags);
}

static int stream_open(struct perfgroup_stream *stream, const char *name, unsigned int flags)
{
	struct context *ctx = stream->ctx;
	struct kept kept;

	if (flags & ~OF_ANY_STREAM)
		return ctx_fail(ctx, -EINVAL, "a kept group does not take the flags %#x", flags);
	if (kept_find(ctx, name ?: "", &kept) || kept_describe(ctx, &kept, &stream->plan.desc))
		return ctx_error(ctx);
	return stream_start(stream, flags);
}

/* The stream's failure, or 0. The module can refuse with EAGAIN, which here means "none yet". */
static int stream_errno(const struct perfgroup_stream *stream)
{
	if (!stream)
		return -ENOMEM;
	return ctx_error(stream->ctx) == -EAGAIN ? -EBUSY : ctx_error(stream->ctx);
}

static struct perfgroup_stream *stream_new(void)
{
	struct perfgroup_stream *stream = calloc(1, sizeof(*stream));

	if (!stream)
		return NULL;
	stream->owner = getpid();
	stream->epoll_fd = -1;
	stream->timer_fd = -1;
	stream->timer_ns = NEVER;
	stream->ctx = ctx_new(stream_take_note, stream);
	if (stream->ctx)
		return stream;
	free(stream);
	return NULL;
}

int perfgroup_stream_create(struct perfgroup_stream **stream,
			    const struct perfgroup_stream_config *config)
{
	locale_t locale = c_locale_enter();

	*stream = stream_new();
	if (*stream)
		stream_create(*stream, config);
	c_locale_leave(locale);
	return stream_errno(*stream);
}

int perfgroup_stream_open(struct perfgroup_stream **stream, const char *name, unsigned int flags)
{
	locale_t locale = c_locale_enter();

	*stream = stream_new();
	if (*stream)
		stream_open(*stream, name, flags);
	c_locale_leave(locale);
	return stream_errno(*stream);
}

int perfgroup_stream_fd(const struct perfgroup_stream *stream)
{
	if (!stream || !stream->nr_events)
		return stream_errno(stream);
	return stream->owner == getpid() ? stream->epoll_fd : -ECHILD;
}

/* A group that was deleted has no totals to read. */
static void stream_end(struct perfgroup_stream *stream)
{
	struct reader *reader = &stream->reader;

	if (reader->phase != READER_COUNTING)
		return;
	reader_check(reader);
	reader_stop(reader, !(reader->news & READER_DELETED), NULL);
}

/* Works until an interval waits. Returns true if it has stopped before that with more to do. */
static bool stream_advance(struct perfgroup_stream *stream)
{
	struct reader *reader = &stream->reader;

	for (size_t steps = 0; steps < READER_BURST; steps++) {
		bool has_more = reader_step(reader);

		if (reader->phase == READER_COUNTING &&
		    (reader->news || pipeline_has_ended(stream->pipeline)))
			stream_end(stream);
		else if (!has_more || stream->intervals.first)
			return false;
	}
	return true;
}

static bool stream_is_over(const struct perfgroup_stream *stream)
{
	return reader_is_done(&stream->reader);
}

int perfgroup_stream_next(struct perfgroup_stream *stream,
			  const struct perfgroup_interval **interval)
{
	uint64_t now = now_ns(), wake;
	bool has_more = false;

	*interval = NULL;
	if (perfgroup_stream_fd(stream) < 0)
		return perfgroup_stream_fd(stream);
	if (!stream->intervals.first && !stream_is_over(stream)) {
		locale_t locale = c_locale_enter();

		has_more = stream_advance(stream);
		c_locale_leave(locale);
	}
	*interval = intervals_take(&stream->intervals);
	wake = reader_deadline(&stream->reader) ?: AT_ONCE;
	/* A new time each call, so that a loop that waits for edges is woken again too. */
	if (has_more)
		wake = now;
	else if (stream->intervals.first || stream_is_over(stream))
		wake = AT_ONCE;
	stream_wake_at(stream, wake, now);
	if (*interval)
		return 1;
	return stream_is_over(stream) ? stream_errno(stream) : -EAGAIN;
}

int perfgroup_stream_stop(struct perfgroup_stream *stream)
{
	if (perfgroup_stream_fd(stream) < 0)
		return perfgroup_stream_fd(stream);
	if (!stream_is_over(stream)) {
		locale_t locale = c_locale_enter();

		/* A backlog is waited for here, so that no later call has to say "none yet". */
		for (stream_end(stream); !stream_is_over(stream);) {
			if (!reader_step(&stream->reader) && !stream_is_over(stream))
				poll(&(struct pollfd){ reader_fd(&stream->reader), POLLIN }, 1, 1);
		}
		c_locale_leave(locale);
		stream_wake_at(stream, AT_ONCE, 0);
	}
	return stream_errno(stream);
}

const struct perfgroup_event *perfgroup_stream_event(const struct perfgroup_stream *stream,
						     size_t index)
{
	return stream && index < stream->nr_events ? &stream->intervals.events[index] : NULL;
}

const char *perfgroup_stream_note(struct perfgroup_stream *stream)
{
	if (!stream || !stream->nr_notes)
		return NULL;
	ctx_release(stream->note_taken);
	stream->note_taken = stream->notes[0];
	memmove(stream->notes, stream->notes + 1, --stream->nr_notes * sizeof(*stream->notes));
	return stream->note_taken;
}

const char *perfgroup_stream_error(const struct perfgroup_stream *stream)
{
	if (!stream)
		return "out of memory";
	if (perfgroup_stream_fd(stream) == -ECHILD)
		return "the stream is the parent's: open a new one after fork()";
	return ctx_error(stream->ctx) ? ctx_message(stream->ctx)->text : "";
}

void perfgroup_stream_close(struct perfgroup_stream *stream)
{
	if (!stream)
		return;
	/* A child's copy of the device would keep the groups running. The child must not end them. */
	if (stream->plan.ctx && stream->owner == getpid()) {
		ctx_clear_error(stream->ctx);
		plan_destroy(&stream->plan);
	}
	if (stream->epoll_fd >= 0)
		close(stream->epoll_fd);
	if (stream->timer_fd >= 0)
		close(stream->timer_fd);
	pipeline_free(stream->pipeline);
	reader_close(&stream->reader);
	ctx_free(stream->ctx);
	free(stream);
}
