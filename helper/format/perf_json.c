// SPDX-License-Identifier: GPL-2.0-only
/* -j: perf's keys, with its habit of quoting some numbers. */
#include "format/format.h"

struct perf_json {
	struct strbuf remarks;
	struct strbuf scratch;
};

static void perf_json_begin(struct output *output)
{
	struct perf_json *json = output->state;

	json->remarks = STRBUF(output->ctx);
	json->scratch = STRBUF(output->ctx);
}

static void perf_json_key(struct strbuf *text, const char *name, const char *string)
{
	strbuf_printf(text, "\"%s\" : ", name);
	strbuf_json(text, string);
	strbuf_string(text, ", ");
}

static void perf_json_event_keys(struct output *output, const struct row *row)
{
	struct perf_json *json = output->state;
	struct strbuf *text = &output->text, *scratch = &json->scratch;

	scratch->length = 0;
	if (!row->has_value) {
		strbuf_string(scratch, row_no_value(row));
	} else if (row->is_integer) {
		strbuf_wide(scratch, row->sum.scaled);
		strbuf_string(scratch, ".000000");
	} else {
		strbuf_printf(scratch, "%f", row->value);
	}
	perf_json_key(text, "counter-value", strbuf_finish(scratch));
	perf_json_key(text, "unit", row->event->unit);
	perf_json_key(text, "event", row->name);
	strbuf_string(text, "\"event-runtime\" : ");
	strbuf_wide(text, row->sum.running);
	strbuf_string(text, ", \"pcnt-running\" : ");
	strbuf_fixed(text, 100 * row_share(row));
	strbuf_string(text, ", ");
}

static void perf_json_row(struct output *output, const struct row *row)
{
	struct perf_json *json = output->state;
	struct strbuf *text = &output->text;
	const char *remarks = row_remarks(&json->remarks, row);

	strbuf_char(text, '{');
	if (output->timed) {
		strbuf_string(text, "\"interval\" : ");
		strbuf_decimal(text, row->time_ns, 9);
		strbuf_string(text, ", ");
	}
	if (row->aggr->cpu >= 0)
		strbuf_printf(text, "\"cpu\" : \"%d\", ", row->aggr->cpu);
	if (row->comm) {
		json->scratch.length = 0;
		row_who(&json->scratch, row);
		perf_json_key(text, "thread", strbuf_finish(&json->scratch));
	}
	if (row->event)
		perf_json_event_keys(output, row);
	if (row->cgroup)
		perf_json_key(text, "cgroup", row->cgroup);
	if (*remarks)
		perf_json_key(text, "remarks", remarks);
	strbuf_string(text, "\"metric-value\" : ");
	if (!row->event && row->has_value)
		strbuf_double(text, row->value);
	else
		strbuf_string(text, "null");
	strbuf_string(text, ", \"metric-unit\" : ");
	strbuf_json(text, row->event ? "" : row->name);
	strbuf_string(text, "}\n");
}

const struct format format_perf_json = {
	.name = "perf-json",
	.state_size = sizeof(struct perf_json),
	.begin = perf_json_begin,
	.takes_repeats = true,
	.row = perf_json_row,
};
