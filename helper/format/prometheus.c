// SPDX-License-Identifier: GPL-2.0-only
/* The text exposition format. A file is replaced as counts come; a stream gets it once. */
#include "format/format.h"
#include "report/series.h"

enum {
	VALUE,
	HAS_VALUE,
	ENABLED,
	RUNNING,
	NR_SUMS
};

struct prometheus {
	struct series_table series; /* data: the sums above */
	struct strbuf scratch;
	uint64_t ticks_shown;
};

static void prometheus_begin(struct output *output)
{
	struct prometheus *prom = output->state;

	prom->scratch = STRBUF(output->ctx);
}

static void prometheus_row(struct output *output, const struct row *row)
{
	struct prometheus *prom = output->state;
	struct series *series = series_update(output->ctx, &prom->series, row, NR_SUMS);
	double *sums;

	if (!series)
		return;
	sums = series->data;
	if (!row->event || row->event->level || row->flags & ROW_OVERFLOW)
		memset(sums, 0, NR_SUMS * sizeof(*sums));
	sums[VALUE] += row->has_value ? row->value : 0;
	sums[ENABLED] += (double)row->enabled_ns;
	sums[RUNNING] += (double)row->running_ns;
	if (row->has_value || row->status >= STATUS_NOT_SUPPORTED)
		sums[HAS_VALUE] = row->has_value;
}

/* Drop what is gone: a cgroup's path or a tid can be used again, and labels must be unique. */
static void prometheus_end_tick(struct output *output)
{
	struct prometheus *prom = output->state;

	for (size_t i = prom->series.nr; i--;) {
		const struct row *row = &prom->series.series[i]->row;

		if (row->flags & ROW_GONE && (row->cgroup || (row->comm && output->timed)))
			series_remove(&prom->series, i);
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

static void prometheus_sample(struct output *output, const char *family, const struct row *row,
			      double value)
{
	struct prometheus *prom = output->state;
	struct strbuf *text = &output->text;

	strbuf_printf(text, "perfgroup_%s{", family);
	prometheus_label(text, "name", output->desc->name);
	if (row) {
		prometheus_label(text, row->event ? "event" : "metric",
				 *row->name ? row->name : "-");
		prometheus_number_label(text, "index", row->index);
		prometheus_label(text, "unit", row->event ? row->event->unit : NULL);
		prometheus_label(text, "cgroup", row->cgroup);
		if (row->cgroup && is_ambiguous(&prom->scratch, row->cgroup))
			prometheus_number_label(text, "id", row->aggr->key);
		prometheus_label(text, "comm", row->comm);
		prometheus_label(text, "other", row->flags & ROW_OTHER ? "true" : NULL);
		if (row->aggr->cpu >= 0)
			prometheus_number_label(text, "cpu", row->aggr->cpu);
		if (row->aggr->kind == AGGR_THREAD)
			prometheus_number_label(text, "tid", row->aggr->tid);
	}
	if (strbuf_ends_with(text, '{'))
		text->length--;
	else
		strbuf_char(text, '}');
	strbuf_printf(text, " %.17g\n", value);
}

static void prometheus_describe(struct output *output, const char *family, const char *help)
{
	strbuf_printf(&output->text, "# HELP perfgroup_%s %s\n# TYPE perfgroup_%s %s\n", family,
		      help, family, strstr(family, "_total") ? "counter" : "gauge");
}

static const char *family_of(const struct row *row)
{
	return !row->event ? "metric" : row->event->level ? "level" : "events_total";
}

static void prometheus_write_values(struct output *output, const char *family, const char *help)
{
	struct prometheus *prom = output->state;

	prometheus_describe(output, family, help);
	for (size_t i = 0; i < prom->series.nr; i++) {
		const struct series *series = prom->series.series[i];

		if (series->data[HAS_VALUE] && streq(family_of(&series->row), family))
			prometheus_sample(output, family, &series->row, series->data[VALUE]);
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
	struct prometheus *prom = output->state;

	prometheus_write_values(output, "events_total",
				"Events counted, scaled for time off the PMU.");
	prometheus_write_values(output, "level", "Events that are a level rather than a count.");
	prometheus_write_values(output, "metric", "Metrics over the last interval.");
	prometheus_describe(output, "running_ratio",
			    "Share of the enabled time that an event was counted.");
	for (size_t i = 0; i < prom->series.nr; i++) {
		const struct series *series = prom->series.series[i];
		const double *sums = series->data;

		if (series->row.event)
			prometheus_sample(output, "running_ratio", &series->row,
					  !sums[HAS_VALUE] ? 0 :
					  sums[ENABLED]	   ? sums[RUNNING] / sums[ENABLED] :
							     1);
	}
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
