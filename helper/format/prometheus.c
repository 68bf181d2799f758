// SPDX-License-Identifier: GPL-2.0-only
/* The text exposition format. A file is replaced as counts come; a stream gets it once. */
#include "format/format.h"
#include "report/series.h"

/* A series' data. Counts are added as integers, since a double would stop taking small ones. */
struct totals {
	struct counts sum;
	struct total_margin margin;
	bool has_value;
	bool is_short; /* for good */
	bool has_heir; /* a later thread or cgroup has the same labels */
	bool is_hidden;
};

enum family {
	FAMILY_EVENTS,
	FAMILY_LEVEL,
	FAMILY_METRIC,
	FAMILY_RATIO,
	/* These are described only if they have a sample. */
	FAMILY_PARTIAL,
	FAMILY_MARGIN,
};

struct prometheus {
	struct series_table series;
	struct strbuf scratch;
	uint64_t ticks_shown;
};

static struct totals *totals_of(struct series *series)
{
	return (void *)series->data;
}

static void prometheus_begin(struct output *output)
{
	struct prometheus *prom = output->state;

	prom->scratch = STRBUF(output->ctx);
}

static void prometheus_row(struct output *output, const struct row *row)
{
	struct prometheus *prom = output->state;
	struct series *series = series_update(output->ctx, &prom->series, row,
					      sizeof(struct totals) / sizeof(double) + 1);
	struct counts more = row->sum;
	struct totals *totals;

	if (!series)
		return;
	series->tick = series->tick ?: output->ticks + 1;
	totals = totals_of(series);
	if (!row->event || row->event->level || row->flags & ROW_OVERFLOW)
		*totals = (struct totals){};
	if (!row->has_value)
		more.scaled = (struct wide){};
	counts_add(&totals->sum, &more);
	if (row->event)
		total_margin_add(&totals->margin, row->total);
	totals->is_short |= !!(row->flags & ROW_SHORT);
	if (row->has_value || row->status >= STATUS_NOT_SUPPORTED)
		totals->has_value = row->has_value;
}

/* Whether a series ends when its thread or cgroup does. A total of threads keeps them all. */
static bool prometheus_drops_gone(const struct output *output, const struct row *row)
{
	return row->cgroup || (row->comm && output->timed);
}

static bool prometheus_is_over(void *data, struct series *series)
{
	return series->row.flags & ROW_GONE && prometheus_drops_gone(data, &series->row);
}

static void prometheus_end_tick(struct output *output)
{
	struct prometheus *prom = output->state;

	series_prune(&prom->series, prometheus_is_over, output);
}

static int compare_labels(const struct series *a, const struct series *b)
{
	int order = compare_u64(a->aggr.tid, b->aggr.tid) ?: strcmp(a->aggr.name, b->aggr.name);

	order = order ?: compare_u64(a->aggr.cpu, b->aggr.cpu);
	order = order ?: compare_u64(a->aggr.place, b->aggr.place);
	return order ?: compare_u64(a->row.index, b->row.index);
}

static int compare_labels_and_ages(const void *left, const void *right)
{
	const struct series *a = *(struct series *const *)left, *b = *(struct series *const *)right;
	/* Cgroups' ids rise, in whatever order they arrive. Threads' keys do not. */
	int by_arrival = aggr_id_is_task(&a->aggr) ? compare_u64(a->tick, b->tick) : 0;
	int by_age = by_arrival ?: compare_u64(a->aggr.key, b->aggr.key);

	return compare_labels(a, b) ?: by_age;
}

/* A path or a tid can be used again before the end of its last owner is known. */
static void prometheus_find_heirs(struct output *output)
{
	struct prometheus *prom = output->state;
	struct series **named = ctx_alloc(output->ctx, prom->series.nr * sizeof(struct series *));
	size_t nr = 0;

	if (!named)
		return;
	for (size_t i = 0; i < prom->series.nr; i++) {
		const struct aggr_id *aggr = &prom->series.series[i]->aggr;

		if (aggr->name && aggr->kind < AGGR_OTHER)
			named[nr++] = prom->series.series[i];
	}
	qsort(named, nr, sizeof(struct series *), compare_labels_and_ages);
	for (size_t i = 0; i < nr; i++)
		totals_of(named[i])->has_heir = i + 1 < nr &&
						!compare_labels(named[i], named[i + 1]);
	ctx_release(named);
}

static bool series_is_zero(struct series *series)
{
	const struct totals *totals = totals_of(series);
	const struct row *row = &series->row;

	if (!row->event || row->flags & ROW_ABSENT || row->event->tool == TOOL_DURATION_TIME ||
	    (row->event->tool && !totals->has_value))
		return true;
	return wide_is_zero(totals->sum.scaled) && counts_are_whole(&totals->sum) &&
	       row->status < STATUS_NOT_SUPPORTED && !totals->is_short &&
	       !(row->flags & ROW_PARTIAL);
}

/* --hide-zero goes by the totals, so a series that has appeared stays through idle intervals. */
static void prometheus_find_hidden(struct output *output)
{
	struct prometheus *prom = output->state;
	struct series **series = prom->series.series;

	for (size_t first = 0, end = 0; first < prom->series.nr;) {
		bool is_zero = output->config.hide_zero;

		while (end < prom->series.nr &&
		       !aggr_id_compare(&series[first]->aggr, &series[end]->aggr))
			is_zero &= series_is_zero(series[end++]);
		for (; first < end; first++)
			totals_of(series[first])->is_hidden =
				is_zero || (series[first]->row.event && output->config.metric_only);
	}
}

static void prometheus_label(struct strbuf *text, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	strbuf_printf(text, strbuf_ends_with(text, '{') ? "%s=\"" : ",%s=\"", name);
	strbuf_escaped(text, value, ESCAPE_LABEL);
	strbuf_char(text, '"');
}

static void prometheus_number_label(struct strbuf *text, const char *name, uint64_t value)
{
	strbuf_printf(text, ",%s=\"%ju\"", name, (uintmax_t)value);
}

/* Whether @name prints with a \xNN escape, which another name may hold as plain text. */
static bool is_ambiguous(struct strbuf *scratch, const char *name)
{
	scratch->length = 0;
	strbuf_escaped(scratch, name, ESCAPE_TERMINAL);
	return scratch->length != strlen(name);
}

static void prometheus_sample(struct output *output, const char *family, struct series *series,
			      double value)
{
	const struct row *row = series ? &series->row : NULL;
	bool has_heir = series && totals_of(series)->has_heir;
	struct prometheus *prom = output->state;
	struct strbuf *text = &output->text;

	if ((has_heir && prometheus_drops_gone(output, row)) ||
	    (series && totals_of(series)->is_hidden))
		return;
	strbuf_printf(text, "perfgroup_%s{", family);
	prometheus_label(text, "name", output->desc->name);
	if (row) {
		prometheus_label(text, row->event ? "event" : "metric",
				 *row->name ? row->name : "-");
		prometheus_number_label(text, "index", row->index);
		prometheus_label(text, "unit", row->unit);
		prometheus_label(text, "cgroup", row->cgroup);
		if (has_heir || (row->cgroup && is_ambiguous(&prom->scratch, row->cgroup)))
			prometheus_number_label(text, "id", row->aggr->key);
		prometheus_label(text, "comm", row->comm);
		prometheus_label(text, "other", row->flags & ROW_OTHER ? "true" : NULL);
		if (row->aggr->cpu >= 0)
			prometheus_number_label(text, "cpu", row->aggr->cpu);
		if (row->aggr->kind == AGGR_THREAD)
			prometheus_number_label(text, "tid", row->aggr->tid);
		/* A label more makes another series, so threads get no pid and CPUs no socket. */
		if (row->aggr->kind == AGGR_PROCESS)
			prometheus_number_label(text, "pid", row->aggr->pid);
		for (unsigned int level = PER_SOCKET; row->aggr->place && level <= PER_NODE;
		     level++)
			prometheus_label(text, topology_names[level],
					 row_place(&prom->scratch, row, output->desc, level));
	}
	if (strbuf_ends_with(text, '{'))
		text->length--;
	else
		strbuf_char(text, '}');
	if (isnan(value))
		strbuf_string(text, " NaN\n");
	else
		strbuf_printf(text, " %.17g\n", value);
}

static void prometheus_describe(struct output *output, const char *family, const char *help)
{
	strbuf_printf(&output->text, "# HELP perfgroup_%s %s\n# TYPE perfgroup_%s %s\n", family,
		      help, family, strstr(family, "_total") ? "counter" : "gauge");
}

static double prometheus_margin(struct series *series)
{
	const struct totals *totals = totals_of(series);
	const struct row *row = &series->row;

	if (!row->event || row->event->level)
		return row->margin;
	if (totals->margin.unknown || totals->is_short)
		return MARGIN_UNKNOWN;
	return margin_of(totals->margin.square, wide_to_double(totals->sum.scaled),
			 wide_to_double(totals->sum.count)) *
	       fabs(row->event->scale);
}

/* Whether @series has a sample in @family, and its value. */
static bool prometheus_value(struct series *series, enum family family, double *value)
{
	const struct totals *totals = totals_of(series);
	const struct row *row = &series->row;
	enum family own = !row->event	    ? FAMILY_METRIC :
			  row->event->level ? FAMILY_LEVEL :
					      FAMILY_EVENTS;
	double enabled = wide_to_double(totals->sum.enabled);

	switch (family) {
	case FAMILY_RATIO:
		*value = enabled && totals->has_value ?
				 wide_to_double(totals->sum.running) / enabled :
				 totals->has_value;
		return row->event;
	case FAMILY_PARTIAL:
		*value = 1;
		return totals->is_short || row->flags & ROW_PARTIAL;
	case FAMILY_MARGIN:
		/* Only estimates have it, so a host that does not multiplex stores nothing more. */
		*value = prometheus_margin(series);
		return totals->has_value &&
		       (own == FAMILY_EVENTS ? !counts_are_whole(&totals->sum) :
					       row_is_estimate(row));
	default:
		*value = row->event ? wide_to_double(totals->sum.scaled) * row->event->scale :
				      row->value;
		return totals->has_value && family == own;
	}
}

static void prometheus_write_family(struct output *output, enum family family, const char *name,
				    const char *help)
{
	struct prometheus *prom = output->state;
	bool is_described = family < FAMILY_PARTIAL;

	if (is_described)
		prometheus_describe(output, name, help);
	for (size_t i = 0; i < prom->series.nr; i++) {
		double value;

		if (!prometheus_value(prom->series.series[i], family, &value))
			continue;
		if (!is_described)
			prometheus_describe(output, name, help);
		is_described = true;
		prometheus_sample(output, name, prom->series.series[i], value);
	}
}

static void prometheus_write_one(struct output *output, const char *family, const char *help,
				 double value)
{
	prometheus_describe(output, family, help);
	prometheus_sample(output, family, NULL, value);
}

static void prometheus_write_all(struct output *output)
{
	prometheus_find_heirs(output);
	prometheus_find_hidden(output);
	prometheus_write_family(output, FAMILY_EVENTS, "events_total",
				"Events counted, scaled for time off the PMU.");
	prometheus_write_family(output, FAMILY_LEVEL, "level",
				"Events that are a level rather than a count.");
	prometheus_write_family(output, FAMILY_METRIC, "metric", "Metrics over the last interval.");
	prometheus_write_family(output, FAMILY_RATIO, "running_ratio",
				"Share of the enabled time that an event was counted.");
	prometheus_write_family(output, FAMILY_PARTIAL, "partial",
				"1 if the series with these labels may be short.");
	prometheus_write_family(
		output, FAMILY_MARGIN, "margin",
		"Half the width of a 95% interval round the estimate with these labels.");
	prometheus_write_one(output, "missed_ticks_total", "Ticks that were not taken.",
			     (double)output->missed);
	prometheus_write_one(output, "lost_samples_total", "Samples that were not delivered.",
			     (double)output->lost);
	prometheus_write_one(output, "last_update_timestamp_seconds", "When the counts were taken.",
			     (double)(output->wall_ns + output->time_ns) / 1e9);
	if (output->fd < 0)
		output_replace_file(output);
}

static void prometheus_show(struct output *output)
{
	struct prometheus *prom = output->state;

	if (output->fd < 0 && output->timed && output->ticks > prom->ticks_shown)
		prometheus_write_all(output);
	prom->ticks_shown = output->ticks;
}

const struct format format_prometheus = {
	.name = "prometheus",
	.state_size = sizeof(struct prometheus),
	.begin = prometheus_begin,
	.wants_totals = true,
	.row = prometheus_row,
	.end_tick = prometheus_end_tick,
	.show = prometheus_show,
	.end = prometheus_write_all,
};
