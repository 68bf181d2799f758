// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "format/fields.h"

/* Released keys keep their places. New ones go at the end. */
const char *const field_names[NR_FIELDS] = {
	"time_ns", "tick",     "group",	 "cpu",	 "tid",	  "comm",	"cgroup",
	"ip",	   "event",    "value",	 "unit", "raw",	  "enabled_ns", "running_ns",
	"status",  "together", "missed", "lost", "flags", "run",	"statistic",
};

/* Where in a row's fields the writing is. */
struct pen {
	struct strbuf *text;
	const struct field_writer *writer;
	size_t index;
};

/* Begins the next field, and returns whether its value is still to be written. */
static bool pen_next(struct pen *pen, bool present)
{
	pen->writer->begin(pen->text, pen->index++);
	if (!present)
		strbuf_string(pen->text, pen->writer->absent);
	return present;
}

static void pen_number(struct pen *pen, bool present, uint64_t value)
{
	if (pen_next(pen, present))
		strbuf_u64(pen->text, value);
}

static void pen_wide(struct pen *pen, bool present, struct wide value)
{
	if (pen_next(pen, present))
		strbuf_wide(pen->text, value);
}

static void pen_string(struct pen *pen, const char *value)
{
	if (pen_next(pen, value))
		pen->writer->string(pen->text, value);
}

/**
 * fields_begin() - set up an output's struct fields_state
 */
void fields_begin(struct output *output)
{
	struct fields_state *state = output->state;

	state->scratch = STRBUF(output->ctx);
}

/**
 * fields_write() - append the fields of a row, in the order of field_names
 */
void fields_write(struct output *output, const struct row *row, const struct field_writer *writer)
{
	struct fields_state *state = output->state;
	struct pen pen = { &output->text, writer, 0 };
	struct strbuf *scratch = &state->scratch;

	pen_number(&pen, !row->statistic, row->time_ns);
	pen_number(&pen, row->tick, row->tick);
	pen_number(&pen, row->event, row->event ? row->event->group : 0);
	pen_number(&pen, row->aggr->cpu >= 0, row->aggr->cpu);
	pen_number(&pen, row->aggr->kind == AGGR_THREAD, row->aggr->tid);
	pen_string(&pen, row->comm);
	pen_string(&pen, row->cgroup);
	/* The ip is a string, since a kernel address does not survive as a JSON number. */
	scratch->length = 0;
	if (row->flags & ROW_OVERFLOW)
		strbuf_printf(scratch, "0x%" PRIx64, row->ip);
	pen_string(&pen, scratch->length ? scratch->data : NULL);
	pen_string(&pen, row->name);
	if (pen_next(&pen, row->has_value))
		row_value(pen.text, row, strbuf_double);
	pen_string(&pen, row->event && *row->event->unit ? row->event->unit : NULL);
	pen_wide(&pen, row->event && !row->statistic, row->sum.count);
	pen_wide(&pen, row->event, row->sum.enabled);
	pen_wide(&pen, row->event, row->sum.running);
	pen_string(&pen, row_status(row));
	pen_next(&pen, true);
	strbuf_string(pen.text, row->together ? "true" : "false");
	pen_number(&pen, true, row->missed);
	pen_number(&pen, true, row->lost);
	scratch->length = 0;
	row_flags(scratch, row->flags);
	pen_string(&pen, scratch->length ? strbuf_finish(scratch) : NULL);
	pen_number(&pen, row->run, row->run);
	pen_string(&pen, row->statistic);
}
