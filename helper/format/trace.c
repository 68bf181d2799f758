// SPDX-License-Identifier: GPL-2.0-only
/* Trace Event JSON, with a counter track for each event of each aggr_id. */
#include "format/format.h"
#include "report/series.h"

struct trace {
	struct series_table series; /* the threads or cgroups that had rows in the previous tick */
	struct strbuf name;
};

static void trace_point(struct output *output, const struct row *row, uint64_t time_ns, bool zero)
{
	struct trace *trace = output->state;
	struct strbuf *text = &output->text, *name = &trace->name;

	name->length = 0;
	row_who(name, row);
	strbuf_printf(name, name->length ? " %s" : "%s", row->name);
	/* The same event may be counted twice. */
	for (size_t i = 0; row->event && i < row->index; i++) {
		if (streq(output->desc->events[i].name, row->name)) {
			strbuf_printf(name, " #%zu", row->index);
			break;
		}
	}
	strbuf_string(text, ",\n{\"ph\":\"C\",\"pid\":1,\"name\":");
	strbuf_json(text, strbuf_finish(name));
	strbuf_string(text, ",\"ts\":");
	strbuf_decimal(text, time_ns, 3);
	strbuf_string(text, ",\"args\":{");
	strbuf_json(text, row->event && *row->event->unit ? row->event->unit : "value");
	strbuf_char(text, ':');
	if (zero)
		strbuf_char(text, '0');
	else
		row_value(text, row, strbuf_double);
	strbuf_string(text, "}}");
}

static void trace_begin(struct output *output)
{
	struct trace *trace = output->state;

	trace->name = STRBUF(output->ctx);
	strbuf_string(&output->text,
		      "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
		      "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":");
	strbuf_json(&output->text, output->desc->name ?: output->desc->target);
	strbuf_string(&output->text, "}}");
}

static void trace_row(struct output *output, const struct row *row)
{
	struct trace *trace = output->state;
	struct series *series;

	if (!row->has_value)
		return;
	trace_point(output, row, row->time_ns, false);
	series = output->desc->split ? series_update(output->ctx, &trace->series, row, 0) : NULL;
	if (series)
		series->tick = output->ticks;
}

/* A viewer holds a track at its last value, so give an idle thread or cgroup a zero. */
static bool trace_end_if_idle(void *data, struct series *series)
{
	struct output *output = data;

	if (series->tick == output->ticks)
		return false;
	if (output->timed)
		trace_point(output, &series->row, output->time_ns, true);
	return true;
}

static void trace_end_tick(struct output *output)
{
	struct trace *trace = output->state;

	if (trace->series.nr)
		series_prune(&trace->series, trace_end_if_idle, output);
}

static void trace_end(struct output *output)
{
	strbuf_string(&output->text, "\n]}\n");
}

const struct format format_trace = {
	.name = "trace",
	.state_size = sizeof(struct trace),
	.begin = trace_begin,
	.row = trace_row,
	.end_tick = trace_end_tick,
	.end = trace_end,
};
