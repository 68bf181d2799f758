// SPDX-License-Identifier: GPL-2.0-only
/* The text exposition format. A file is replaced as counts come; a stream gets it once. */
#include "format/output.h"

enum {
	VALUE,
	HAS_VALUE,
	ENABLED,
	RUNNING,
	NR_SUMS
};

static void prometheus_row(struct output *output, const struct row *row)
{
	double *sums = series_update(&output->series, row, NR_SUMS)->data;

	if (!row->event || row->event->level || row->flags & ROW_OVERFLOW)
		memset(sums, 0, NR_SUMS * sizeof(*sums));
	sums[VALUE] += row->has_value ? row->value : 0;
	sums[ENABLED] += (double)row->enabled_ns;
	sums[RUNNING] += (double)row->running_ns;
	if (row->has_value || row->status >= STATUS_NOT_SUPPORTED)
		sums[HAS_VALUE] = row->has_value;
}

/* A path can be made again, and two series must not have the same labels. */
static void prometheus_end_frame(struct output *output, const struct row *shared)
{
	for (size_t i = output->series.nr; i--;) {
		const struct row *row = &output->series.series[i]->row;

		if (row->flags & ROW_GONE && (row->cgroup || (row->comm && output->timed)))
			series_remove(&output->series, i);
	}
}

static void label(struct text *text, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	text_printf(text, text->data[text->length - 1] == '{' ? "%s=\"" : ",%s=\"", name);
	text_escaped(text, value, ESCAPE_LABEL);
	text_char(text, '"');
}

static void number_label(struct text *text, const char *name, uint64_t value)
{
	text_printf(text, ",%s=\"%ju\"", name, (uintmax_t)value);
}

/* Whether it prints with a \xNN, which another name may hold as plain text. */
static bool is_ambiguous(struct text *scratch, const char *name)
{
	scratch->length = 0;
	text_escaped(scratch, name, ESCAPE_TERMINAL);
	return scratch->length != strlen(name);
}

static void sample(struct output *output, const char *family, const struct row *row, double value)
{
	struct text *text = &output->text;

	text_printf(text, "perfgroup_%s{", family);
	label(text, "name", output->layout->name);
	if (row) {
		label(text, row->event ? "event" : "metric", *row->name ? row->name : "-");
		number_label(text, "index", row->index);
		label(text, "unit", row->event ? row->event->unit : NULL);
		label(text, "cgroup", row->cgroup);
		if (row->cgroup && is_ambiguous(&output->scratch, row->cgroup))
			number_label(text, "id", row->line->key);
		label(text, "comm", row->comm);
		label(text, "other", row->flags & ROW_OTHER ? "true" : NULL);
		if (row->line->cpu >= 0)
			number_label(text, "cpu", row->line->cpu);
		if (row->line->kind == LINE_THREAD)
			number_label(text, "tid", row->line->tid);
	}
	if (text->data[text->length - 1] == '{')
		text->length--;
	else
		text_char(text, '}');
	text_printf(text, " %.17g\n", value);
}

static void describe(struct output *output, const char *family, const char *help)
{
	text_printf(&output->text, "# HELP perfgroup_%s %s\n# TYPE perfgroup_%s %s\n", family, help,
		    family, strstr(family, "_total") ? "counter" : "gauge");
}

static const char *family_of(const struct row *row)
{
	return !row->event ? "metric" : row->event->level ? "level" : "events_total";
}

static void write_values(struct output *output, const char *family, const char *help)
{
	describe(output, family, help);
	for (size_t i = 0; i < output->series.nr; i++) {
		const struct series *series = output->series.series[i];

		if (series->data[HAS_VALUE] && streq(family_of(&series->row), family))
			sample(output, family, &series->row, series->data[VALUE]);
	}
}

static void write_one(struct output *output, const char *family, const char *help, double value)
{
	describe(output, family, help);
	sample(output, family, NULL, value);
}

static void write_all(struct output *output)
{
	write_values(output, "events_total", "Events counted, scaled for time off the PMU.");
	write_values(output, "level", "Events that are a level rather than a count.");
	write_values(output, "metric", "Metrics over the last interval.");
	describe(output, "running_ratio", "Share of the enabled time that an event was counted.");
	for (size_t i = 0; i < output->series.nr; i++) {
		const struct series *series = output->series.series[i];
		const double *sums = series->data;

		if (series->row.event)
			sample(output, "running_ratio", &series->row,
			       !sums[HAS_VALUE] ? 0 :
			       sums[ENABLED]	? sums[RUNNING] / sums[ENABLED] :
						  1);
	}
	write_one(output, "missed_ticks_total", "Ticks that were not taken.",
		  (double)output->missed);
	write_one(output, "lost_samples_total", "Samples that were not delivered.",
		  (double)output->lost);
	write_one(output, "last_update_timestamp_seconds", "When the counts were taken.",
		  (double)(output->wall_ns + output->time_ns) / 1e9);
	if (output->fd < 0)
		output_replace_file(output);
}

static void prometheus_show(struct output *output)
{
	if (output->fd < 0 && output->timed && output->frames > output->frames_shown)
		write_all(output);
	output->frames_shown = output->frames;
}

const struct format format_prometheus = {
	.name = "prometheus",
	.wants_totals = true,
	.row = prometheus_row,
	.end_frame = prometheus_end_frame,
	.show = prometheus_show,
	.end = write_all,
};
