// SPDX-License-Identifier: GPL-2.0-only
/* -j: perf's keys, with its habit of quoting some numbers. */
#include "format/output.h"

static void key(struct text *text, const char *name, const char *string)
{
	text_printf(text, "\"%s\" : ", name);
	text_json(text, string);
	text_string(text, ", ");
}

static void event_keys(struct output *output, const struct row *row)
{
	struct text *text = &output->text, *scratch = &output->scratch;

	scratch->length = 0;
	if (!row->has_value) {
		text_string(scratch, row_no_value(row));
	} else if (row->is_count) {
		text_u64(scratch, row->count);
		text_string(scratch, ".000000");
	} else {
		text_printf(scratch, "%f", row->value);
	}
	key(text, "counter-value", text_finish(scratch));
	key(text, "unit", row->event->unit);
	key(text, "event", row->name);
	text_string(text, "\"event-runtime\" : ");
	text_u64(text, row->running_ns);
	text_string(text, ", \"pcnt-running\" : ");
	text_fixed(text, 100 * row_share(row));
	text_string(text, ", ");
}

static void perf_json_row(struct output *output, const struct row *row)
{
	struct text *text = &output->text;
	const char *remarks = row_remarks(row);

	text_char(text, '{');
	if (output->timed) {
		text_string(text, "\"interval\" : ");
		text_decimal(text, row->time_ns, 9);
		text_string(text, ", ");
	}
	if (row->line->cpu >= 0)
		text_printf(text, "\"cpu\" : \"%d\", ", row->line->cpu);
	if (row->comm) {
		output->scratch.length = 0;
		row_who(&output->scratch, row);
		key(text, "thread", text_finish(&output->scratch));
	}
	if (row->event)
		event_keys(output, row);
	if (row->cgroup)
		key(text, "cgroup", row->cgroup);
	if (*remarks)
		key(text, "remarks", remarks);
	text_string(text, "\"metric-value\" : ");
	if (!row->event && row->has_value)
		text_double(text, row->value);
	else
		text_string(text, "null");
	text_string(text, ", \"metric-unit\" : ");
	text_json(text, row->event ? "" : row->name);
	text_string(text, "}\n");
}

const struct format format_perf_json = {
	.name = "perf-json",
	.takes_repeats = true,
	.row = perf_json_row,
};
