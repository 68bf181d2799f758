// SPDX-License-Identifier: GPL-2.0-only
/* The rows of json and csv. Most of a row repeats an earlier one, and is kept as text. */
#include <inttypes.h>

#include "format/fields.h"

const char *const field_names[NR_FIELDS] = {
	"time_ns", "tick",  "group", "cpu",  "tid",	   "comm",	 "cgroup", "ip",
	"event",   "value", "unit",  "raw",  "enabled_ns", "running_ns", "status", "together",
	"missed",  "lost",  "flags", "run",  "statistic",  "margin",	 "pid",	   "socket",
	"die",	   "core",  "node",  "cpus", "span_ns",
};

/* The text that one event's or metric's rows share. */
struct event_fields {
	struct strbuf name; /* with the value's key */
	struct strbuf unit; /* with the raw count's key */
	struct strbuf outcome; /* from the status on; without the margin, unless that is 0 */
	struct row outcome_of;
};

/* Appends a key, and returns whether its value is still to be written. */
static bool fields_key(const struct fields *fields, struct strbuf *text, enum field field,
		       bool present)
{
	strbuf_append(text, present ? &fields->keys[field] : &fields->absent[field]);
	return present;
}

static void fields_number(const struct fields *fields, struct strbuf *text, enum field field,
			  bool present, uint64_t number)
{
	if (fields_key(fields, text, field, present))
		strbuf_u64(text, number);
}

static void fields_string(const struct fields *fields, struct strbuf *text, enum field field,
			  const char *string)
{
	if (fields_key(fields, text, field, string))
		fields->writer->string(text, string);
}

static void fields_absent(const struct fields *fields, struct strbuf *text)
{
	strbuf_string(text, fields->writer->absent);
}

static void fields_update_who(struct fields *fields, const struct row *row)
{
	struct strbuf *who = strbuf_reset(&fields->who), *ip = strbuf_reset(&fields->scratch);

	fields_number(fields, who, FIELD_CPU, row->aggr->cpu >= 0, row->aggr->cpu);
	if (!row->comm && !row->cgroup && !(row->flags & ROW_OVERFLOW)) {
		strbuf_append(who, &fields->nameless);
		return;
	}
	fields_number(fields, who, FIELD_TID, row->aggr->kind == AGGR_THREAD, row->aggr->tid);
	fields_string(fields, who, FIELD_COMM, row->comm);
	fields_string(fields, who, FIELD_CGROUP, row->cgroup);
	/* The ip is a string, since a kernel address does not survive as a JSON number. */
	if (row->flags & ROW_OVERFLOW)
		strbuf_printf(ip, "0x%" PRIx64, row->ip);
	fields_string(fields, who, FIELD_IP, ip->length ? ip->data : NULL);
}

static void fields_update_prefix(struct fields *fields, const struct row *row)
{
	struct strbuf *when = strbuf_reset(&fields->when);

	fields_number(fields, when, FIELD_TIME, !row->statistic, row->time_ns);
	fields_number(fields, when, FIELD_TICK, row->tick, row->tick);
	fields_key(fields, when, FIELD_GROUP, true);
	fields_update_who(fields, row);
	strbuf_reset(&fields->tail);
}

static void fields_describe_event(const struct fields *fields, struct event_fields *event,
				  const struct row *row)
{
	fields_string(fields, &event->name, FIELD_EVENT, row->name);
	fields_key(fields, &event->name, FIELD_VALUE, true);
	fields_string(fields, &event->unit, FIELD_UNIT, *row->unit ? row->unit : NULL);
	fields_key(fields, &event->unit, FIELD_RAW, true);
}

static void fields_append_times(struct fields *fields, struct strbuf *text,
				const struct counts *sum)
{
	struct strbuf *times = &fields->times;

	if (!times->length || !wide_equal(sum->enabled, fields->times_of.enabled) ||
	    !wide_equal(sum->running, fields->times_of.running)) {
		fields->times_of = *sum;
		fields_key(fields, strbuf_reset(times), FIELD_ENABLED, true);
		strbuf_wide(times, sum->enabled);
		fields_key(fields, times, FIELD_RUNNING, true);
		strbuf_wide(times, sum->running);
	}
	strbuf_append(text, times);
}

static bool outcomes_are_equal(const struct row *a, const struct row *b)
{
	return a->status == b->status && a->together == b->together && a->missed == b->missed &&
	       a->lost == b->lost && a->flags == b->flags && a->run == b->run &&
	       a->statistic == b->statistic && !a->margin == !b->margin;
}

static void fields_update_outcome(struct fields *fields, struct event_fields *event,
				  const struct row *row)
{
	struct strbuf *text = strbuf_reset(&event->outcome), *flags = &fields->scratch;

	event->outcome_of = *row;
	fields_string(fields, text, FIELD_STATUS, row_status(row));
	fields_key(fields, text, FIELD_TOGETHER, true);
	strbuf_string(text, row->together ? "true" : "false");
	fields_number(fields, text, FIELD_MISSED, true, row->missed);
	fields_number(fields, text, FIELD_LOST, true, row->lost);
	row_flags(strbuf_reset(flags), row->flags);
	fields_string(fields, text, FIELD_FLAGS, flags->length ? strbuf_finish(flags) : NULL);
	fields_number(fields, text, FIELD_RUN, row->run, row->run);
	fields_string(fields, text, FIELD_STATISTIC, row_statistic(row));
	fields_key(fields, text, FIELD_MARGIN, true);
	if (!row->margin)
		strbuf_char(text, '0');
}

static void fields_margin(const struct fields *fields, struct strbuf *text, double margin)
{
	if (!isfinite(margin))
		fields_absent(fields, text);
	else if (margin >= 100)
		strbuf_wide(text, wide_from_double(margin + 0.5));
	else
		strbuf_printf(text, "%.3g", margin);
}

static void fields_update_tail(struct fields *fields, const struct row *row,
			       const struct description *desc)
{
	struct strbuf *tail = strbuf_reset(&fields->tail);
	const struct aggr_id *aggr = row->aggr;

	/* The idle tasks have pid 0, and so has any thread if the module does not say. */
	if (fields_has(fields, FIELD_PID))
		fields_number(fields, tail, FIELD_PID,
			      aggr_id_is_task(aggr) && (aggr->pid || !aggr->tid), aggr->pid);
	for (unsigned int level = PER_SOCKET; fields->optional && level <= PER_NODE; level++) {
		enum field field = FIELD_SOCKET + level - PER_SOCKET;

		if (fields_has(fields, field))
			fields_string(fields, tail, field,
				      row_place(&fields->scratch, row, desc, level));
	}
	if (fields_has(fields, FIELD_CPUS))
		fields_number(fields, tail, FIELD_CPUS, row->nr_cpus, row->nr_cpus);
	/* An overflow's row has totals, and the runs of -r each have a span of their own. */
	fields_number(fields, tail, FIELD_SPAN,
		      !(row->flags & ROW_OVERFLOW) && row->statistic <= STATISTIC_SUMMARY,
		      row->span_ns);
	strbuf_string(tail, fields->writer->end);
}

static uint32_t fields_choose_optional(const struct output *output)
{
	static const uint32_t by_level[] = {
		[PER_SOCKET] = 1 << FIELD_CPUS | 1 << FIELD_SOCKET,
		[PER_DIE] = 1 << FIELD_CPUS | 1 << FIELD_SOCKET | 1 << FIELD_DIE,
		[PER_CORE] = 1 << FIELD_CPUS | 1 << FIELD_SOCKET | 1 << FIELD_DIE | 1 << FIELD_CORE,
		[PER_NODE] = 1 << FIELD_CPUS | 1 << FIELD_SOCKET | 1 << FIELD_NODE,
	};
	const struct description *desc = output->desc;
	uint32_t optional = by_level[output->config.topology];

	for (size_t i = 0; output->config.per_cpu && i < desc->nr_events; i++)
		optional |= desc->events[i].uncore << FIELD_SOCKET;
	return optional | description_is_by_task(desc) << FIELD_PID;
}

/**
 * fields_begin() - set up an output's struct fields
 */
void fields_begin(struct output *output, const struct field_writer *writer)
{
	struct strbuf empty = STRBUF(output->ctx);
	struct fields *fields = output->state;
	size_t nr = output->desc->nr_events + output->metrics.nr;

	*fields = (struct fields){
		.writer = writer,
		.when = empty,
		.who = empty,
		.times = empty,
		.scratch = empty,
		.tail = empty,
		.nameless = empty,
		.optional = fields_choose_optional(output),
	};
	for (size_t i = 0; i < NR_FIELDS; i++) {
		fields->keys[i] = empty;
		fields->absent[i] = empty;
		writer->key(&fields->keys[i], i);
		writer->key(&fields->absent[i], i);
		fields_absent(fields, &fields->absent[i]);
		if (i >= FIELD_TID && i <= FIELD_IP)
			fields_key(fields, &fields->nameless, i, false);
	}
	fields->events = ctx_alloc(output->ctx, nr * sizeof(*fields->events));
	for (size_t i = 0; fields->events && i < nr; i++)
		fields->events[i] =
			(struct event_fields){ .name = empty, .unit = empty, .outcome = empty };
}

static void fields_row(struct output *output, const struct row *row)
{
	struct fields *fields = output->state;
	struct event_fields *event = &fields->events[row->index];
	struct strbuf *text = &output->text;

	if (!event->name.length)
		fields_describe_event(fields, event, row);
	if (!event->outcome.length || !outcomes_are_equal(row, &event->outcome_of))
		fields_update_outcome(fields, event, row);

	strbuf_append(text, &fields->when);
	if (row->event)
		strbuf_u64(text, row->event->group);
	else
		fields_absent(fields, text);
	strbuf_append(text, &fields->who);
	strbuf_append(text, &event->name);
	if (row->has_value)
		row_value(text, row);
	else
		fields_absent(fields, text);
	strbuf_append(text, &event->unit);
	if (row->event && row->statistic <= STATISTIC_SUMMARY)
		strbuf_wide(text, row->sum.count);
	else
		fields_absent(fields, text);
	if (row->event) {
		fields_append_times(fields, text, &row->sum);
	} else {
		fields_key(fields, text, FIELD_ENABLED, false);
		fields_key(fields, text, FIELD_RUNNING, false);
	}
	strbuf_append(text, &event->outcome);
	if (row->margin)
		fields_margin(fields, text, row->margin);
	/* Only the pid and the span are the same for all of an aggr_id's events. */
	if (!fields->tail.length || fields->optional & ~(1U << FIELD_PID))
		fields_update_tail(fields, row, output->desc);
	strbuf_append(text, &fields->tail);
}

/**
 * fields_rows() - append some rows, with their fields in the order of enum field
 */
void fields_rows(struct output *output, const struct row_set *set)
{
	fields_update_prefix(output->state, set->rows);
	for (size_t i = 0; i < set->nr; i++)
		fields_row(output, &set->rows[i]);
}
