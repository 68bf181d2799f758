// SPDX-License-Identifier: GPL-2.0-only
/* -x: perf's columns. The last, perf's metric unit, also carries a row's remarks. */
#include "output.h"

static void separate(struct output *output)
{
	if (output->separator[1])
		text_string(&output->text, output->separator);
	else
		text_char(&output->text, output->separator[0]);
}

static void field(struct output *output, const char *string)
{
	if (*string)
		text_field(&output->text, string, output->separator);
	separate(output);
}

static void leading_fields(struct output *output, const struct row *row)
{
	struct row who = *row;

	if (output->timed) {
		text_decimal(&output->text, row->time_ns, 9);
		separate(output);
	}
	if (row->line->cpu < 0 && !row->comm)
		return;
	who.cgroup = NULL;
	output->scratch.length = 0;
	row_who(&output->scratch, &who);
	field(output, text_finish(&output->scratch));
}

static void perf_csv_row(struct output *output, const struct row *row)
{
	const char *remarks = row_remarks(row);
	struct text *text = &output->text;

	leading_fields(output, row);
	if (row->event && row->has_value) {
		row_value(text, row, text_fixed);
		separate(output);
	} else {
		field(output, row->event ? row_no_value(row) : "");
	}
	field(output, row->event ? row->event->unit : "");
	field(output, row->event ? row->name : "");
	if (row->cgroup)
		field(output, row->cgroup);
	if (row->event)
		text_u64(text, row->running_ns);
	separate(output);
	if (row->event)
		text_fixed(text, 100 * row_share(row));
	separate(output);
	if (!row->event) {
		if (row->has_value)
			text_double(text, row->value);
		output->scratch.length = 0;
		text_printf(&output->scratch, *remarks ? "%s %s" : "%s%s", row->name, remarks);
		remarks = output->scratch.data;
	}
	separate(output);
	if (*remarks)
		text_field(text, remarks, output->separator);
	text_char(text, '\n');
}

const struct format format_perf_csv = {
	.name = "perf-csv",
	.takes_repeats = true,
	.row = perf_csv_row,
};
