// SPDX-License-Identifier: GPL-2.0-only
/* The default: for people. */
#include "format/format.h"

#define TIME_WIDTH 14
#define VALUE_WIDTH 18

struct table {
	int who_width; /* 0 for no such column */
	int unit_width;
	int name_width;
	bool has_heading;
	uint32_t run; /* that the last heading was for */
	struct strbuf remarks;
	struct strbuf scratch;
};

static int table_who_width(const struct output *output)
{
	if (output->desc->split > PERFGROUP_SPLIT_SUM)
		return 28;
	return output->config.per_cpu || description_is_sampled(output->desc) ? 7 : 0;
}

static void table_cell(struct strbuf *text, const char *string, int width)
{
	size_t start = text->length;

	strbuf_escaped(text, string, ESCAPE_TERMINAL);
	strbuf_align(text, start, width);
	strbuf_char(text, ' ');
}

static void table_begin(struct output *output)
{
	const struct description *desc = output->desc;
	size_t unit = strlen("unit"), name = strlen("event");

	for (size_t i = 0; i < desc->nr_events; i++) {
		unit = max_u64(unit, strnlen(desc->events[i].unit, 12));
		name = max_u64(name, strnlen(desc->events[i].name, 60));
	}
	for (size_t i = 0; i < output->metrics.nr; i++)
		name = max_u64(name, strnlen(output->metrics.metric[i].name, 60));
	*(struct table *)output->state = (struct table){
		.who_width = table_who_width(output),
		.unit_width = (int)unit,
		.name_width = (int)name,
		.remarks = STRBUF(output->ctx),
		.scratch = STRBUF(output->ctx),
	};
}

static void table_heading(struct output *output, const struct row *row)
{
	struct table *table = output->state;
	struct strbuf *text = &output->text;

	strbuf_string(text, "\n Counts for ");
	strbuf_escaped(text, output->desc->target, ESCAPE_TERMINAL);
	if (output->desc->split)
		strbuf_string(text, ", by attribution");
	if (row->run)
		strbuf_printf(text, ", run %u", row->run);
	strbuf_string(text, row->statistic ? ", over all runs:\n\n" : ":\n\n");
	if (output->timed)
		table_cell(text, "seconds", TIME_WIDTH);
	if (table->who_width)
		table_cell(text, "", -table->who_width);
	table_cell(text, "value", VALUE_WIDTH);
	table_cell(text, "unit", -table->unit_width);
	table_cell(text, "event", -table->name_width);
	strbuf_string(text, "counted\n");
}

static void table_row(struct output *output, const struct row *row)
{
	struct table *table = output->state;
	struct strbuf *text = &output->text, *scratch = &table->scratch;
	const char *remarks = row_remarks(&table->remarks, row);
	size_t start;

	if (!table->has_heading || row->run != table->run)
		table_heading(output, row);
	table->has_heading = true;
	table->run = row->run;
	if (output->timed) {
		start = text->length;
		strbuf_decimal(text, row->time_ns / 1000, 6);
		strbuf_align(text, start, TIME_WIDTH);
		strbuf_char(text, ' ');
	}
	if (table->who_width) {
		scratch->length = 0;
		row_who(scratch, row);
		table_cell(text, strbuf_finish(scratch), -table->who_width);
	}
	scratch->length = 0;
	if (!row->has_value)
		strbuf_string(scratch, row_no_value(row));
	else if (row->event)
		row_value(scratch, row, strbuf_fixed);
	else
		strbuf_printf(scratch, row->value > -1000 && row->value < 1000 ? "%.4g" : "%.0f",
			      row->value);
	table_cell(text, strbuf_finish(scratch), VALUE_WIDTH);
	table_cell(text, row->event ? row->event->unit : "", -table->unit_width);
	table_cell(text, row->name, -table->name_width);
	start = text->length;
	if (row->event) {
		strbuf_fixed(text, 100 * row_share(row));
		strbuf_char(text, '%');
	} else if (row->status == STATUS_SCALED) {
		strbuf_string(text, "scaled");
	}
	strbuf_align(text, start, strlen("counted"));
	if (*remarks)
		strbuf_printf(text, "  # %s", remarks);
	while (strbuf_ends_with(text, ' '))
		text->length--;
	strbuf_char(text, '\n');
}

static void table_end(struct output *output)
{
	if (output->timed || output->config.repeated || !output->ticks)
		return;
	strbuf_string(&output->text, "\n ");
	strbuf_decimal(&output->text, output->time_ns / 1000, 6);
	strbuf_string(&output->text, " seconds elapsed\n\n");
}

const struct format format_table = {
	.name = "table",
	.state_size = sizeof(struct table),
	.takes_repeats = true,
	.begin = table_begin,
	.row = table_row,
	.end = table_end,
};
