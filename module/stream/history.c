// SPDX-License-Identifier: GPL-2.0-only
/*
 * The recent stream, kept for whoever asks later: a queue of finished datagrams.
 * What leaves the queue goes into the baseline, which so has every live source's
 * totals and name, however long ago that last changed.
 *
 * A reader holds nothing between its calls but a position: a count of the bytes
 * that have been queued. If that has left the queue, the reader is told so.
 */
#include <linux/sizes.h>
#include <net/genetlink.h>

#include "source/sample.h"
#include "stream/history.h"
#include "stream/latest.h"

#define CHUNK_BYTES SZ_64K

/* What one call copies under the group's lock, and so a reader's head start. */
#define CALL_BYTES SZ_4M

/* Kept beyond the asked time, since a name's groups are read one after another. */
#define SLACK_NS (2 * PG_BATCH_NS)

struct record {
	u64 last_tick; /* of any sample in it */
	struct nlmsghdr message;
};

struct chunk {
	struct list_head node;
	u64 position; /* of the first record */
	u64 used; /* bytes of @records */
	u8 records[];
};

struct pg_history {
	struct pg_stream *stream;
	u64 ticks; /* how many to keep */
	struct pg_latest
		baseline; /* the totals before the oldest record; pays for the chunks too */
	u64 baseline_tick; /* all samples of later ticks are in the records */
	struct list_head chunks; /* oldest first; none is without a record */
	struct chunk *idle; /* kept, so that a steady stream allocates nothing */
	u64 passed; /* all samples up to this tick have come */
	u64 final_tick; /* a little after the target's end, or 0 */
	u64 first, end; /* positions: of the oldest record, and after the newest */
	bool has_baseline;
	bool cut; /* what left last had to, for lack of memory */
	struct pg_count sums[]; /* scratch, for each member */
};

static size_t record_size(size_t message_size)
{
	return offsetof(struct record, message) + ALIGN(message_size, 8);
}

static struct record *chunk_record(struct chunk *chunk, u64 position)
{
	return (void *)chunk->records + (position - chunk->position);
}

static u64 history_bytes(const struct pg_history *history)
{
	return history->baseline.memory.bytes;
}

/* What the history may hold now. */
static u64 history_limit(const struct pg_history *history)
{
	return clamp_t(s64, history_bytes(history) + pg_spare_left(&history->baseline.memory), 0,
		       (s64)READ_ONCE(pg_max_history_mb) << 20);
}

static void history_free_idle(struct pg_history *history)
{
	if (history->idle)
		pg_spare_free(&history->baseline.memory, history->idle, CHUNK_BYTES);
	history->idle = NULL;
}

static void history_retire_chunk(struct pg_history *history, struct chunk *chunk)
{
	list_del(&chunk->node);
	history_free_idle(history);
	history->idle = chunk;
	cond_resched();
}

/* After a hole, what came before is of no use. The position moves on, so that readers notice. */
static void history_forget(struct pg_history *history)
{
	struct chunk *chunk, *next;

	list_for_each_entry_safe(chunk, next, &history->chunks, node)
		history_retire_chunk(history, chunk);
	history_free_idle(history);
	pg_latest_clear(&history->baseline);
	history->first = ++history->end;
	history->has_baseline = false;
	history->cut = true;
}

/* Moves the baseline on past a datagram. Returns false without memory. */
static bool history_fold(struct pg_history *history, const struct nlmsghdr *message, u64 last_tick)
{
	struct pg_latest *baseline = &history->baseline;
	struct pg_entry *entry = NULL;
	struct perfgroup_sample head;
	struct nlattr *attr;
	int left;

	history->baseline_tick = max(history->baseline_tick, last_tick);
	nlmsg_for_each_attr(attr, message, GENL_HDRLEN, left) {
		if (attr->nla_type == PERFGROUP_A_STEPS)
			pg_entry_step(entry, nla_data(attr),
				      nla_len(attr) / pg_step_size(entry->sample.nr_values));
		else if (attr->nla_type == PERFGROUP_A_SUMMED_STEPS)
			pg_entry_step_summed(entry, nla_data(attr));
		else if (attr->nla_type == PERFGROUP_A_CHARGES)
			pg_latest_charge(baseline, nla_data(attr), nla_len(attr), history->sums);
		if (attr->nla_type != PERFGROUP_A_SAMPLE)
			continue;
		memcpy(&head, nla_data(attr), sizeof(head));
		entry = pg_latest_find(baseline, &head);
		if (!pg_sample_ends_source(&head)) {
			entry = pg_latest_store(baseline, entry, nla_data(attr));
			if (!entry)
				return false;
		} else if (entry) {
			pg_latest_remove(baseline, entry);
		}
	}
	return true;
}

/* Drops the oldest record if it is old enough, or @anyway. Returns whether it did. */
static bool history_drop_oldest(struct pg_history *history, bool anyway)
{
	struct chunk *chunk = list_first_entry_or_null(&history->chunks, struct chunk, node);
	struct record *record;

	if (!chunk)
		return false;
	record = chunk_record(chunk, history->first);
	if (!anyway && record->last_tick + history->ticks > history->passed)
		return false;
	if (!history_fold(history, &record->message, record->last_tick)) {
		history_forget(history);
		return false;
	}
	history->cut |= anyway;
	history->first += record_size(record->message.nlmsg_len);
	if (history->first == chunk->position + chunk->used)
		history_retire_chunk(history, chunk);
	return true;
}

/* Returns the chunk that is to take @size bytes, or NULL. */
static struct chunk *history_make_room(struct pg_history *history, size_t size)
{
	struct chunk *chunk;

	while (history_drop_oldest(history, false))
		;
	/* The limit may have been lowered, or the baseline have grown. */
	while (history_bytes(history) > history_limit(history) &&
	       (history->idle || history_drop_oldest(history, true)))
		history_free_idle(history);
	chunk = list_last_entry(&history->chunks, struct chunk, node);
	if (!list_empty(&history->chunks) && sizeof(*chunk) + chunk->used + size <= CHUNK_BYTES)
		return chunk;
	if (!history->idle && history_bytes(history) + CHUNK_BYTES <= history_limit(history) &&
	    !pg_payer_is_throttled())
		history->idle = pg_spare_alloc(&history->baseline.memory, CHUNK_BYTES);
	while (!history->idle && history_drop_oldest(history, true))
		;
	if (!history->idle || !history->has_baseline)
		return NULL;
	chunk = history->idle;
	history->idle = NULL;
	chunk->position = history->end;
	chunk->used = 0;
	list_add_tail(&chunk->node, &history->chunks);
	return chunk;
}

static void history_append(struct pg_history *history, const struct pg_datagram *datagram)
{
	u64 last_tick = max(datagram->last_tick, datagram->passed);
	const struct sk_buff *skb = datagram->skb;
	struct record *record;
	struct chunk *chunk;

	if (!skb)
		history_forget(history);
	if (!history->has_baseline)
		return;
	chunk = history_make_room(history, record_size(skb->len));
	if (!chunk) {
		history->first = ++history->end;
		history->cut = true;
		if (history->has_baseline && !history_fold(history, nlmsg_hdr(skb), last_tick))
			history_forget(history);
		return;
	}
	record = chunk_record(chunk, history->end);
	record->last_tick = last_tick;
	memcpy((void *)record + offsetof(struct record, message), skb->data, skb->len);
	chunk->used += record_size(skb->len);
	history->end += record_size(skb->len);
	if (history->baseline_tick + history->ticks <= history->passed)
		history->cut = false;
}

/* What led up to the target's end must not scroll away, so the history ends with it. */
static void history_follow_target(struct pg_history *history)
{
	struct pg_stream *stream = history->stream;

	/* A process can look gone for a moment while one of its threads does an exec. */
	if (!(pg_sources_task_flags(stream->sources) & PERFGROUP_SAMPLE_GONE))
		history->final_tick = 0;
	else if (!history->final_tick)
		history->final_tick = pg_tick_at(stream->common, ktime_get_ns() + PG_BATCH_NS) + 1;
	if (!history->final_tick || history->passed < history->final_tick)
		return;
	stream->recording = false;
	stream->nr_subscribers--;
	pg_worker_request(&stream->common->worker, PG_SERVICE);
}

/**
 * pg_history_add() - keep a datagram, and drop those that are too old or have no room
 * @history: the group's, while that is recording
 * @datagram: the stream's next
 */
void pg_history_add(struct pg_history *history, const struct pg_datagram *datagram)
{
	history->passed = max(history->passed, datagram->passed);
	history_append(history, datagram);
	if (datagram->passed)
		history_follow_target(history);
}

/**
 * pg_history_needs_totals() - whether a history waits for pg_history_begin()
 * @history: the group's
 *
 * Return: true when the group starts to count, and after memory has run out.
 */
bool pg_history_needs_totals(const struct pg_history *history)
{
	return !history->has_baseline && history->stream->recording &&
	       history->stream->common->state == PG_STATE_ENABLED;
}

/**
 * pg_history_begin() - give an empty history its baseline
 * @history: the group's
 * @totals: the samples of a read, as of the flush that has just ended
 * @size: their bytes
 */
void pg_history_begin(struct pg_history *history, const void *totals, size_t size)
{
	const struct perfgroup_sample *sample;

	for (size_t at = 0; at < size; at += sample->size) {
		sample = totals + at;
		/* The stream does not keep the sum of the exited threads up to date. */
		if (sample->source != PERFGROUP_SOURCE_EXITED &&
		    !pg_latest_store(&history->baseline, NULL, sample)) {
			history_forget(history);
			return;
		}
		cond_resched();
	}
	/* Totals taken while the ticks run have a part of the coming one. */
	history->baseline_tick = pg_tick_at(history->stream->common, ktime_get_ns()) +
				 history->stream->sources->ticking;
	history->has_baseline = true;
}

/* Returns the baseline's bytes. With @buffer NULL, it only measures. */
static size_t history_copy_baseline(struct pg_history *history, void *buffer)
{
	struct pg_entry *entry, *next;
	size_t size = 0;

	pg_for_each_entry(entry, next, &history->baseline) {
		if (buffer)
			memcpy(buffer + size, (void *)entry + offsetof(struct pg_entry, sample),
			       entry->sample.size);
		size += entry->sample.size;
		cond_resched();
	}
	return size;
}

/* Copies the datagrams from @position on that fit, and moves it past them. Returns their bytes. */
static size_t history_copy_records(struct pg_history *history, u64 *position, void *buffer,
				   size_t room)
{
	struct chunk *chunk;
	size_t size = 0;

	list_for_each_entry(chunk, &history->chunks, node) {
		u64 at = chunk->position, end = at + chunk->used;

		/* The position is the caller's, so records are found from the chunk's start. */
		while (at < end && *position < end) {
			const void *record = chunk_record(chunk, at);
			const struct nlmsghdr *message = record + offsetof(struct record, message);
			bool wanted = at >= *position;

			at += record_size(message->nlmsg_len);
			if (!wanted)
				continue;
			if (size + message->nlmsg_len > room)
				return size;
			memcpy(buffer + size, message, message->nlmsg_len);
			size += message->nlmsg_len;
			*position = at;
		}
		cond_resched();
	}
	return size;
}

/**
 * pg_history_read() - copy a piece of a history
 * @history: the group's
 * @request: says which; its results are filled in
 * @piece: where to
 * @size: the room there; the result after -ENOSPC: the room to try again with
 *
 * Return: the piece's bytes, -EPROTO, -ESTALE, -EINVAL, -ENOSPC or -ENOMEM.
 */
long pg_history_read(struct pg_history *history, struct perfgroup_history *request, void *piece,
		     size_t *size)
{
	u64 position = request->position ?: history->first;
	size_t baseline, records;

	request->forms =
		pg_history_feed(history->stream) == PG_FEED_COMPACT ? PERFGROUP_FORM_COMPACT : 0;
	if (request->forms & ~request->accepts)
		return -EPROTO;
	if (position < history->first)
		return -ESTALE;
	if (position > history->end)
		return -EINVAL;
	if (!history->has_baseline && history->stream->common->state != PG_STATE_NEW)
		return -ENOMEM;
	baseline = request->position ? 0 : history_copy_baseline(history, NULL);
	if (*size < baseline + PERFGROUP_MAX_DATAGRAM) {
		*size = baseline + min_t(u64, history->end - position, CALL_BYTES) +
			PERFGROUP_MAX_DATAGRAM;
		return -ENOSPC;
	}
	if (baseline)
		history_copy_baseline(history, piece);
	records = history_copy_records(history, &position, piece + baseline,
				       min_t(size_t, *size - baseline, CALL_BYTES));
	request->baseline_size = baseline;
	request->position = position;
	request->end = history->end;
	request->baseline_tick = history->baseline_tick;
	request->passed = history->passed;
	return baseline + records;
}

/* How many ticks fit, if all that they bring is the CPUs' samples in their shortest form. */
static u64 history_estimate_ticks(const struct pg_history *history)
{
	const struct pg_spec *spec = &history->stream->common->spec;
	u32 step = pg_step_size(spec->nr_members), sources = 0;
	u32 sample = nla_total_size(pg_sample_size(spec->nr_members));
	u32 batched = max_t(u64, div64_u64(PG_BATCH_NS, spec->interval), 1), wholes = 1;
	/* One chunk is being emptied and one filled. An eighth goes to headers and chunks' ends. */
	u64 chunks = max_t(u64, history_limit(history) / CHUNK_BYTES, 2) - 2;
	struct pg_source *source;

	pg_for_each_source(source, history->stream->sources)
		sources += source->used && !source->gone;
	/* A full piece is sent early, with the sample that starts the next. */
	if (batched * step > PG_PIECE_BYTES) {
		wholes = 2;
		batched = PG_PIECE_BYTES / step + wholes;
	}
	return div_u64(chunks * (CHUNK_BYTES - CHUNK_BYTES / 8) * batched,
		       (wholes * sample + (batched - wholes) * step) * (sources ?: 1));
}

/**
 * pg_history_status() - fill in the history's part of a group's status
 * @history: the group's
 * @status: the status
 */
void pg_history_status(struct pg_history *history, struct perfgroup_status *status)
{
	const struct pg_spec *spec = &history->stream->common->spec;
	u64 passed = history->passed, held = 0, fits;

	if (history->has_baseline && passed > history->baseline_tick)
		held = min(passed - history->baseline_tick, history->ticks);
	fits = history->cut ? held : clamp(history_estimate_ticks(history), held, history->ticks);
	status->history_ns = spec->history;
	status->history_held_ns = min(held * spec->interval, spec->history);
	status->history_fits_ns = min(fits * spec->interval, spec->history);
	status->history_bytes = history_bytes(history);
	if (history->cut && status->history_held_ns < spec->history)
		status->flags |= PERFGROUP_STATUS_HISTORY_CUT;
}

/**
 * pg_history_create() - give a new group an empty history, which counts as a subscriber
 * @stream: the group's
 *
 * Return: 0, or -ENOMEM.
 */
int pg_history_create(struct pg_stream *stream)
{
	const struct pg_spec *spec = &stream->common->spec;
	struct pg_history *history = kzalloc(struct_size(history, sums, spec->nr_members), PG_GFP);

	if (!history ||
	    pg_spare_open(&history->baseline.memory, &stream->common->budget, stream->memcg)) {
		kfree(history);
		return -ENOMEM;
	}
	history->stream = stream;
	history->ticks = DIV64_U64_ROUND_UP(spec->history + SLACK_NS, spec->interval);
	INIT_LIST_HEAD(&history->chunks);
	history->first = 1;
	history->end = 1;
	stream->history = history;
	stream->recording = true;
	stream->nr_subscribers++;
	return 0;
}

/**
 * pg_history_free() - free a dead group's history
 * @history: the history, or NULL
 */
void pg_history_free(struct pg_history *history)
{
	if (!history)
		return;
	history_forget(history);
	pg_spare_close(&history->baseline.memory);
	kfree(history);
}
