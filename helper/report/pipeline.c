// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/stream/interpolator.h"
#include "report/pipeline.h"

/* Well beyond ESTIMATE_REACH_NS, and the time for which the module gathers samples. */
#define SILENCE_NS NS_PER_SEC

struct pipeline {
	struct context *ctx;
	struct decoder decoder;
	struct delta_tracker *tracker;
	struct reorder_queue *queue;
	struct interpolator *interpolator;
	struct aggregator *aggregator;
};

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

	if (!pipeline)
		return NULL;
	pipeline->ctx = ctx;
	pipeline->aggregator = aggregator_new(ctx, desc, config->metrics, ops, data);
	pipeline->interpolator = interpolator_new(ctx, desc, &aggregator_ops, pipeline->aggregator);
	/* A kept group's totals stay the module's, or they could fall when another reader goes on. */
	if (config->deltas.totals && desc->name)
		pipeline->queue = reorder_queue_new(ctx, desc, config->max_intervals,
						    &aggregator_ops, pipeline->aggregator);
	else
		pipeline->queue = reorder_queue_new(ctx, desc, config->max_intervals,
						    &interpolator_ops, pipeline->interpolator);
	pipeline->tracker = delta_tracker_new(ctx, desc, &config->deltas, pipeline->queue);
	decoder_init(ctx, &pipeline->decoder, &delta_tracker_ops, pipeline->tracker);
	if (!ctx_error(ctx))
		return pipeline;
	pipeline_free(pipeline);
	return NULL;
}

/**
 * pipeline_feed() - take the next record, and pass on the rows that it completes
 *
 * Return: 0 or a negative errno.
 */
int pipeline_feed(struct pipeline *pipeline, enum record_type type, const void *data, size_t size)
{
	if (!decoder_feed(&pipeline->decoder, type, data, size) && pipeline_is_done(pipeline))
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
	pipeline_flush(pipeline);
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
	return reorder_queue_is_done(pipeline->queue);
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
	aggregator_free(pipeline->aggregator);
	ctx_release(pipeline);
}
