// SPDX-License-Identifier: GPL-2.0-only
/* Trace Event JSON, with a counter track for each event of each line. */
#include "format/output.h"

static void point(struct output *output, const struct row *row, uint64_t time_ns, bool zero)
{
	struct text *text = &output->text, *name = &output->scratch;

	name->length = 0;
	row_who(name, row);
	text_printf(name, name->length ? " %s" : "%s", row->name);
	/* The same event may be counted twice. */
	for (size_t i = 0; row->event && i < row->index; i++) {
		if (streq(output->layout->events[i].name, row->name)) {
			text_printf(name, " #%zu", row->index);
			break;
		}
	}
	text_string(text, ",\n{\"ph\":\"C\",\"pid\":1,\"name\":");
	text_json(text, text_finish(name));
	text_string(text, ",\"ts\":");
	text_decimal(text, time_ns, 3);
	text_string(text, ",\"args\":{");
	text_json(text, row->event && *row->event->unit ? row->event->unit : "value");
	text_char(text, ':');
	if (zero)
		text_char(text, '0');
	else
		row_value(text, row, text_double);
	text_string(text, "}}");
}

static void trace_begin(struct output *output)
{
	text_string(&output->text,
		    "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
		    "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":");
	text_json(&output->text, output->layout->name ?: output->layout->target);
	text_string(&output->text, "}}");
}

static void trace_row(struct output *output, const struct row *row)
{
	if (!row->has_value)
		return;
	point(output, row, row->time_ns, false);
	if (output->layout->split)
		series_update(&output->series, row, 0)->frame = output->frames;
}

/* A track holds its last value, but a thread or cgroup without a row was idle. */
static void trace_end_frame(struct output *output, const struct row *shared)
{
	for (size_t i = output->series.nr; i--;) {
		struct series *series = output->series.series[i];

		if (series->frame == output->frames)
			continue;
		if (output->timed)
			point(output, &series->row, shared->time_ns, true);
		series_remove(&output->series, i);
	}
}

static void trace_end(struct output *output)
{
	text_string(&output->text, "\n]}\n");
}

const struct format format_trace = {
	.name = "trace",
	.begin = trace_begin,
	.row = trace_row,
	.end_frame = trace_end_frame,
	.end = trace_end,
};
