// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The way from a record to its rows:
 *
 *	delta_tracker	decodes it, and subtracts each source's previous sample
 *	reorder_queue	holds the deltas until their tick is complete
 *	timeline	says what time the tick covers, and what it lacks
 *	own		takes children's counts off their cgroups; only if that is asked for
 *	interpolator	values time off the PMU at the rate round it
 *	resctrl		adds the cache's and the memory bus's figures, which the command has read
 *	slicer, sum	leave ticks out, and add them up; only if that is asked for
 *	aggregator	adds up the tick's deltas for each CPU, task or cgroup
 *	metric_rows	computes the metrics from those sums
 */
#include "record/interval_limit.h"
#include "rows/interpolator.h"
#include "rows/metric_rows.h"
#include "rows/own.h"
#include "rows/pipeline.h"
#include "rows/ranking.h"
#include "rows/resctrl.h"

/* For how long totals keep a thread or cgroup that is gone, so that a scrape sees its last counts. */
#define KEEP_GONE_NS (120 * NS_PER_SEC)
#define MAX_GONE 10000

struct pipeline {
	struct context *ctx;
	const struct description *desc;
	struct pipeline_config config;
	const struct row_ops *ops;
	void *data;

	struct record_start start;
	uint64_t wall_ns; /* as @ops were last told */
	struct interval_limit ticks_left, slices_left;
	bool is_sliced;
	bool has_finished;
	bool *is_owed; /* by group, once the limit of ticks is reached: it lacked the last one */

	struct delta_tracker *tracker;
	struct reorder_queue *queue;
	struct timeline timeline;
	struct own *own; /* or NULL */
	struct interpolator *interpolator;
	struct resctrl_rows *resctrl; /* or NULL */
	struct slicer slicer;
	struct sum total; /* for a summary, or for a reader of totals */
	struct aggregator *aggregator;
	struct row_set set; /* with room for each event and metric */

	/* The metrics of a reader of totals are those of the last interval. */
	struct sum last_slice;
	struct aggregator *last_aggregator;
	bool has_new_totals;
	size_t nr_remembered; /* parts of @total, when those that are gone were last dropped */
};

static bool pipeline_has_ticks(const struct pipeline *pipeline)
{
	return pipeline->start.flags & START_DELTAS;
}

/* Overflows hold totals already, and are never added up. */
static bool pipeline_adds_totals(const struct pipeline *pipeline)
{
	return pipeline->config.deltas.totals && !description_is_sampled(pipeline->desc);
}

/* Makes the rows of the next aggr_id. @for_metrics is the aggregator, or another to take them from. */
static inline bool pipeline_make_rows(struct pipeline *pipeline, struct aggregator *for_metrics)
{
	struct aggregator *agg = pipeline->aggregator;
	struct row_set *set = &pipeline->set;

	if (!aggregator_next(agg) || ctx_error(pipeline->ctx))
		return false;
	set->nr = 0;
	aggregator_add_rows(agg, set);
	if (for_metrics != agg)
		aggregator_seek(for_metrics, agg->head.aggr);
	if (agg->config.for_metrics)
		metric_rows_add(pipeline->config.metrics, for_metrics, set);
	return true;
}

static void pipeline_pass_rows(struct pipeline *pipeline, struct aggregator *for_metrics)
{
	while (pipeline_make_rows(pipeline, for_metrics)) {
		if (pipeline->set.nr)
			pipeline->ops->rows(pipeline->data, &pipeline->set);
	}
}

/* Rows last only until the next are made, so they are made again in their order. */
static void pipeline_pass_ranked(struct pipeline *pipeline)
{
	struct aggregator *agg = pipeline->aggregator;
	struct ranking ranking = {};

	for (size_t at = agg->next; pipeline_make_rows(pipeline, agg); at = agg->next)
		ranking_add(&ranking, agg, &pipeline->set, pipeline->config.rank_by, at);
	ranking_sort(&ranking);
	for (size_t i = 0; i < min_u64(ranking.nr, pipeline->config.top ?: SIZE_MAX); i++) {
		agg->next = ranking.ranks[i].at;
		if (pipeline_make_rows(pipeline, agg))
			pipeline->ops->rows(pipeline->data, &pipeline->set);
	}
	ctx_release(ranking.ranks);
}

static void pipeline_pass_tick(struct pipeline *pipeline, const struct tick_batch *batch,
			       enum statistic statistic)
{
	struct tick_summary summary;

	aggregator_begin(pipeline->aggregator, batch, statistic);
	if (pipeline->config.is_ranked)
		pipeline_pass_ranked(pipeline);
	else if (!pipeline_adds_totals(pipeline))
		pipeline_pass_rows(pipeline, pipeline->aggregator);
	summary = aggregator_summarise(pipeline->aggregator);
	/* The slices have reported these. */
	if (statistic)
		summary.missed = summary.lost = 0;
	if (!ctx_error(pipeline->ctx))
		pipeline->ops->end_tick(pipeline->data, &summary);
}

static struct tick_batch pipeline_view_total(struct pipeline *pipeline)
{
	const struct pipeline_config *config = &pipeline->config;
	struct tick_batch batch = sum_view(&pipeline->total);

	batch.number = 0;
	batch.is_whole_run = !config->slice.from_ns && !config->slice.until_ns &&
			     !config->max_intervals;
	return batch;
}

static void pipeline_forget_gone(struct pipeline *pipeline)
{
	struct sum *total = &pipeline->total;

	sum_forget_gone(total, sub_or_zero(total->batch.time, KEEP_GONE_NS), MAX_GONE);
	pipeline->nr_remembered = total->nr;
}

/**
 * pipeline_show_totals() - give a reader of totals all its rows, if they have changed
 */
void pipeline_show_totals(struct pipeline *pipeline)
{
	bool has_last = pipeline->last_slice.nr_ticks;
	struct tick_batch total, last;

	if (!pipeline->has_new_totals || ctx_error(pipeline->ctx))
		return;
	pipeline->has_new_totals = false;
	total = pipeline_view_total(pipeline);
	pipeline->aggregator->missed = pipeline->aggregator->lost = 0;
	aggregator_begin(pipeline->aggregator, &total, STATISTIC_NONE);
	if (has_last) {
		last = sum_view(&pipeline->last_slice);
		aggregator_begin(pipeline->last_aggregator, &last, STATISTIC_NONE);
	}
	pipeline_pass_rows(pipeline, has_last ? pipeline->last_aggregator : pipeline->aggregator);
	if (has_last)
		pipeline_forget_gone(pipeline);
}

static void pipeline_end_slice(struct pipeline *pipeline, bool is_last)
{
	struct sum *slice = &pipeline->slicer.slice, spare = pipeline->last_slice;
	struct tick_batch batch;

	if (!slice->nr_ticks)
		return;
	batch = slicer_cut(&pipeline->slicer, is_last);
	pipeline_pass_tick(pipeline, &batch, STATISTIC_NONE);
	interval_limit_take(&pipeline->slices_left, 1);
	if (pipeline_adds_totals(pipeline)) {
		pipeline->has_new_totals = true;
		pipeline->last_slice = *slice;
		*slice = spare;
		/* A reader that is shown the totals only at the end must not gather them for ever. */
		if (pipeline->total.nr > pipeline->nr_remembered * 5 / 4 + MAX_GONE / 4)
			pipeline_forget_gone(pipeline);
	}
	sum_clear(slice);
}

static void pipeline_slice(struct pipeline *pipeline, const struct tick_batch *batch)
{
	struct slicer *slicer = &pipeline->slicer;
	struct tick_batch all;

	if (pipeline->resctrl) {
		all = resctrl_rows_add(pipeline->resctrl, batch);
		batch = &all;
	}
	if (!pipeline->is_sliced) {
		pipeline_pass_tick(pipeline, batch, STATISTIC_NONE);
		return;
	}
	if (slicer_is_past(slicer, batch))
		pipeline_end_slice(pipeline, false);
	if (!slicer_wants(slicer, batch) || interval_limit_is_reached(&pipeline->slices_left))
		return;
	if (pipeline->config.slice.summary || pipeline_adds_totals(pipeline))
		sum_add(&pipeline->total, batch, true);
	if (pipeline_has_ticks(pipeline)) {
		sum_add(&slicer->slice, batch, false);
		if (slicer_is_full(slicer))
			pipeline_end_slice(pipeline, false);
	} else {
		pipeline_pass_tick(pipeline, batch, STATISTIC_NONE);
		interval_limit_take(&pipeline->slices_left, !!batch->tick);
		pipeline->has_new_totals = pipeline_adds_totals(pipeline);
	}
}

static void pipeline_pass_held(struct pipeline *pipeline, bool is_due)
{
	struct tick_batch batch;

	while (pipeline->interpolator &&
	       interpolator_next(pipeline->interpolator, is_due, &batch)) {
		if (!ctx_error(pipeline->ctx))
			pipeline_slice(pipeline, &batch);
	}
}

static void pipeline_take_tick(struct pipeline *pipeline, struct tick_batch *batch)
{
	timeline_place(&pipeline->timeline, delta_tracker_state(pipeline->tracker), batch);
	if (pipeline->own)
		own_subtract(pipeline->own, batch);
	if (pipeline->interpolator && interpolator_hold(pipeline->interpolator, batch))
		pipeline_pass_held(pipeline, false);
	else
		pipeline_slice(pipeline, batch);
}

static void pipeline_note_owed(struct pipeline *pipeline, const struct tick_batch *last)
{
	pipeline->is_owed = ctx_alloc(pipeline->ctx, pipeline->desc->nr_groups);
	if (!pipeline->is_owed)
		return;
	memset(pipeline->is_owed, pipeline_has_ticks(pipeline), pipeline->desc->nr_groups);
	for (size_t n = 0; n < last->nr; n++)
		pipeline->is_owed[last->deltas[n]->group] &= !last->deltas[n]->source;
}

/* A group that missed or lost the last tick has those counts in its next sample, or the final read. */
static void pipeline_pay_owed(struct pipeline *pipeline, struct tick_batch batch)
{
	struct delta **owed = ctx_alloc(pipeline->ctx, batch.nr * sizeof(struct delta *));
	size_t nr = 0;

	for (size_t n = 0; owed && n < batch.nr; n++) {
		if (pipeline->is_owed[batch.deltas[n]->group] && !delta_is_idle(batch.deltas[n]))
			owed[nr++] = batch.deltas[n];
	}
	for (size_t n = 0; n < nr; n++)
		pipeline->is_owed[owed[n]->group] = false;
	batch.deltas = owed;
	batch.nr = nr;
	if (nr)
		pipeline_take_tick(pipeline, &batch);
	ctx_release(owed);
}

/* Takes the ticks that the queue has released through the rest of the stages. */
static void pipeline_advance(struct pipeline *pipeline)
{
	struct tick_batch batch = {};

	while (reorder_queue_next(pipeline->queue, &batch)) {
		if (ctx_error(pipeline->ctx))
			continue;
		if (pipeline->is_owed) {
			pipeline_pay_owed(pipeline, batch);
			continue;
		}
		interval_limit_take(&pipeline->ticks_left, !!batch.tick);
		if (interval_limit_is_reached(&pipeline->ticks_left))
			pipeline_note_owed(pipeline, &batch);
		pipeline_take_tick(pipeline, &batch);
	}
}

static void pipeline_finish(struct pipeline *pipeline)
{
	struct tick_batch total;

	pipeline->has_finished = true;
	pipeline_pass_held(pipeline, true);
	pipeline_end_slice(pipeline, true);
	pipeline_show_totals(pipeline);
	if (pipeline->config.slice.summary && pipeline->total.nr_ticks) {
		total = pipeline_view_total(pipeline);
		pipeline_pass_tick(pipeline, &total, STATISTIC_SUMMARY);
	}
	slicer_note_if_empty(&pipeline->slicer);
}

static void pipeline_start(struct pipeline *pipeline, const struct record_start *start)
{
	const struct pipeline_config *config = &pipeline->config;
	bool interpolates = start->flags & START_DELTAS &&
			    !delta_tracker_keeps_scaled(&config->deltas, pipeline->desc);

	pipeline->start = *start;
	pipeline->ticks_left =
		interval_limit_of(start->limit, pipeline->is_sliced ? 0 : config->max_intervals);
	if (interpolates && !pipeline->interpolator)
		pipeline->interpolator = interpolator_new(pipeline->ctx, pipeline->desc);
	pipeline->slicer.slice.is_interpolated = interpolates;
	pipeline->last_slice.is_interpolated = interpolates;
	pipeline->total.is_interpolated = interpolates;
	pipeline->total.is_since_creation = config->deltas.totals && !config->slice.from_ns;
	reorder_queue_start(pipeline->queue, start);
}

/* Time 0 on the rows' clock, or else its date, moves when the host sleeps or the date is set. */
static void pipeline_follow_clock(struct pipeline *pipeline)
{
	uint64_t wall_ns = timeline_zero(&pipeline->timeline) ?: pipeline->timeline.zero.ns[0];

	if (wall_ns != pipeline->wall_ns)
		pipeline->ops->start(pipeline->data, wall_ns);
	pipeline->wall_ns = wall_ns;
}

static void pipeline_note_trigger(struct pipeline *pipeline, const uint64_t *time_ns, size_t size)
{
	uint64_t us = (*time_ns + timeline_zero(&pipeline->timeline)) / 1000;

	ctx_note(pipeline->ctx, "triggered at %ju.%06u, by %.*s", (uintmax_t)(us / 1000000),
		 (unsigned int)(us % 1000000), (int)(size - sizeof(*time_ns)),
		 (const char *)(time_ns + 1));
}

/**
 * pipeline_feed() - take the next record, and pass on the rows that it completes
 *
 * Return: 0 or a negative errno.
 */
int pipeline_feed(struct pipeline *pipeline, enum record_type type, const void *data, size_t size)
{
	if (type == RECORD_START && size < sizeof(struct record_start))
		return ctx_fail(pipeline->ctx, -EBADMSG, "the samples are damaged");
	if (type == RECORD_RESCTRL && pipeline->resctrl) {
		resctrl_rows_feed(pipeline->resctrl, data, size);
		return ctx_error(pipeline->ctx);
	}
	if (type == RECORD_START)
		pipeline_start(pipeline, data);
	timeline_take_record(&pipeline->timeline, type, data, size);
	if (type == RECORD_TRIGGER && size >= sizeof(uint64_t))
		pipeline_note_trigger(pipeline, data, size);
	delta_tracker_feed(pipeline->tracker, type, data, size);
	pipeline_follow_clock(pipeline);
	pipeline_advance(pipeline);
	/* After a silence any later tick is out of reach of those that wait, so this changes no row. */
	if (type == RECORD_SILENCE || pipeline_is_done(pipeline))
		pipeline_pass_held(pipeline, true);
	if (type == RECORD_END && !ctx_error(pipeline->ctx))
		pipeline_finish(pipeline);
	return ctx_error(pipeline->ctx);
}

/**
 * pipeline_cut_short() - pass on what is left, when the records end without RECORD_END
 */
void pipeline_cut_short(struct pipeline *pipeline)
{
	reorder_queue_release_all(pipeline->queue, true);
	pipeline_advance(pipeline);
	pipeline_finish(pipeline);
}

/**
 * pipeline_has_ended() - whether the target is gone, and its last rows wait for a final read
 */
bool pipeline_has_ended(const struct pipeline *pipeline)
{
	return reorder_queue_has_ended(pipeline->queue);
}

/**
 * pipeline_is_done() - whether there will be no more intervals
 */
bool pipeline_is_done(const struct pipeline *pipeline)
{
	return pipeline->has_finished || interval_limit_is_reached(&pipeline->ticks_left) ||
	       interval_limit_is_reached(&pipeline->slices_left);
}

/**
 * pipeline_new() - make the stages, for rows that go to @ops with @data
 *
 * Return: the pipeline, or NULL with the failure recorded.
 */
struct pipeline *pipeline_new(struct context *ctx, const struct description *desc,
			      const struct pipeline_config *config, const struct row_ops *ops,
			      void *data)
{
	struct pipeline *pipeline = ctx_alloc(ctx, sizeof(*pipeline));
	const struct slice_config *slice = &config->slice;
	const struct sum empty = { .ctx = ctx, .desc = desc };
	struct aggregator_config rows;

	if (!pipeline)
		return NULL;
	rows = (struct aggregator_config){ &pipeline->start, config->shown, config->hide_zero,
					   config->metrics->nr };
	*pipeline = (struct pipeline){
		.ctx = ctx,
		.desc = desc,
		.config = *config,
		.ops = ops,
		.data = data,
		.ticks_left = interval_limit_of(0, 0),
		.slices_left = interval_limit_of(config->max_intervals, 0),
		.is_sliced = slice->every || slice->from_ns || slice->until_ns || slice->summary ||
			     config->deltas.totals,
		.queue = reorder_queue_new(ctx, desc),
		.timeline = { ctx, desc, &pipeline->start, config->clock },
		.own = config->deltas.own ? own_new(ctx, desc) : NULL,
		.resctrl = description_has_resctrl(desc) ?
				   resctrl_rows_new(ctx, desc, config->deltas.cpus.topology) :
				   NULL,
		.slicer = { *slice, &pipeline->start, empty },
		.total = empty,
		.aggregator = aggregator_new(ctx, desc, &rows),
		.set.rows = ctx_alloc(ctx,
				      (desc->nr_events + config->metrics->nr) * sizeof(struct row)),
		.last_slice = empty,
		.last_aggregator = config->deltas.totals ? aggregator_new(ctx, desc, &rows) : NULL,
	};
	pipeline->tracker =
		delta_tracker_new(ctx, desc, &config->deltas, &pipeline->timeline, pipeline->queue);
	if (!ctx_error(ctx))
		return pipeline;
	pipeline_free(pipeline);
	return NULL;
}

/**
 * pipeline_free() - free a pipeline, which may be NULL
 */
void pipeline_free(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	delta_tracker_free(pipeline->tracker);
	reorder_queue_free(pipeline->queue);
	own_free(pipeline->own);
	resctrl_rows_free(pipeline->resctrl);
	interpolator_free(pipeline->interpolator);
	sum_release(&pipeline->slicer.slice);
	sum_release(&pipeline->total);
	sum_release(&pipeline->last_slice);
	aggregator_free(pipeline->aggregator);
	aggregator_free(pipeline->last_aggregator);
	ctx_release(pipeline->set.rows);
	ctx_release(pipeline->is_owed);
	ctx_release(pipeline);
}
