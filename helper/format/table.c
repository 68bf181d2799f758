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
	struct strbuf prefix; /* the cells before the value, for one aggr_id in one tick */
	struct strbuf *names; /* by event or metric: its unit and name */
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

/* For text that is plain ASCII. It is aligned to the right. */
static inline void table_number(struct strbuf *text, const struct strbuf *number, size_t width)
{
	strbuf_pad(text, number->length, width);
	strbuf_append(text, number);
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
		.prefix = STRBUF(output->ctx),
		.names = format_texts_new(output),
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

static void table_update_prefix(struct output *output, const struct row *row)
{
	struct table *table = output->state;
	struct strbuf *text = strbuf_reset(&table->prefix), *scratch = &table->scratch;

	if (!table->has_heading || row->run != table->run)
		table_heading(output, row);
	table->has_heading = true;
	table->run = row->run;
	if (output->timed) {
		strbuf_decimal(strbuf_reset(scratch), row->time_ns / 1000, 6);
		table_number(text, scratch, TIME_WIDTH);
		strbuf_char(text, ' ');
	}
	if (table->who_width) {
		row_who(strbuf_reset(scratch), row);
		table_cell(text, strbuf_finish(scratch), -table->who_width);
	}
}

static void table_row(struct output *output, const struct row *row)
{
	struct table *table = output->state;
	struct strbuf *text = &output->text, *scratch = &table->scratch;
	struct strbuf *names = &table->names[row->index];
	const char *remarks = row_remarks(&table->remarks, row);

	if (!row->follows)
		table_update_prefix(output, row);
	if (!names->length) {
		strbuf_char(names, ' ');
		table_cell(names, row->event ? row->event->unit : "", -table->unit_width);
		table_cell(names, row->name, -table->name_width);
	}
	strbuf_append(text, &table->prefix);
	scratch->length = 0;
	if (!row->has_value)
		strbuf_string(scratch, row_no_value(row));
	else if (row->event)
		row_value(scratch, row, strbuf_fixed);
	else
		strbuf_printf(scratch, row->value > -1000 && row->value < 1000 ? "%.4g" : "%.0f",
			      row->value);
	table_number(text, scratch, VALUE_WIDTH);
	strbuf_append(text, names);
	scratch->length = 0;
	if (row->event) {
		row_percent(scratch, row);
		strbuf_char(scratch, '%');
	} else if (row->status == STATUS_SCALED) {
		strbuf_string(scratch, "scaled");
	}
	table_number(text, scratch, strlen("counted"));
	if (row_is_estimate(row)) {
		strbuf_string(text, "  ");
		row_margin(text, row);
	}
	if (*remarks) {
		strbuf_string(text, "  # ");
		strbuf_string(text, remarks);
	}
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
