// SPDX-License-Identifier: GPL-2.0-only
/*
 * Trace Event JSON, with a counter track for each event of each aggr_id. A viewer holds a value
 * until the next, so each stands at the start of its interval, and a zero ends the last. A viewer cannot
 * show that a value is missing or short, so a second track is 1 for as long as that is so.
 */
#include <stdio.h>

#include "format/format.h"

/* Viewers group tracks by process. What is none gets a number above any real pid. */
#define PID_OF_ALL (1U << 23)
#define PID_OF_CPUS (1U << 24)
#define PID_OF_OTHERS (1U << 30)

#define COMM_SIZE 16

/* What is remembered of a track. */
struct track {
	char comm[COMM_SIZE];
	bool has_points;
	bool is_in_doubt;
} __attribute__((__aligned__(sizeof(double))));

struct trace {
	bool is_new; /* the present rows' process has yet to be named */
	uint32_t pid; /* of the present rows */
	uint64_t at_ns; /* the time that @time shows */
	struct strbuf *names; /* by event or metric: the end of a track's name */
	struct strbuf *units; /* likewise: what is between the time and the value */
	struct strbuf who; /* up to the event's name, for one aggr_id in one tick */
	struct strbuf time; /* likewise */
	struct strbuf scratch;
	struct series_table series; /* the tracks that have to be ended */
	uint32_t named[1024]; /* some pids that have been named, by their low bits */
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

/* Two that share a number still have tracks of their own, since those are named after them. */
static uint32_t trace_pid(const struct aggr_id *aggr)
{
	uint64_t key = aggr->kind == AGGR_PLACE ? aggr->place % 999999937 : aggr->key;

	if (aggr_id_is_task(aggr))
		return aggr->pid ?: aggr->tid;
	if (aggr->kind == AGGR_CPU)
		return PID_OF_CPUS + aggr->cpu;
	if (aggr->kind == AGGR_CGROUP || aggr->kind == AGGR_PLACE)
		return PID_OF_OTHERS + key % PID_OF_OTHERS;
	return PID_OF_ALL;
}

static void trace_name_process(struct output *output, uint32_t pid, const char *name)
{
	strbuf_printf(
		&output->text,
		"{\"ph\":\"M\",\"pid\":%u,\"name\":\"process_name\",\"args\":{\"name\":", pid);
	strbuf_json(&output->text, name);
	strbuf_string(&output->text, "}}");
}

/* A process is called after its first thread, as in a kernel trace. */
static void trace_introduce(struct output *output, const struct row *row)
{
	struct trace *trace = output->state;

	trace->is_new = false;
	if (trace->pid == PID_OF_ALL || (row->comm && row->aggr->tid != trace->pid))
		return;
	trace->named[trace->pid % ARRAY_SIZE(trace->named)] = trace->pid;
	row_who(strbuf_reset(&trace->scratch), row);
	strbuf_string(&output->text, ",\n");
	trace_name_process(output, trace->pid,
			   row->comm	       ?:
				   row->cgroup ?:
						 strbuf_finish(&trace->scratch));
}

static void trace_move_to(struct trace *trace, const struct row *row, uint64_t time_ns)
{
	row_who(strbuf_reset(&trace->scratch), row);
	strbuf_string(strbuf_reset(&trace->who), ",\n{\"ph\":\"C\",\"pid\":");
	strbuf_u64(&trace->who, trace_pid(row->aggr));
	strbuf_string(&trace->who, ",\"name\":\"");
	if (trace->scratch.length) {
		strbuf_escaped(&trace->who, strbuf_finish(&trace->scratch), ESCAPE_JSON);
		strbuf_char(&trace->who, ' ');
	}
	trace->at_ns = time_ns;
	strbuf_decimal(strbuf_reset(&trace->time), time_ns, 3);
}

/* At the place and time of trace_move_to(). */
static void trace_point(struct output *output, const struct row *row, bool zero)
{
	struct trace *trace = output->state;
	struct strbuf *text = &output->text;

	strbuf_append(text, &trace->who);
	strbuf_append(text, &trace->names[row->index]);
	strbuf_append(text, &trace->time);
	strbuf_append(text, &trace->units[row->index]);
	if (zero)
		strbuf_char(text, '0');
	else
		row_value(text, row);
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
	strbuf_string(&output->text, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
	trace_name_process(output, PID_OF_ALL, output->desc->name ?: output->desc->target);
}

/* Levels, and the totals at an overflow, hold from when they were read. */
static bool row_is_instant(const struct row *row)
{
	return row->flags & ROW_OVERFLOW || (row->event && row->event->level);
}

static uint64_t row_end_ns(const struct row *row)
{
	return row->time_ns - row->early_ns;
}

/* At the place and time of trace_move_to(). */
static void trace_set_doubt(struct output *output, const struct row *row, struct track *track,
			    bool is_in_doubt)
{
	struct trace *trace = output->state;
	struct strbuf *text = &output->text;

	if (track->is_in_doubt == is_in_doubt)
		return;
	track->is_in_doubt = is_in_doubt;
	strbuf_append(text, &trace->who);
	strbuf_string(text, "in doubt: ");
	strbuf_append(text, &trace->names[row->index]);
	strbuf_append(text, &trace->time);
	strbuf_printf(text, ",\"args\":{\"value\":%d}}", is_in_doubt);
}

static void trace_end_track(struct output *output, const struct row *row, struct track *track,
			    uint64_t time_ns)
{
	trace_move_to(output->state, row, time_ns);
	if (track->has_points && !row_is_instant(row))
		trace_point(output, row, true);
	trace_set_doubt(output, row, track, false);
}

/* A thread that has changed its name has another track. */
static void trace_rename(struct output *output, const struct row *row, struct track *track)
{
	struct row old = *row;

	old.comm = track->comm;
	if (*track->comm) {
		trace_end_track(output, &old, track, row->time_ns - row->span_ns);
		trace_move_to(output->state, row, row->time_ns - row->span_ns);
	}
	snprintf(track->comm, COMM_SIZE, "%s", row->comm);
}

/* Remembers a track, so as to end it. */
static void trace_keep(struct output *output, const struct row *row)
{
	struct trace *trace = output->state;
	struct series *series = series_update(output->ctx, &trace->series, row,
					      sizeof(struct track) / sizeof(double));
	struct track *track = series ? (void *)series->data : NULL;

	if (!series)
		return;
	series->tick = output->ticks;
	if (row->comm && strncmp(track->comm, row->comm, COMM_SIZE - 1) != 0)
		trace_rename(output, row, track);
	track->has_points |= row->has_value;
	trace_set_doubt(output, row, track,
			!row->has_value || row->flags & (ROW_PARTIAL | ROW_GAP | ROW_DETACHED));
}

static void trace_row(struct output *output, const struct row *row, bool is_first)
{
	struct trace *trace = output->state;
	uint64_t time_ns = row_end_ns(row) - (row_is_instant(row) ? 0 : row->span_ns);

	if (is_first) {
		trace->pid = trace_pid(row->aggr);
		trace->is_new = trace->named[trace->pid % ARRAY_SIZE(trace->named)] != trace->pid;
	}
	if (is_first || time_ns != trace->at_ns)
		trace_move_to(trace, row, time_ns);
	if (!trace->names[row->index].length)
		trace_describe_event(output, row);
	if (row->has_value)
		trace_point(output, row, false);
	if (trace->is_new)
		trace_introduce(output, row);
	if (!(row->flags & ROW_OVERFLOW))
		trace_keep(output, row);
}

static void trace_rows(struct output *output, const struct row_set *set)
{
	for (size_t i = 0; i < set->nr; i++)
		trace_row(output, &set->rows[i], !i);
}

/* Ends the track of what has had no row in the latest tick. */
static bool trace_end_if_idle(void *data, struct series *series)
{
	struct output *output = data;

	if (series->tick == output->ticks)
		return false;
	trace_end_track(output, &series->row, (void *)series->data, row_end_ns(&series->row));
	return true;
}

static void trace_end_tick(struct output *output)
{
	struct trace *trace = output->state;

	series_prune(&trace->series, trace_end_if_idle, output);
}

static void trace_end(struct output *output)
{
	/* No track has a row in the tick after the last. */
	trace_end_tick(output);
	strbuf_printf(&output->text,
		      "\n],\"otherData\":{\"clock\":\"%s\",\"start_%s_ns\":\"%ju\"}}\n",
		      clock_name(output->stages.clock),
		      clock_name(output->stages.clock ?: ON_REALTIME), (uintmax_t)output->wall_ns);
}

const struct format format_trace = {
	.name = "trace",
	.state_size = sizeof(struct trace),
	.traits = FORMAT_ONE_PIECE | FORMAT_HOLDS_LEVELS,
	.begin = trace_begin,
	.rows = trace_rows,
	.end_tick = trace_end_tick,
	.end = trace_end,
};
