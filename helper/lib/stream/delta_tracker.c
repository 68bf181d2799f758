// SPDX-License-Identifier: GPL-2.0-only
/* Which of the sources' deltas get rows, on which line and in which tick. */
#include <inttypes.h>

#include "lib/stream/cgroup_filter.h"
#include "lib/stream/reorder_queue.h"
#include "lib/stream/source.h"
#include "lib/stream/delta_tracker.h"

struct tally_group {
	bool has_final;
	uint64_t cpu_tick; /* the latest that a CPU has taken */
	struct part exited[PERFGROUP_MAX_MEMBERS]; /* of threads that have had rows */
};

struct tally {
	const struct layout *layout;
	struct record_start start;
	struct order order;
	struct cgroup_filter *filter;
	bool absolute; /* the output wants totals since the groups were made */
	struct sources sources;
	struct tally_group *groups;
	uint64_t unseen; /* cgroups whose only sample was lost */
};

static void place_source(struct tally *tally, struct source *source,
			 const struct perfgroup_sample *sample)
{
	const struct layout_group *group = &tally->layout->groups[source->group];
	enum cgroup_match match = CGROUP_MATCHED;
	struct line *line = &source->line;

	*line = (struct line){ .kind = LINE_OTHER, .cpu = group->cpu, .key = source->key };
	if (source->kind == PERFGROUP_SOURCE_CPU && tally->layout->split) {
		*line = (struct line){ .kind = LINE_HIDDEN, .cpu = -1 };
	} else if (source->kind == PERFGROUP_SOURCE_CPU) {
		line->cpu = tally->order.frame.output->per_cpu || group->sampled ? source->cpu : -1;
		line->kind = line->cpu < 0 ? LINE_ALL : LINE_CPU;
	} else if (source->kind == PERFGROUP_SOURCE_TASKS) {
		line->kind = LINE_ALL;
		match = tally->layout->split ? CGROUP_NAMED : CGROUP_MATCHED;
	} else if (source->kind == PERFGROUP_SOURCE_THREAD) {
		line->kind = LINE_THREAD;
	} else if (source->kind == PERFGROUP_SOURCE_CGROUP) {
		line->kind = LINE_CGROUP;
		source_name(source, sample);
		match = cgroup_filter_match(tally->filter, line->name);
	}
	source->wanted = match != CGROUP_UNWANTED;
	if (match == CGROUP_NAMED)
		order_add_standing(&tally->order, source, line, sample);
}

static struct delta *make_delta(const struct tally *tally, const struct source *source,
				const struct perfgroup_sample *sample)
{
	return source_delta(source, sample, tally->layout, &tally->start);
}

static void remember(struct tally *tally, struct source *source,
		     const struct perfgroup_sample *sample)
{
	bool online = source->kind == PERFGROUP_SOURCE_CPU &&
		      !(sample->flags & PERFGROUP_SAMPLE_GONE);

	tally->order.frame.online_cpus += online - source->online;
	source->online = online;
	source_remember(source, sample);
}

static void add_parts(struct part *sum, const struct part *more, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		sum[i].count += more[i].count;
		sum[i].enabled += more[i].enabled;
		sum[i].running += more[i].running;
	}
}

static void retire(struct tally *tally, struct source *source)
{
	if (source->kind == PERFGROUP_SOURCE_THREAD)
		add_parts(tally->groups[source->group].exited, source->last, source->nr);
	order_remove_standing(&tally->order, source);
	sources_remove(&tally->sources, source);
}

/* Returns the layout's number of groups if @id is none of them. */
static size_t find_group(const struct tally *tally, uint32_t id)
{
	size_t group = 0;

	while (group < tally->layout->nr_groups && tally->layout->groups[group].id != id)
		group++;
	return group;
}

static struct source *source_of(struct tally *tally, uint32_t id,
				const struct perfgroup_sample *sample)
{
	size_t group = find_group(tally, id);
	struct source *source;
	bool is_new;

	if (group == tally->layout->nr_groups || sample->source > PERFGROUP_SOURCE_EXITED)
		return NULL;
	source = sources_find(&tally->sources, group, sample, &is_new);
	if (is_new)
		place_source(tally, source, sample);
	if (source->kind == PERFGROUP_SOURCE_THREAD)
		source_name(source, sample);
	return source;
}

static void take_streamed(void *data, uint32_t id, const struct perfgroup_sample *sample)
{
	struct tally *tally = data;
	struct source *source = source_of(tally, id, sample);
	bool ticks = tally->start.flags & START_DELTAS;
	struct tally_group *group;

	if (!source || source->finished || sample->seq <= source->seq)
		return;
	group = &tally->groups[source->group];
	/* A target can end between two groups' samples. Only the final read has all of it. */
	if (ticks && source->kind == PERFGROUP_SOURCE_TASKS &&
	    sample->flags & PERFGROUP_SAMPLE_GONE && !(tally->start.flags & START_COMMAND))
		order_end_at(&tally->order, sample->tick);
	if (source->kind == PERFGROUP_SOURCE_CPU)
		group->cpu_tick = max_u64(group->cpu_tick, sample->tick);
	if (source->wanted &&
	    (!ticks || sample->tick > tally->start.baseline_tick || tally->absolute)) {
		struct delta *delta = make_delta(tally, source, sample);

		delta->tick = ticks ? max_u64(sample->tick, tally->start.baseline_tick + 1) : 0;
		delta->lost = sample->seq - source->seq - 1;
		if (sample->flags & PERFGROUP_SAMPLE_OVERFLOW) {
			delta->tick = sample->time_ns;
			delta->ip = sample->key;
			delta->seq = sample->seq;
		}
		order_add(&tally->order, delta);
	}
	remember(tally, source, sample);
	if (sample->flags & PERFGROUP_SAMPLE_GONE && source->line.name)
		retire(tally, source);
}

static void take_passed(void *data, uint32_t id, uint64_t tick)
{
	struct tally *tally = data;
	size_t group = find_group(tally, id);

	if (group < tally->layout->nr_groups)
		order_pass(&tally->order, group, tick);
}

static void take_baseline(struct tally *tally, struct source *source,
			  const struct perfgroup_sample *sample)
{
	if (tally->absolute && source->wanted)
		order_add(&tally->order, make_delta(tally, source, sample));
	remember(tally, source, sample);
	if (source->kind == PERFGROUP_SOURCE_EXITED)
		add_parts(tally->groups[source->group].exited, source->last, source->nr);
}

/* Whether a thread or cgroup has done anything that no row has shown. */
static bool has_news(const struct delta *delta)
{
	for (size_t i = 0; i < delta->nr; i++) {
		if (delta->parts[i].count || delta->parts[i].enabled)
			return true;
	}
	return delta->flags & ROW_GONE;
}

static void take_final(struct tally *tally, struct source *source,
		       const struct perfgroup_sample *sample)
{
	struct delta *delta = make_delta(tally, source, sample);
	bool shown = source->wanted && source->kind != PERFGROUP_SOURCE_EXITED;

	tally->groups[source->group].has_final = true;
	source->finished = true;
	delta->tick = ORDER_LAST;
	/* A kept group has not stopped, and its latest samples are still on their way. */
	if (tally->start.flags & START_STREAMED && !tally->layout->name)
		delta->lost = rise(sample->seq, source->seq);
	/* With START_STREAMED, the rows of a sampled group are its samples. */
	if (tally->layout->groups[source->group].sampled && tally->start.flags & START_STREAMED)
		delta->line = (struct line){ .kind = LINE_HIDDEN, .cpu = -1 };
	if (source->kind == PERFGROUP_SOURCE_EXITED)
		tally->order.frame.extra_flags |= delta->flags & ROW_DETACHED;
	if (source->line.name && tally->start.flags & START_DELTAS)
		shown &= has_news(delta);
	if (shown)
		order_add(&tally->order, delta);
	else
		xfree(delta);
	remember(tally, source, sample);
}

static void take_read(struct tally *tally, const void *data, size_t size,
		      void (*take)(struct tally *, struct source *,
				   const struct perfgroup_sample *))
{
	const struct record_read *read = data;

	tally->unseen += read->lost;
	for (size_t at = sizeof(*read); at < size;) {
		const struct perfgroup_sample *sample = (const void *)((const char *)data + at);
		struct source *source;

		record_check_sample(sample, size - at);
		source = source_of(tally, read->id, sample);
		if (source)
			take(tally, source, sample);
		at += sample->size;
	}
}

static struct delta *last_delta(struct tally *tally, const struct source *source)
{
	struct delta *delta = order_new_delta(&source->line, source->nr);

	delta->tick = ORDER_LAST;
	for (size_t i = 0; i < source->nr; i++)
		delta->parts[i] = (struct part){ .event = source->last[i].event };
	order_add(&tally->order, delta);
	return delta;
}

/* A thread or cgroup that the final read lacks is gone, and its last sample was lost. */
static void close_vanished(void *data, struct source *source)
{
	struct tally *tally = data;
	struct delta *delta;

	if (source->finished || !source->line.name || !source->wanted ||
	    !tally->groups[source->group].has_final)
		return;
	if (source->kind == PERFGROUP_SOURCE_THREAD)
		add_parts(tally->groups[source->group].exited, source->last, source->nr);
	delta = last_delta(tally, source);
	delta->flags = ROW_GONE | ROW_PARTIAL;
	delta->lost = 1;
	tally->unseen = rise(tally->unseen, 1);
}

/* What exited threads counted and no row has shown goes to "other", so that nothing vanishes. */
static void close_exited(void *data, struct source *source)
{
	struct tally *tally = data;
	struct delta *delta;

	if (source->kind != PERFGROUP_SOURCE_EXITED || !source->finished)
		return;
	delta = last_delta(tally, source);
	for (size_t i = 0; i < source->nr; i++) {
		const struct part *shown = &tally->groups[source->group].exited[i];
		struct part *part = &delta->parts[i];

		part->count = rise(source->last[i].count, shown->count);
		part->enabled = rise(source->last[i].enabled, shown->enabled);
		part->running = rise(source->last[i].running, shown->running);
		part->state = source->last[i].state;
		part->scaled = part->count;
		if (part->running && part->running < part->enabled)
			part->scaled = saturate((double)part->count * (double)part->enabled /
						(double)part->running);
	}
}

static void finish(struct tally *tally)
{
	sources_walk(&tally->sources, close_vanished, tally);
	sources_walk(&tally->sources, close_exited, tally);
	if (tally->unseen)
		note("up to %" PRIu64
		     " removed cgroups have no row, since samples were lost; parents include them",
		     tally->unseen);
	tally->order.frame.lost += tally->unseen;
	/* Groups stop in turn, and each marks its last charges for a tick that never came. */
	for (size_t i = 0; tally->layout->split && i < tally->layout->nr_groups; i++) {
		const struct tally_group *group = &tally->groups[i];

		if (group->has_final && tally->start.flags & START_DELTAS &&
		    group->cpu_tick >= tally->order.released)
			order_end_at(&tally->order, group->cpu_tick + 1);
	}
	order_release_all(&tally->order);
}

void tally_feed(struct tally *tally, enum record_type type, const void *data, size_t size)
{
	struct datagram_reader reader = { .sample = take_streamed,
					  .passed = take_passed,
					  .data = tally };

	if (type == RECORD_DATAGRAM) {
		record_read_datagram(&reader, data, size);
		order_release(&tally->order);
	} else if (type == RECORD_BASELINE || type == RECORD_FINAL) {
		take_read(tally, data, size, type == RECORD_FINAL ? take_final : take_baseline);
	} else if (type == RECORD_START) {
		memcpy(&tally->start, data, min_u64(size, sizeof(tally->start)));
		order_start(&tally->order, &tally->start);
	} else if (type == RECORD_END) {
		finish(tally);
	}
}

/* The records have ended without their END. */
void tally_cut_short(struct tally *tally)
{
	order_release_all(&tally->order);
}

/* Whether the target is gone, and its last rows wait for a final read. */
bool tally_has_ended(const struct tally *tally)
{
	return tally->order.end != ORDER_LAST;
}

bool tally_is_done(const struct tally *tally)
{
	return tally->order.done;
}

struct tally *tally_new(const struct layout *layout, struct output *output)
{
	struct tally *tally = xalloc(sizeof(*tally));

	tally->layout = layout;
	tally->absolute = output->format->wants_totals;
	tally->filter = cgroup_filter_new(layout);
	tally->groups = xalloc(layout->nr_groups * sizeof(*tally->groups));
	order_init(&tally->order, layout, output, &tally->start);
	return tally;
}

void tally_free(struct tally *tally)
{
	sources_free(&tally->sources);
	order_free(&tally->order);
	cgroup_filter_free(tally->filter);
	xfree(tally->groups);
	xfree(tally);
}
