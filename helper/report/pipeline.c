// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/stream/interpolator.h"
#include "report/pipeline.h"

/* Well beyond ESTIMATE_REACH_NS, and the time for which the module gathers samples. */
#define SILENCE_NS NS_PER_SEC

struct pipeline {
	struct context *ctx;
	struct delta_tracker *tracker;
	struct reorder_queue *queue;
	struct interpolator *interpolator;
	struct slicer *slicer; /* or NULL */
	struct aggregator *aggregator;
	struct aggregator *summariser; /* or NULL */

	/* Rows that are not changed or left out go straight to @ops. */
	const struct row_ops *ops;
	void *data;
	uint64_t zero_ns; /* time 0, on the rows' clock */
	uint64_t number; /* of the slice that is being aggregated */
	bool is_summary; /* likewise */
	bool follows; /* a row of this time and aggr_id has been passed on */
	struct pipeline_config config;

	struct decoder decoder;
};

static void pipeline_pass_start(void *data, uint64_t wall_ns)
{
	struct pipeline *pipeline = data;

	pipeline->ops->start(pipeline->data, pipeline->zero_ns ?: wall_ns);
}

static void pipeline_pass_row(void *data, const struct row *row)
{
	struct pipeline *pipeline = data;
	struct row copy;

	pipeline->follows &= row->follows;
	if (row->event && pipeline->config.shown && !pipeline->config.shown[row->index])
		return;
	copy = *row;
	copy.time_ns += pipeline->zero_ns;
	copy.follows = pipeline->follows;
	if (pipeline->slicer && !(row->flags & ROW_OVERFLOW))
		copy.tick = pipeline->number;
	if (pipeline->is_summary)
		copy.statistic = ROW_SUMMARY;
	pipeline->follows = true;
	pipeline->ops->row(pipeline->data, &copy);
}

static void pipeline_pass_end_tick(void *data, const struct tick_summary *summary)
{
	struct pipeline *pipeline = data;
	struct tick_summary copy = *summary;

	/* The slices have reported these. */
	if (pipeline->is_summary)
		copy.missed = copy.lost = 0;
	pipeline->ops->end_tick(pipeline->data, &copy);
}

static void pipeline_start_slices(void *data, const struct record_start *start)
{
	struct pipeline *pipeline = data;

	aggregator_ops.start(pipeline->aggregator, start);
	if (pipeline->summariser)
		aggregator_ops.start(pipeline->summariser, start);
}

static void pipeline_take_slice(void *data, const struct tick_batch *batch, uint64_t number)
{
	struct pipeline *pipeline = data;

	pipeline->number = number;
	pipeline->is_summary = !number && pipeline->summariser;
	aggregator_ops.tick(pipeline->is_summary ? pipeline->summariser : pipeline->aggregator,
			    batch);
}

static bool slice_config_is_set(const struct slice_config *slice)
{
	return slice->every || slice->from_ns || slice->until_ns || slice->summary;
}

static struct aggregator *pipeline_new_aggregator(struct pipeline *pipeline,
						  const struct description *desc)
{
	static const struct row_ops pass = { .start = pipeline_pass_start,
					     .row = pipeline_pass_row,
					     .end_tick = pipeline_pass_end_tick };
	const struct pipeline_config *config = &pipeline->config;
	bool as_is = !slice_config_is_set(&config->slice) && !config->clock && !config->shown;
	struct aggregator *agg = aggregator_new(pipeline->ctx, desc, config->metrics,
						as_is ? pipeline->ops : &pass,
						as_is ? pipeline->data : pipeline);

	if (agg && config->hide_zero)
		aggregator_hide_zeroes(agg);
	return agg;
}

/**
 * pipeline_new() - chain the stages, so that they end in @ops and @data
 *
 * Return: the pipeline, or NULL with the failure recorded.
 */
struct pipeline *pipeline_new(struct context *ctx, const struct description *desc,
			      const struct pipeline_config *config, const struct row_ops *ops,
			      void *data)
{
	struct pipeline *pipeline = ctx_alloc(ctx, sizeof(*pipeline));
	const struct tick_ops *next_ops = &aggregator_ops;
	struct slicer_setup setup = {
		.config = config->slice,
		.max_intervals = config->max_intervals,
		/* A kept group's totals stay the module's, or they could fall under another reader. */
		.is_interpolated = !config->deltas.totals || !desc->name,
		.start = pipeline_start_slices,
		.slice = pipeline_take_slice,
		.data = pipeline,
	};
	void *next;

	if (!pipeline)
		return NULL;
	*pipeline = (struct pipeline){ .ctx = ctx, .config = *config, .ops = ops, .data = data };
	next = pipeline->aggregator = pipeline_new_aggregator(pipeline, desc);
	if (config->slice.summary)
		pipeline->summariser = pipeline_new_aggregator(pipeline, desc);
	if (pipeline->summariser && !config->slice.from_ns && !config->slice.until_ns &&
	    !config->max_intervals)
		aggregator_covers_all(pipeline->summariser);
	if (slice_config_is_set(&config->slice)) {
		setup.zero_ns = &pipeline->zero_ns;
		next = pipeline->slicer = slicer_new(ctx, desc, &setup);
		next_ops = &slicer_ops;
	}
	pipeline->interpolator = interpolator_new(ctx, desc, next_ops, next);
	if (setup.is_interpolated) {
		next = pipeline->interpolator;
		next_ops = &interpolator_ops;
	}
	pipeline->queue = reorder_queue_new(ctx, desc, pipeline->slicer ? 0 : config->max_intervals,
					    next_ops, next);
	pipeline->tracker = delta_tracker_new(ctx, desc, &config->deltas, pipeline->queue);
	decoder_init(ctx, &pipeline->decoder, &delta_tracker_ops, pipeline->tracker);
	if (!ctx_error(ctx))
		return pipeline;
	pipeline_free(pipeline);
	return NULL;
}

/* Takes time 0 from RECORD_START or RECORD_CLOCKS. */
static void pipeline_set_clock(struct pipeline *pipeline, enum record_type type, const void *data,
			       size_t size)
{
	enum clock_choice clock = pipeline->config.clock;
	const struct stamped_start *stamped = data;
	struct record_clocks clocks;

	if (type == RECORD_CLOCKS && size >= sizeof(clocks)) {
		clocks = *(const struct record_clocks *)data;
	} else if (type == RECORD_START && size >= sizeof(*stamped)) {
		clocks = (struct record_clocks){ { stamped->start.wall_ns, stamped->monotonic_ns,
						   stamped->boottime_ns } };
	} else if (type == RECORD_START && size >= sizeof(stamped->start)) {
		const struct record_start *start = data;

		clocks = (struct record_clocks){ { start->wall_ns, start->time_ns } };
		if (clock == ON_BOOTTIME)
			ctx_fail(
				pipeline->ctx, -EINVAL,
				"an older perfgroup wrote it, without the boot time: monotonic is the same if the host never slept");
	} else {
		return;
	}
	pipeline->zero_ns = clock ? clocks.ns[clock - ON_REALTIME] : 0;
	if (type == RECORD_CLOCKS)
		pipeline_pass_start(pipeline, clocks.ns[0]);
}

static void pipeline_note_trigger(struct pipeline *pipeline, const uint64_t *time_ns, size_t size)
{
	uint64_t us = (*time_ns + pipeline->zero_ns) / 1000;

	ctx_note(pipeline->ctx, "triggered at %ju.%06u, by %.*s", (uintmax_t)(us / 1000000),
		 (unsigned int)(us % 1000000), (int)(size - sizeof(*time_ns)),
		 (const char *)(time_ns + 1));
}

static void pipeline_finish(struct pipeline *pipeline)
{
	pipeline_flush(pipeline);
	if (pipeline->slicer)
		slicer_finish(pipeline->slicer);
}

/**
 * pipeline_feed() - take the next record, and pass on the rows that it completes
 *
 * Return: 0 or a negative errno.
 */
int pipeline_feed(struct pipeline *pipeline, enum record_type type, const void *data, size_t size)
{
	if (type != RECORD_DATAGRAM)
		pipeline_set_clock(pipeline, type, data, size);
	if (type == RECORD_TRIGGER && size >= sizeof(uint64_t))
		pipeline_note_trigger(pipeline, data, size);
	if (decoder_feed(&pipeline->decoder, type, data, size))
		return ctx_error(pipeline->ctx);
	if (type == RECORD_END)
		pipeline_finish(pipeline);
	else if (pipeline_is_done(pipeline))
		pipeline_flush(pipeline);
	return ctx_error(pipeline->ctx);
}

/**
 * pipeline_flush_time() - when to call pipeline_flush(), if no record comes after @now
 *
 * Return: the time, or UINT64_MAX if no row waits.
 */
uint64_t pipeline_flush_time(const struct pipeline *pipeline, uint64_t now)
{
	return interpolator_is_waiting(pipeline->interpolator) ? now + SILENCE_NS : UINT64_MAX;
}

/**
 * pipeline_flush() - pass on the rows that only wait for later rates
 *
 * By pipeline_flush_time() any later tick is out of their reach, so this changes none of them.
 */
void pipeline_flush(struct pipeline *pipeline)
{
	interpolator_flush(pipeline->interpolator);
}

/**
 * pipeline_cut_short() - pass on what is left, when the records end without RECORD_END
 */
void pipeline_cut_short(struct pipeline *pipeline)
{
	delta_tracker_cut_short(pipeline->tracker);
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
 * pipeline_is_done() - whether there will be no more rows
 */
bool pipeline_is_done(const struct pipeline *pipeline)
{
	return reorder_queue_is_done(pipeline->queue) ||
	       (pipeline->slicer && slicer_is_done(pipeline->slicer));
}

/**
 * pipeline_free() - free a pipeline, which may be NULL
 */
void pipeline_free(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	decoder_release(&pipeline->decoder);
	delta_tracker_free(pipeline->tracker);
	reorder_queue_free(pipeline->queue);
	interpolator_free(pipeline->interpolator);
	slicer_free(pipeline->slicer);
	aggregator_free(pipeline->aggregator);
	aggregator_free(pipeline->summariser);
	ctx_release(pipeline);
}
