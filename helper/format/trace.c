// SPDX-License-Identifier: GPL-2.0-only
/* Trace Event JSON, with a counter track for each event of each aggr_id. */
#include "format/format.h"
#include "report/series.h"

struct trace {
	struct series_table series; /* the threads or cgroups that had rows in the previous tick */
	struct strbuf *names; /* by event or metric: the end of a track's name */
	struct strbuf *units; /* likewise: what is between the time and the value */
	struct strbuf who; /* up to the event's name, for one aggr_id in one tick */
	struct strbuf time; /* likewise */
	struct strbuf scratch;
};

static void trace_describe_event(struct output *output, const struct row *row)
{
	struct trace *trace = output->state;
	struct strbuf *name = &trace->names[row->index], *unit = &trace->units[row->index];

	strbuf_escaped(name, row->name, ESCAPE_JSON);
	/* The same event may be counted twice. */
	for (size_t i = 0; row->event && i < row->index; i++) {
		if (streq(output->desc->events[i].name, row->name)) {
			strbuf_printf(name, " #%zu", row->index);
			break;
		}
	}
	strbuf_string(name, "\",\"ts\":");
	strbuf_string(unit, ",\"args\":{");
	strbuf_json(unit, row->event && *row->event->unit ? row->event->unit : "value");
	strbuf_char(unit, ':');
}

static void trace_move_to(struct trace *trace, const struct row *row, uint64_t time_ns)
{
	row_who(strbuf_reset(&trace->scratch), row);
	strbuf_string(strbuf_reset(&trace->who), ",\n{\"ph\":\"C\",\"pid\":1,\"name\":\"");
	if (trace->scratch.length) {
		strbuf_escaped(&trace->who, strbuf_finish(&trace->scratch), ESCAPE_JSON);
		strbuf_char(&trace->who, ' ');
	}
	strbuf_decimal(strbuf_reset(&trace->time), time_ns, 3);
}

/* At the place and time of trace_move_to(). */
static void trace_point(struct output *output, const struct row *row, bool zero)
{
	struct trace *trace = output->state;
	struct strbuf *text = &output->text;

	if (!trace->names[row->index].length)
		trace_describe_event(output, row);
	strbuf_append(text, &trace->who);
	strbuf_append(text, &trace->names[row->index]);
	strbuf_append(text, &trace->time);
	strbuf_append(text, &trace->units[row->index]);
	if (zero)
		strbuf_char(text, '0');
	else
		row_value(text, row, strbuf_double);
	strbuf_string(text, "}}");
}

static void trace_begin(struct output *output)
{
	struct trace *trace = output->state;

	trace->names = format_texts_new(output);
	trace->units = format_texts_new(output);
	trace->who = STRBUF(output->ctx);
	trace->time = STRBUF(output->ctx);
	trace->scratch = STRBUF(output->ctx);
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

	if (!row->follows)
		trace_move_to(trace, row, row->time_ns);
	if (!row->has_value)
		return;
	trace_point(output, row, false);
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
	if (output->timed) {
		trace_move_to(output->state, &series->row, output->time_ns);
		trace_point(output, &series->row, true);
	}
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
