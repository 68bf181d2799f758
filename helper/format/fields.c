// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "format/fields.h"

/* Released keys keep their places. New ones go at the end. */
const char *const field_names[NR_FIELDS] = {
	"time_ns", "tick",     "group",	 "cpu",	 "tid",	  "comm",	"cgroup",
	"ip",	   "event",    "value",	 "unit", "raw",	  "enabled_ns", "running_ns",
	"status",  "together", "missed", "lost", "flags", "run",	"statistic",
};

struct pen {
	struct text *text;
	const struct field_writer *writer;
	size_t index;
};

/* Begins the next field, and returns whether its value is still to be written. */
static bool next(struct pen *pen, bool present)
{
	pen->writer->begin(pen->text, pen->index++);
	if (!present)
		text_string(pen->text, pen->writer->absent);
	return present;
}

static void number(struct pen *pen, bool present, uint64_t value)
{
	if (next(pen, present))
		text_u64(pen->text, value);
}

static void string(struct pen *pen, const char *value)
{
	if (next(pen, value))
		pen->writer->string(pen->text, value);
}

void fields_write(struct output *output, const struct row *row, const struct field_writer *writer)
{
	struct pen pen = { &output->text, writer, 0 };
	struct text *scratch = &output->scratch;

	number(&pen, !row->statistic, row->time_ns);
	number(&pen, row->tick, row->tick);
	number(&pen, row->event, row->event ? row->event->group : 0);
	number(&pen, row->line->cpu >= 0, row->line->cpu);
	number(&pen, row->line->kind == LINE_THREAD, row->line->tid);
	string(&pen, row->comm);
	string(&pen, row->cgroup);
	/* A kernel address does not survive as a JSON number. */
	scratch->length = 0;
	if (row->flags & ROW_OVERFLOW)
		text_printf(scratch, "0x%" PRIx64, row->ip);
	string(&pen, scratch->length ? scratch->data : NULL);
	string(&pen, row->name);
	if (next(&pen, row->has_value))
		row_value(pen.text, row, text_double);
	string(&pen, row->event && *row->event->unit ? row->event->unit : NULL);
	number(&pen, row->event && !row->statistic, row->raw);
	number(&pen, row->event, row->enabled_ns);
	number(&pen, row->event, row->running_ns);
	string(&pen, row_status(row));
	next(&pen, true);
	text_string(pen.text, row->together ? "true" : "false");
	number(&pen, true, row->missed);
	number(&pen, true, row->lost);
	scratch->length = 0;
	row_flags(scratch, row->flags);
	string(&pen, scratch->length ? text_finish(scratch) : NULL);
	number(&pen, row->run, row->run);
	string(&pen, row->statistic);
}
