// SPDX-License-Identifier: GPL-2.0-only
/* When a group's ticks run, and how far they have got. */
#include <linux/gcd.h>

#include "source/sample.h"
#include "source/sync.h"
#include "stream/slow.h"

/**
 * pg_stream_setup() - initialise a group's stream, without subscribers
 * @stream: zeroed
 * @sources: the group's
 */
void pg_stream_setup(struct pg_stream *stream, struct pg_sources *sources)
{
	stream->common = sources->common;
	stream->sources = sources;
	INIT_LIST_HEAD(&stream->subscribers);
	INIT_LIST_HEAD(&stream->slow);
	stream->common->stride = 1;
}

/* A CPU's tick fires on that CPU or not at all. Any other can make do with any CPU. */
static void stream_start_tick(struct pg_source *source)
{
	bool pinned = source->cpu >= 0 && source->events;

	if (pg_tick_start(&source->tick, source->common, READ_ONCE(source->last_cpu)) && !pinned)
		pg_tick_start(&source->tick, source->common, -1);
}

static void stream_set_ticking(struct pg_stream *stream, bool wanted)
{
	struct pg_source *source;

	lockdep_assert_held(&stream->common->lock);
	if (wanted && !stream->sources->ticking)
		stream->passed = max(stream->passed, pg_tick_at(stream->common, ktime_get_ns()));
	else if (!wanted && stream->sources->ticking)
		stream->stopped_at = pg_stream_passed_tick(stream);
	pg_for_each_source(source, stream->sources) {
		if (!wanted || !source->counting) {
			pg_tick_stop(&source->tick);
			source->tick_due = false;
		}
		/* Ticks that nobody wanted are not missed. Those of an offline CPU are. */
		if (wanted && !stream->sources->ticking) {
			raw_spin_lock_irq(&source->lock);
			source->last_tick = max(source->last_tick, stream->passed);
			raw_spin_unlock_irq(&source->lock);
		}
		if (wanted && source->counting && !pg_tick_state(&source->tick).running)
			stream_start_tick(source);
	}
	if (wanted && stream->resumed_tick == U64_MAX)
		stream->resumed_tick = stream->passed;
	WRITE_ONCE(stream->sources->ticking, wanted);
}

/**
 * pg_stream_update_ticks() - start or stop a group's ticks
 * @stream: the group's
 *
 * Timers run only while the group counts and somebody listens.
 */
void pg_stream_update_ticks(struct pg_stream *stream)
{
	stream_set_ticking(stream, stream->common->spec.interval &&
					   stream->common->state == PG_STATE_ENABLED &&
					   stream->nr_subscribers);
}

/**
 * pg_stream_wanted_stride() - find the ticks that serve all subscribers
 * @stream: the group's
 *
 * Return: the number whose multiples they are.
 */
u32 pg_stream_wanted_stride(struct pg_stream *stream)
{
	unsigned long stride = stream->nr_subscribers > stream->nr_slow;
	struct pg_slow *slow;

	list_for_each_entry(slow, &stream->slow, node)
		stride = gcd(stride, slow->every);
	return stride ?: 1;
}

/**
 * pg_stream_stop_ticks() - stop a group's ticks, for pg_stream_change_stride()
 * @stream: the group's
 */
void pg_stream_stop_ticks(struct pg_stream *stream)
{
	stream_set_ticking(stream, false);
}

/**
 * pg_stream_change_stride() - go on with other ticks
 * @stream: the group's, flushed since pg_stream_stop_ticks() stopped its running ticks
 * @stride: the number whose multiples they are
 *
 * Ticks that fell in between are missed, if both strides have them.
 */
void pg_stream_change_stride(struct pg_stream *stream, u32 stride)
{
	u64 common_stride =
		(u64)stride / gcd(stride, stream->common->stride) * stream->common->stride;
	struct pg_source *source;

	stream->passed = max(stream->passed, pg_tick_at(stream->common, ktime_get_ns()));
	pg_for_each_source(source, stream->sources) {
		u64 from = max(source->last_tick, stream->stopped_at);

		raw_spin_lock_irq(&source->lock);
		if (source->counting && from < stream->passed)
			source->missed += div64_u64(stream->passed, common_stride) -
					  div64_u64(from, common_stride);
		raw_spin_unlock_irq(&source->lock);
	}
	stream->common->stride = stride;
	pg_stream_update_ticks(stream);
}

static struct perfgroup_times stream_times_now(const struct pg_stream *stream)
{
	return (struct perfgroup_times){
		.paused_ns = stream->paused_ns,
		.realtime_ns = ktime_mono_to_any(0, TK_OFFS_REAL),
		.boottime_ns = ktime_mono_to_any(0, TK_OFFS_BOOT),
	};
}

/* Takes tick @coming with the totals and the times of the present pause. */
static void stream_take_early(struct pg_stream *stream, u64 coming)
{
	struct pg_source *source;

	pg_for_each_source(source, stream->sources) {
		/* A CPU that left has announced its totals, unless the group was paused by then. */
		if (list_empty(&source->arrays) && !(stream->has_ended && source->used))
			continue;
		raw_spin_lock_irq(&source->lock);
		/*
		 * A quiet CPU has missed nothing, and hotplug may have announced this tick already.
		 * A step would pass for a whole interval.
		 */
		source->last_tick = min(max(source->last_tick, stream->stopped_at), coming - 1);
		source->run = NULL;
		pg_source_push_tick(source, coming);
		source->run = NULL;
		raw_spin_unlock_irq(&source->lock);
	}
	stream->stopped_at = coming;
	stream->sources->closed_tick = coming;
	stream->closed_times = stream->pause_times;
}

/**
 * pg_stream_close_tick() - take the coming tick early, with the totals at which a group has paused
 * @stream: the group's, whose running ticks have just been stopped
 *
 * If the group resumes within that interval, the rest of it goes into the next tick. So does
 * what a second pause within it would have closed.
 */
void pg_stream_close_tick(struct pg_stream *stream)
{
	u64 coming = pg_tick_at(stream->common, ktime_get_ns()) + 1;

	stream->pause_times = stream_times_now(stream);
	stream->pause_times.closed_ns = stream->paused_at;
	stream->resumed_tick = U64_MAX;
	stream->has_paused_again = coming <= stream->sources->closed_tick;
	if (stream->has_paused_again)
		stream->stopped_at = stream->sources->closed_tick;
	else
		stream_take_early(stream, coming);
}

/**
 * pg_stream_end() - take the tick that a second pause has left open, since no other will come
 * @stream: of a group that is paused for good; a flush has to follow
 */
void pg_stream_end(struct pg_stream *stream)
{
	stream->has_ended = true;
	if (stream->has_paused_again)
		stream_take_early(stream, stream->sources->closed_tick + 1);
	stream->has_paused_again = false;
}

/**
 * pg_stream_times() - what goes with a PERFGROUP_A_PASSED
 * @stream: the group's
 * @passed: the tick
 * @slow: the subscriber whose tick that is, or NULL
 *
 * Return: the times.
 */
struct perfgroup_times pg_stream_times(const struct pg_stream *stream, u64 passed,
				       const struct pg_slow *slow)
{
	u64 closed = slow ? pg_slow_closed_tick(slow) : stream->sources->closed_tick;

	if (closed && passed <= max(closed, div_u64(stream->resumed_tick, slow ? slow->every : 1)))
		return stream->closed_times;
	return stream_times_now(stream);
}

/**
 * pg_stream_take_due_ticks() - take the ticks that a timer could not
 * @stream: the group's
 *
 * Those are of sources that need a sleeping read, and of a thread that has moved.
 */
void pg_stream_take_due_ticks(struct pg_stream *stream)
{
	u64 start = ktime_get_ns(), end;
	struct pg_source *source;

	if (start < stream->rest_until)
		return;
	pg_for_each_source(source, stream->sources) {
		if (!READ_ONCE(source->tick_due))
			continue;
		WRITE_ONCE(source->tick_due, false);
		/* The timer follows the thread, so that the next ticks need no IPI. */
		if (source->events && READ_ONCE(source->last_cpu) != READ_ONCE(source->tick.cpu)) {
			pg_tick_stop(&source->tick);
			stream_start_tick(source);
		}
		pg_source_sync(source, PG_SYNC_TICK);
		/* Sleeping reads stall the target's forks and exits, so they rest as long. */
		end = ktime_get_ns();
		if (!source->events)
			stream->rest_until = end + (end - start);
	}
}

/**
 * pg_stream_charge() - share the worker's time out among the ticks that it works for
 * @stream: the group's
 * @ns: the time
 *
 * Ticks that make more work than half of their CPU are then missed, however many
 * groups they belong to.
 */
void pg_stream_charge(struct pg_stream *stream, u64 ns)
{
	struct pg_source *source;
	unsigned int ticking = 0;

	pg_for_each_source(source, stream->sources)
		ticking += READ_ONCE(source->tick.cpu) >= 0;
	if (!ticking)
		return;
	ns = div_u64(ns, ticking);
	pg_for_each_source(source, stream->sources)
		pg_tick_charge(&source->tick, ns);
}

static void stream_flush_at_next_tick(struct pg_common *common, u64 now)
{
	u64 next = common->origin + (pg_tick_at(common, now) + 1) * common->spec.interval;

	pg_worker_flush_after(&common->worker, max_t(u64, next - now, PG_BATCH_NS));
}

/**
 * pg_stream_passed_tick() - find how far all of a group's sources have got
 * @stream: the group's
 *
 * Return: a tick up to which they have queued all that they ever will; for
 * overflow samples, a time.
 */
u64 pg_stream_passed_tick(struct pg_stream *stream)
{
	u64 now = ktime_get_ns(), passed = pg_tick_at(stream->common, now);
	struct pg_source *source;
	bool running = false;

	if (pg_spec_period(&stream->common->spec)) {
		/* Overflows read the time under this lock: wait for those from before now. */
		pg_for_each_source(source, stream->sources) {
			raw_spin_lock_irq(&source->lock);
			raw_spin_unlock_irq(&source->lock);
		}
		return now;
	}
	if (!stream->sources->ticking)
		return stream->stopped_at;
	pg_for_each_source(source, stream->sources) {
		struct pg_tick_state state = pg_tick_state(&source->tick);

		/* A tick that was left to the service may yet be taken. */
		if (READ_ONCE(source->tick_due) && state.passed)
			passed = min(passed, state.passed - 1);
		else if (state.running)
			passed = min(passed, state.passed);
		running |= state.running && state.passed != U64_MAX;
	}
	/* With all its CPUs offline no tick asks for a flush, yet readers wait for PASSED. */
	if (!running)
		stream_flush_at_next_tick(stream->common, now);
	return passed;
}
