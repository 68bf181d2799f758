// SPDX-License-Identifier: GPL-2.0-only
/* Where rows go. */
#include <unistd.h>

#include "format/as_perf.h"
#include "format/output_file.h"
#include "report/derived.h"
#include "report/repeat.h"
#include "report/warnings.h"

static const struct format *const formats[] = {
	&format_table, &format_perf_csv,   &format_perf_json, &format_json,
	&format_csv,   &format_prometheus, &format_trace,     &format_raw,
};

/**
 * format_texts_new() - an empty buffer for each event and metric, for text that its rows share
 *
 * Return: the array, or NULL with the failure recorded.
 */
struct strbuf *format_texts_new(const struct output *output)
{
	return strbufs_new(output->ctx, output->desc->nr_events + output->metrics.nr);
}

/**
 * format_find() - the format called @name, or NULL
 */
const struct format *format_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (streq(formats[i]->name, name))
			return formats[i];
	}
	return NULL;
}

static void output_choose_rows(struct output *output)
{
	const struct output_config *config = &output->config;
	const struct selection *selection = &config->selection;
	struct pipeline_config *stages = &output->stages;

	*stages = (struct pipeline_config){
		.deltas = { .per_cpu = config->per_cpu,
			    .topology = config->topology,
			    .totals = config->format->wants_totals },
		.max_intervals = config->max_intervals,
		.metrics = &output->metrics,
		.slice.summary = config->summary,
		/* A file that is replaced would keep the last value that was not 0. */
		.hide_zero = config->hide_zero && !config->format->wants_totals,
	};
	/* A trace would do so too, for a level. */
	for (size_t i = 0; config->format == &format_trace && i < output->desc->nr_events; i++)
		stages->hide_zero &= !output->desc->events[i].level;
	while (config->clock && ++stages->clock < NR_CLOCK_CHOICES &&
	       !streq(config->clock, clock_name(stages->clock)))
		;
	if (stages->clock == NR_CLOCK_CHOICES)
		ctx_fail(output->ctx, -EINVAL,
			 "unknown clock '%s': use monotonic, boottime or realtime", config->clock);
	selection_resolve(output->ctx, selection, &output->desc, stages);
	output->interval = selection->interval ?: output->desc->interval;
	if (output_takes_records(output) &&
	    (stages->slice.every || stages->shown || config->summary || config->clock ||
	     config->hide_zero || config->metric_only))
		ctx_fail(
			output->ctx, -EINVAL,
			"a raw file holds everything: give -I, -e, --summary, --hide-zero, --metric-only and --clock to 'perfgroup report'");
	else if (config->summary && !config->format->takes_repeats)
		ctx_fail(output->ctx, -EINVAL,
			 "--summary cannot be written as %s: use the table, -x, -j, json or csv",
			 config->format->name);
	else if (config->metric_only && stages->shown)
		ctx_fail(output->ctx, -EINVAL, "-e chooses counts, and --metric-only prints none");
	else if (config->hide_zero && config->repeated)
		ctx_fail(output->ctx, -EINVAL, "-r cannot have --hide-zero: the mean needs them");
	else if (config->clock && config->repeated && !output->timed &&
		 (config->format == &format_perf_csv || config->format == &format_perf_json ||
		  config->format == &format_as_perf))
		ctx_fail(
			output->ctx, -EINVAL,
			"with -r, -x and -j have no column for --clock: use the table, json or csv");
}

/**
 * output_open() - compile the metrics, open the file, and let the format begin
 * @flags: enum output_flag
 *
 * Return: 0 or a negative errno.
 */
int output_open(struct context *ctx, struct output *output, const struct output_config *config,
		const struct description *desc, unsigned int flags)
{
	*output = (struct output){
		.ctx = ctx,
		.config = *config,
		.desc = desc,
		.timed = flags & OUTPUT_TIMED ||
			 (config->clock && !config->repeated && !config->format->wants_totals),
		.fd = config->fd,
		.text = STRBUF(ctx),
		.warnings = warnings_new(ctx, desc),
	};
	output_choose_rows(output);
	metrics_compile(ctx, &output->metrics, &config->metrics, output->desc);
	if (config->per_cpu && !description_has_cpus(desc))
		ctx_fail_as(
			ctx, -EINVAL, MSG_NOT_PER_CPU,
			"cannot divide these threads or cgroups by CPU: they were counted over all CPUs");
	if (ctx_error(ctx) || (config->path && output_file_open(output)))
		return ctx_error(ctx);
	/* Only a pipe, a socket or a terminal waits for a reader, and none of them can seek. */
	if (lseek(output->fd, 0, SEEK_CUR) >= 0)
		output->config.io = NULL;
	if (!config->path && flags & OUTPUT_MAY_REDRAW && config->may_go_live && !config->summary &&
	    !config->clock && !config->hide_zero && isatty(output->fd) &&
	    !streq(getenv("TERM"), "dumb"))
		output->config.format = &format_live;
	output->state = ctx_alloc(ctx, output->config.format->state_size);
	if (config->metric_only && !output->config.format->has_own_ratios)
		derived_add_metrics(ctx, &output->metrics, output->desc);
	if (output->state && output->config.format->begin)
		output->config.format->begin(output);
	return ctx_error(ctx);
}

/**
 * output_takes_records() - whether it wants records in its text, by raw_write(), instead of
 * rows
 */
bool output_takes_records(const struct output *output)
{
	return !output->config.format->row;
}

static void output_fail(struct output *output, int error)
{
	ctx_fail(output->ctx, -error, "cannot write %s: %s", output->config.path ?: "the counts",
		 error == ETIME ? "the reader has stopped reading, so the last rows are lost" :
				  strerror(error));
}

/* After a failure the text may be incomplete, and is dropped. */
static void output_write(struct output *output)
{
	int error = 0;

	if (!output->closed && !ctx_error(output->ctx)) {
		if (output->has_old_contents && ftruncate(output->fd, 0))
			error = errno;
		else
			error = output_file_write(output->fd, output->config.io, &output->text);
		output->has_old_contents = false;
	}
	output->text.length = 0;
	output->blocked |= error == ETIME;
	if (error == EPIPE || error == ETIME)
		output->closed = true;
	else if (error)
		output_fail(output, error);
}

/**
 * output_write_if_full() - write the text, if enough has gathered
 */
void output_write_if_full(struct output *output)
{
	if (output->text.length >= OUTPUT_WRITE_AT)
		output_write(output);
}

/**
 * output_print() - write plain text on standard output, where a closed pipe is no failure
 *
 * Return: 0 or a negative errno.
 */
int output_print(const struct strbuf *text)
{
	int error = ctx_error(text->ctx) ? 0 : output_file_write(STDOUT_FILENO, NULL, text);

	if (error && error != EPIPE)
		ctx_fail(text->ctx, -error, "cannot write the output: %s", strerror(error));
	return ctx_error(text->ctx);
}

/**
 * output_replace_file() - make the text the file's contents, in one step for whoever reads it
 */
void output_replace_file(struct output *output)
{
	int error = output->closed || ctx_error(output->ctx) ? 0 : output_file_replace(output);

	if (error)
		output_fail(output, error);
	output->text.length = 0;
}

static void output_take_start(void *data, uint64_t wall_ns)
{
	struct output *output = data;

	output->wall_ns = wall_ns;
}

static void output_take_row(void *data, const struct row *row)
{
	struct output *output = data;

	warnings_add(output->warnings, row);
	if (output->config.repeated && !row->statistic)
		repeat_add(output->ctx, &output->runs, row);
	output->config.format->row(output, row);
	output_write_if_full(output);
}

static void output_end_tick(void *data, const struct tick_summary *summary)
{
	struct output *output = data;

	warnings_add_tick(output->warnings, summary);
	output->time_ns = summary->time_ns;
	output->missed += summary->missed;
	output->lost += summary->lost;
	if (summary->times) {
		output->times = *summary->times;
		output->has_times = true;
	}
	if (output->config.format->end_tick)
		output->config.format->end_tick(output);
	output->ticks++;
}

static const struct row_ops output_ops = {
	.start = output_take_start,
	.row = output_take_row,
	.end_tick = output_end_tick,
};

/**
 * output_new_pipeline() - make the stages that turn one run's records into this output's rows
 *
 * Return: the pipeline, or NULL with the failure recorded.
 */
struct pipeline *output_new_pipeline(struct output *output)
{
	return pipeline_new(output->ctx, output->desc, &output->stages, &output_ops, output);
}

/**
 * output_summarise_runs() - add the statistics over all runs
 */
void output_summarise_runs(struct output *output)
{
	repeat_summarise(&output->runs, &output_ops, output);
}

/**
 * output_flush() - write all that there is, before the reader waits
 */
void output_flush(struct output *output)
{
	if (output->config.format->show)
		output->config.format->show(output);
	output_write(output);
}

/**
 * output_close() - let the format end, write the rest, and give the notes about the rows
 *
 * Return: false if an event could not be counted. A failure to write is recorded.
 */
bool output_close(struct output *output)
{
	if (output->config.format->end)
		output->config.format->end(output);
	output_write(output);
	if (output->blocked)
		output_fail(output, ETIME);
	if (output->config.path && output->fd >= 0 && close(output->fd))
		output_fail(output, errno);
	return output->closed || warnings_say(output->warnings, output->missed, output->lost);
}
