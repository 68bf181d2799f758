// SPDX-License-Identifier: GPL-2.0-only
/* Setting up a format for what the user wants of the rows, and giving it those. */
#include <unistd.h>

#include "format/output.h"
#include "record/cgroup_scope.h"
#include "rows/repeat.h"

static const struct format *const formats[] = {
	&format_table, &format_perf_csv,   &format_perf_json, &format_json,
	&format_csv,   &format_prometheus, &format_trace,     &format_raw,
};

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
		.deltas = { .cpus = { .per_cpu = config->per_cpu, .topology = config->topology },
			    .own = config->own,
			    .in_one_tick = config->own,
			    .totals = output_is(output, FORMAT_TOTALS) },
		.max_intervals = config->max_intervals,
		.metrics = &output->metrics,
		.slice.summary = config->summary,
		.hide_zero = config->hide_zero,
	};
	/* A hidden 0 would leave the old value on a viewer's screen. */
	for (size_t i = 0; output_is(output, FORMAT_HOLDS_LEVELS) && i < output->desc->nr_events;
	     i++)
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
	    (stages->slice.every || stages->shown || selection->cpu_list || config->summary ||
	     config->clock || config->hide_zero || config->metric_only || config->own))
		ctx_fail(
			output->ctx, -EINVAL,
			"a raw file holds everything: give -I, -e, -C, --summary, --hide-zero, --metric-only, --own and --clock to 'perfgroup report'");
	else if (config->summary && !output_is(output, FORMAT_STATISTICS))
		ctx_fail(output->ctx, -EINVAL,
			 "--summary cannot be written as %s: use the table, -x, -j, json or csv",
			 config->format->name);
	else if (config->metric_only && stages->shown)
		ctx_fail(output->ctx, -EINVAL, "-e chooses counts, and --metric-only prints none");
	else if (config->hide_zero && config->repeated)
		ctx_fail(output->ctx, -EINVAL, "-r cannot have --hide-zero: the mean needs them");
	else if (config->clock && config->repeated && !output->timed &&
		 output_is(output, FORMAT_PERFS))
		ctx_fail(
			output->ctx, -EINVAL,
			"with -r, -x and -j have no column for --clock: use the table, json or csv");
}

static const char *output_row_name(const struct output *output, size_t index)
{
	size_t nr_events = output->desc->nr_events;

	return index < nr_events ? output->desc->events[index].name :
				   output->metrics.metric[index - nr_events].name;
}

/* Without --sort, it is by the first row that is printed. */
static void output_choose_ranks(struct output *output)
{
	size_t nr_events = output->desc->nr_events, nr = nr_events + output->metrics.nr;
	const struct output_config *config = &output->config;
	struct pipeline_config *stages = &output->stages;
	struct strbuf known = STRBUF(output->ctx);
	size_t *index = &stages->rank_by;

	if (!output_is(output, FORMAT_STATISTICS) && !output_takes_records(output))
		ctx_fail(
			output->ctx, -EINVAL,
			"--sort and --top cannot be written as %s: use the table, -x, -j, json or csv",
			config->format->name);
	else if (output_takes_records(output))
		ctx_fail(
			output->ctx, -EINVAL,
			"a raw file holds everything: give --sort and --top to 'perfgroup report'");
	stages->is_ranked = stages->deltas.in_one_tick = true;
	stages->top = config->top;
	*index = config->metric_only && !config->sort && output->metrics.nr ? nr_events : 0;
	for (; *index < nr; ++*index) {
		if (config->sort ? streq(config->sort, output_row_name(output, *index)) :
				   *index >= nr_events || !stages->shown || stages->shown[*index])
			return;
		strbuf_printf(&known, " %s", output_row_name(output, *index));
	}
	ctx_fail(output->ctx, -EINVAL, "cannot sort by '%s', which is not among:%s",
		 config->sort ?: "", strbuf_finish(&known));
}

static void output_check_own(struct output *output, const struct description *desc)
{
	const char *whole =
		output->config.has_subtrees ? NULL : cgroup_scope_find_whole(output->ctx, desc);

	if (desc->split != PERFGROUP_SPLIT_CGROUPS)
		ctx_fail(output->ctx, -EINVAL,
			 "--own is for rows by cgroup, as from -G or --for-each-cgroup");
	else if (whole && !ctx_error(output->ctx))
		ctx_note(
			output->ctx,
			"'%s' is counted as a whole, so its rows include any cgroup below it that is not counted too: --for-each-cgroup '.*' counts all",
			whole);
}

/**
 * output_init() - check what @config asks for, and compile the metrics
 * @flags: enum output_flag
 *
 * Return: 0 or a negative errno.
 */
int output_init(struct context *ctx, struct output *output, const struct output_config *config,
		const struct description *desc, unsigned int flags)
{
	*output = (struct output){
		.ctx = ctx,
		.config = *config,
		.desc = desc,
		.text = STRBUF(ctx),
		.troubles = troubles_new(ctx, desc),
	};
	output->timed = flags & OUTPUT_TIMED ||
			(config->clock && !config->repeated && !output_is(output, FORMAT_TOTALS));
	output->config.may_go_live &= flags & OUTPUT_MAY_REDRAW && !config->path &&
				      !config->summary && !config->clock && !config->hide_zero;
	output_choose_rows(output);
	if (config->own)
		output_check_own(output, desc);
	metrics_compile(ctx, &output->metrics, &config->metrics, output->desc);
	if (description_has_resctrl(desc) &&
	    (config->per_cpu || config->topology > PER_SOCKET || config->selection.cpu_list))
		ctx_fail(
			ctx, -EINVAL,
			"resctrl counts for whole caches, so its events are summed or --per-socket");
	if (config->per_cpu && !description_has_cpus(desc))
		ctx_fail_as(
			ctx, -EINVAL, MSG_NOT_PER_CPU,
			"cannot divide these threads or cgroups by CPU: they were counted over all CPUs");
	/* Perf's columns have a form of their own for the ratios. */
	if (config->metric_only && !output->metrics.nr && !output_is(output, FORMAT_PERFS)) {
		ratios_add_metrics(ctx, &output->metrics, output->desc, NULL, NULL);
		if (!output->metrics.nr)
			ctx_fail(
				ctx, -EINVAL,
				"--metric-only has nothing to show for these events: give -M or --metric");
	}
	if (config->sort || config->top)
		output_choose_ranks(output);
	return ctx_error(ctx);
}

/**
 * output_begin() - let the format begin, once it is known where the text goes
 */
void output_begin(struct output *output, int fd)
{
	struct output_config *config = &output->config;

	output->fd = fd;
	if (config->may_go_live && isatty(fd) && !streq(getenv("TERM"), "dumb"))
		config->format = &format_live;
	if (output_is(output, FORMAT_RATIOS))
		output->ratios = ratios_find(output->ctx, output->desc);
	output->state = ctx_alloc(output->ctx, config->format->state_size);
	if (!ctx_error(output->ctx) && config->format->begin)
		config->format->begin(output);
}

/**
 * output_take_rows() - append the text of one aggr_id's rows
 */
void output_take_rows(struct output *output, const struct row_set *set)
{
	bool drops_events = output->config.metric_only && !output_is(output, FORMAT_PERFS);
	struct row_set shown = *set;

	troubles_add(output->troubles, set);
	for (size_t i = 0; output->config.repeated && !set->rows->statistic && i < set->nr; i++)
		repeat_add(output->ctx, &output->runs, &set->rows[i]);
	for (; drops_events && shown.nr && shown.rows->event; shown.nr--)
		shown.rows++;
	if (shown.nr)
		output->config.format->rows(output, &shown);
}

/**
 * output_end_tick() - after a tick's rows
 */
void output_end_tick(struct output *output, const struct tick_summary *summary)
{
	troubles_add_tick(output->troubles, summary);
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
