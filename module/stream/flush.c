// SPDX-License-Identifier: GPL-2.0-only
/* The way from a group's queues to the datagrams of its two feeds. */
#include <linux/gcd.h>

#include "source/sample.h"
#include "stream/flush.h"
#include "stream/summed_steps.h"
#include "stream/slow.h"

static struct pg_batch *flush_batch(struct pg_flush *flush, enum pg_feed feed)
{
	return feed == PG_FEED_COMPACT ? &flush->compact : &flush->whole;
}

/**
 * pg_flush_begin() - find out what a flush is to send, and up to which tick it is complete
 * @flush: the result
 * @stream: the group's
 */
void pg_flush_begin(struct pg_flush *flush, struct pg_stream *stream)
{
	struct pg_subscriber *subscriber;

	flush->stopwatch = pg_stopwatch_start();
	flush->whole = (struct pg_batch){ .stream = stream, .now = flush->stopwatch.time };
	flush->compact = flush->whole;
	flush->compact.feed = PG_FEED_COMPACT;
	flush->passed = pg_stream_passed_tick(stream);
	flush->stride = 0;
	flush_batch(flush, pg_history_feed(stream))->is_shared = stream->recording;
	list_for_each_entry(subscriber, &stream->subscribers, node) {
		if (subscriber->slow)
			flush->stride = gcd(flush->stride, subscriber->slow->every);
		else
			flush_batch(flush, pg_subscriber_feed(subscriber))->is_shared = true;
	}
	if (flush->whole.is_shared)
		flush->stride = 1;
}

static void flush_add_run(struct pg_batch *batch, struct pg_source *source, struct pg_run *run)
{
	if (batch->feed == PG_FEED_COMPACT)
		pg_summed_steps_add(batch, source, run);
	else
		pg_batch_add(batch, &run->sample, run->steps_size);
	source->datagram[batch->feed] = batch->datagram.number;
}

/**
 * pg_flush_drain() - send the samples that are in the sources' queues
 * @flush: the flush
 */
void pg_flush_drain(struct pg_flush *flush)
{
	struct pg_source *source;

	pg_for_each_source(source, flush->whole.stream->sources) {
		struct pg_records runs = pg_source_take_runs(source);

		for (struct pg_run *run = runs.next; (void *)run < runs.end;
		     run = pg_run_next(run)) {
			if (flush->stride)
				flush_add_run(&flush->whole, source, run);
			if (flush->compact.is_shared)
				flush_add_run(&flush->compact, source, run);
		}
		cond_resched();
	}
}

/**
 * pg_flush_set_last_samples() - pg_batch_set_last_samples() for both feeds
 * @flush: the flush
 * @last_samples: as there
 */
void pg_flush_set_last_samples(struct pg_flush *flush, bool last_samples)
{
	pg_batch_set_last_samples(&flush->whole, last_samples);
	pg_batch_set_last_samples(&flush->compact, last_samples);
}

/**
 * pg_flush_finish() - send what is left, and say which ticks are complete
 * @flush: the flush
 */
void pg_flush_finish(struct pg_flush *flush)
{
	struct pg_stream *stream = flush->whole.stream;

	pg_batch_finish(&flush->whole, flush->passed);
	pg_batch_finish(&flush->compact, flush->passed);
	stream->passed = max(stream->passed, flush->passed);
}
