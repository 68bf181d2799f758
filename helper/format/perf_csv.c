// SPDX-License-Identifier: GPL-2.0-only
/* -x: perf's columns. The last, perf's metric unit, also carries a row's remarks. */
#include "format/output.h"

static inline void separate(struct text *text, const char *separator)
{
	if (separator[1])
		text_string(text, separator);
	else
		text_char(text, separator[0]);
}

static void field(struct text *text, const char *string, const char *separator)
{
	text_field(text, string, separator);
	separate(text, separator);
}

/* What follows the value is the same in all of an event's rows, so it is quoted once. */
static void perf_csv_begin(struct output *output)
{
	const struct layout *layout = output->layout;

	output->event_texts = xalloc(layout->nr_events * sizeof(*output->event_texts));
	for (size_t i = 0; i < layout->nr_events; i++) {
		separate(&output->event_texts[i], output->separator);
		field(&output->event_texts[i], layout->events[i].unit, output->separator);
		field(&output->event_texts[i], layout->events[i].name, output->separator);
	}
}

/* Likewise what precedes it in all of a line's rows. */
static void update_line_text(struct output *output, const struct row *row)
{
	struct text *text = &output->line_text;
	struct row who;

	if (row->line == output->line)
		return;
	output->line = row->line;
	text->length = 0;
	text_add(text, "", 0);
	if (output->timed) {
		text_decimal(text, row->time_ns, 9);
		separate(text, output->separator);
	}
	if (row->line->cpu < 0 && !row->comm)
		return;
	who = *row;
	who.cgroup = NULL;
	output->scratch.length = 0;
	row_who(&output->scratch, &who);
	field(text, text_finish(&output->scratch), output->separator);
}

static void perf_csv_end_frame(struct output *output, const struct row *shared)
{
	output->line = NULL;
}

static void event_fields(struct output *output, const struct row *row)
{
	const struct text *event = &output->event_texts[row->index];
	const char *separator = output->separator;
	struct text *text = &output->text;

	if (row->has_value)
		row_value(text, row, text_fixed);
	else
		text_field(text, row_no_value(row), separator);
	text_add(text, event->data, event->length);
	if (row->cgroup)
		field(text, row->cgroup, separator);
	text_u64(text, row->running_ns);
	separate(text, separator);
	if (row->status == STATUS_OK && row->running_ns >= row->enabled_ns)
		text_string(text, "100.00");
	else
		text_fixed(text, 100 * row_share(row));
	separate(text, separator);
	separate(text, separator);
}

/* Returns the last column. */
static const char *metric_fields(struct output *output, const struct row *row, const char *remarks)
{
	struct text *text = &output->text;

	for (int column = 0; column < 5; column++) {
		if (column == 3 && row->cgroup)
			field(text, row->cgroup, output->separator);
		separate(text, output->separator);
	}
	if (row->has_value)
		text_double(text, row->value);
	separate(text, output->separator);
	output->scratch.length = 0;
	text_printf(&output->scratch, *remarks ? "%s %s" : "%s%s", row->name, remarks);
	return output->scratch.data;
}

static void perf_csv_row(struct output *output, const struct row *row)
{
	const char *remarks = row_remarks(row);

	update_line_text(output, row);
	text_add(&output->text, output->line_text.data, output->line_text.length);
	if (row->event)
		event_fields(output, row);
	else
		remarks = metric_fields(output, row, remarks);
	if (*remarks)
		text_field(&output->text, remarks, output->separator);
	text_char(&output->text, '\n');
}

const struct format format_perf_csv = {
	.name = "perf-csv",
	.takes_repeats = true,
	.begin = perf_csv_begin,
	.row = perf_csv_row,
	.end_frame = perf_csv_end_frame,
};
