// SPDX-License-Identifier: GPL-2.0-only
/* -x: perf's columns. The last, perf's metric unit, also carries a row's remarks. */
#include "format/as_perf.h"

struct perf_csv {
	struct strbuf *event_texts; /* by event: the columns after the value */
	struct strbuf prefix; /* the columns before it */
	struct strbuf cgroup; /* its column, if there is one */
	struct strbuf whole; /* the columns after the running time, if that is all the time */
	struct strbuf remarks;
	struct strbuf scratch;
};

static noinline void perf_csv_separate(struct strbuf *text, const char *separator)
{
	if (separator[1])
		strbuf_string(text, separator);
	else
		strbuf_char(text, separator[0]);
}

static noinline void perf_csv_field(struct strbuf *text, const char *string, const char *separator)
{
	strbuf_field(text, string, separator);
	perf_csv_separate(text, separator);
}

/* What follows the value is the same in all of an event's rows, so it is quoted once. */
static __cold void perf_csv_begin(struct output *output)
{
	struct perf_csv *csv = output->state;
	const struct description *desc = output->desc;

	csv->prefix = STRBUF(output->ctx);
	csv->cgroup = STRBUF(output->ctx);
	csv->whole = STRBUF(output->ctx);
	csv->remarks = STRBUF(output->ctx);
	csv->scratch = STRBUF(output->ctx);
	strbuf_printf(&csv->whole, "%1$s100.00%1$s%1$s", output->config.separator);
	csv->event_texts = format_texts_new(output);
	for (size_t i = 0; csv->event_texts && i < desc->nr_events; i++) {
		perf_csv_separate(&csv->event_texts[i], output->config.separator);
		perf_csv_field(&csv->event_texts[i], desc->events[i].unit,
			       output->config.separator);
		perf_csv_field(&csv->event_texts[i], desc->events[i].name,
			       output->config.separator);
	}
}

/* These columns are the same in all of an aggr_id's rows within a tick. */
static void perf_csv_update_prefix(struct output *output, const struct row *row)
{
	struct perf_csv *csv = output->state;
	struct strbuf *text = &csv->prefix;

	csv->cgroup.length = 0;
	if (row->cgroup)
		perf_csv_field(&csv->cgroup, row->cgroup, output->config.separator);
	text->length = 0;
	if (output->timed) {
		if (row_is_summary(row))
			strbuf_string(text, "summary");
		else
			strbuf_decimal(text, row->time_ns, 9);
		perf_csv_separate(text, output->config.separator);
	}
	if (row->aggr->cpu < 0 && !row->comm && !row->aggr->place)
		return;
	aggr_label(strbuf_reset(&csv->scratch), row->aggr, row->comm);
	perf_csv_field(text, strbuf_finish(&csv->scratch), output->config.separator);
}

static void perf_csv_event_fields(struct output *output, const struct row *row)
{
	struct perf_csv *csv = output->state;
	const struct strbuf *event = &csv->event_texts[row->index];
	const char *separator = output->config.separator;
	struct strbuf *text = &output->text;

	if (row->has_value)
		row_value(text, row, strbuf_fixed);
	else
		strbuf_field(text, row_no_value(row), separator);
	strbuf_add(text, event->data, event->length);
	strbuf_append(text, &csv->cgroup);
	strbuf_wide(text, row->sum.running);
	if (row_is_whole(row)) {
		strbuf_append(text, &csv->whole);
		return;
	}
	perf_csv_separate(text, separator);
	strbuf_fixed(text, 100 * row_share(row));
	perf_csv_separate(text, separator);
	perf_csv_separate(text, separator);
}

/* Returns the last column. */
static __cold const char *perf_csv_metric_fields(struct output *output, const struct row *row,
						 const char *remarks)
{
	struct perf_csv *csv = output->state;
	struct strbuf *text = &output->text;

	for (int column = 0; column < 5; column++) {
		if (column == 3)
			strbuf_append(text, &csv->cgroup);
		perf_csv_separate(text, output->config.separator);
	}
	if (row->has_value)
		strbuf_double(text, row->value);
	perf_csv_separate(text, output->config.separator);
	csv->scratch.length = 0;
	strbuf_printf(&csv->scratch, *remarks ? "%s %s" : "%s%s", row->name, remarks);
	return strbuf_finish(&csv->scratch);
}

static void perf_csv_row(struct output *output, const struct row *row)
{
	struct perf_csv *csv = output->state;
	const char *remarks = row_remarks(&csv->remarks, row);

	if (!row->follows)
		perf_csv_update_prefix(output, row);
	strbuf_append(&output->text, &csv->prefix);
	if (row->aggr->place) {
		strbuf_u64(&output->text, row->nr_cpus);
		perf_csv_separate(&output->text, output->config.separator);
	}
	if (row->event)
		perf_csv_event_fields(output, row);
	else
		remarks = perf_csv_metric_fields(output, row, remarks);
	if (*remarks)
		strbuf_field(&output->text, remarks, output->config.separator);
	strbuf_char(&output->text, '\n');
}

const struct format format_perf_csv = {
	.name = "perf-csv",
	.state_size = sizeof(struct perf_csv),
	.takes_repeats = true,
	.begin = perf_csv_begin,
	.row = perf_csv_row,
};
