// SPDX-License-Identifier: GPL-2.0-only
/* The default: for people. */
#include "format/output.h"

#define TIME_WIDTH 14
#define VALUE_WIDTH 18

static int who_width(const struct output *output)
{
	if (output->layout->split > PERFGROUP_SPLIT_SUM)
		return 28;
	return output->per_cpu || layout_is_sampled(output->layout) ? 7 : 0;
}

static void cell(struct text *text, const char *string, int width)
{
	size_t start = text->length;

	text_escaped(text, string, ESCAPE_TERMINAL);
	text_align(text, start, width);
	text_char(text, ' ');
}

static void measure(const struct output *output, int *unit, int *name)
{
	*unit = strlen("unit");
	*name = strlen("event");
	for (size_t i = 0; i < output->layout->nr_events; i++) {
		*unit = (int)max_u64(*unit, strnlen(output->layout->events[i].unit, 12));
		*name = (int)max_u64(*name, strnlen(output->layout->events[i].name, 60));
	}
	for (size_t i = 0; i < output->nr_metrics; i++)
		*name = (int)max_u64(*name, strnlen(output->metrics[i].name, 60));
}

static void heading(struct output *output, const struct row *row, int unit, int name)
{
	struct text *text = &output->text;

	text_string(text, "\n Counts for ");
	text_escaped(text, output->layout->target, ESCAPE_TERMINAL);
	if (output->layout->split)
		text_string(text, ", by attribution");
	if (row->run)
		text_printf(text, ", run %u", row->run);
	text_string(text, row->statistic ? ", over all runs:\n\n" : ":\n\n");
	if (output->timed)
		cell(text, "seconds", TIME_WIDTH);
	if (who_width(output))
		cell(text, "", -who_width(output));
	cell(text, "value", VALUE_WIDTH);
	cell(text, "unit", -unit);
	cell(text, "event", -name);
	text_string(text, "counted\n");
}

static void table_row(struct output *output, const struct row *row)
{
	struct text *text = &output->text, *scratch = &output->scratch;
	const char *remarks = row_remarks(row);
	int unit, name;
	size_t start;

	measure(output, &unit, &name);
	if (!output->rows || row->run != output->run)
		heading(output, row, unit, name);
	output->run = row->run;
	if (output->timed) {
		start = text->length;
		text_decimal(text, row->time_ns / 1000, 6);
		text_align(text, start, TIME_WIDTH);
		text_char(text, ' ');
	}
	if (who_width(output)) {
		scratch->length = 0;
		row_who(scratch, row);
		cell(text, text_finish(scratch), -who_width(output));
	}
	scratch->length = 0;
	if (!row->has_value)
		text_string(scratch, row_no_value(row));
	else if (row->event)
		row_value(scratch, row, text_fixed);
	else
		text_printf(scratch, row->value > -1000 && row->value < 1000 ? "%.4g" : "%.0f",
			    row->value);
	cell(text, text_finish(scratch), VALUE_WIDTH);
	cell(text, row->event ? row->event->unit : "", -unit);
	cell(text, row->name, -name);
	start = text->length;
	if (row->event) {
		text_fixed(text, 100 * row_share(row));
		text_char(text, '%');
	} else if (row->status == STATUS_SCALED) {
		text_string(text, "scaled");
	}
	text_align(text, start, strlen("counted"));
	if (*remarks)
		text_printf(text, "  # %s", remarks);
	while (text->data[text->length - 1] == ' ')
		text->length--;
	text_char(text, '\n');
}

static void table_end(struct output *output)
{
	if (output->timed || output->runs || !output->frames)
		return;
	text_string(&output->text, "\n ");
	text_decimal(&output->text, output->time_ns / 1000, 6);
	text_string(&output->text, " seconds elapsed\n\n");
}

const struct format format_table = {
	.name = "table",
	.takes_repeats = true,
	.row = table_row,
	.end = table_end,
};
