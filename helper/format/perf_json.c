// SPDX-License-Identifier: GPL-2.0-only
/* -j: perf's keys, with its habit of quoting some numbers. */
#include "format/as_perf.h"

struct perf_json {
	struct strbuf *event_texts; /* by event: the keys between the value and the running time */
	struct strbuf prefix; /* the keys before the value, for one aggr_id in one tick */
	struct strbuf cgroup; /* likewise, its key if there is one */
	struct strbuf scratch;
};

static void perf_json_key(struct strbuf *text, const char *name, const char *string)
{
	strbuf_char(text, '"');
	strbuf_string(text, name);
	strbuf_string(text, "\" : ");
	strbuf_json(text, string);
	strbuf_string(text, ", ");
}

static __cold void perf_json_begin(struct output *output)
{
	struct perf_json *json = output->state;
	const struct description *desc = output->desc;

	json->prefix = STRBUF(output->ctx);
	json->cgroup = STRBUF(output->ctx);
	json->scratch = STRBUF(output->ctx);
	json->event_texts = format_texts_new(output);
	for (size_t i = 0; json->event_texts && i < desc->nr_events; i++) {
		strbuf_string(&json->event_texts[i], "\", ");
		perf_json_key(&json->event_texts[i], "unit", desc->events[i].unit);
		perf_json_key(&json->event_texts[i], "event", desc->events[i].name);
		strbuf_string(&json->event_texts[i], "\"event-runtime\" : ");
	}
}

static noinline void perf_json_update_prefix(struct output *output, const struct row *row)
{
	struct perf_json *json = output->state;
	struct strbuf *text = strbuf_reset(&json->prefix);

	strbuf_char(text, '{');
	if (output->timed && !row_is_summary(row)) {
		strbuf_string(text, "\"interval\" : ");
		strbuf_decimal(text, row->time_ns, 9);
		strbuf_string(text, ", ");
	}
	if (row->aggr->cpu >= 0) {
		strbuf_string(text, "\"cpu\" : \"");
		strbuf_u64(text, row->aggr->cpu);
		strbuf_string(text, "\", ");
	}
	if (row->comm) {
		row_who(strbuf_reset(&json->scratch), row);
		perf_json_key(text, "thread", strbuf_finish(&json->scratch));
	} else if (row->aggr->place) {
		place_label(strbuf_reset(&json->scratch), row->aggr->place,
			    place_level(row->aggr->place));
		perf_json_key(text, topology_names[output->config.topology],
			      strbuf_finish(&json->scratch));
	}
	json->cgroup.length = 0;
	if (row->cgroup)
		perf_json_key(&json->cgroup, "cgroup", row->cgroup);
}

static void perf_json_event_keys(struct output *output, const struct row *row)
{
	struct perf_json *json = output->state;
	struct strbuf *text = &output->text;

	strbuf_string(text, "\"counter-value\" : \"");
	if (row->has_value)
		row_value(text, row, strbuf_six_decimals);
	else
		strbuf_string(text, row_no_value(row));
	if (row->has_value && row->is_integer)
		strbuf_string(text, ".000000");
	strbuf_append(text, &json->event_texts[row->index]);
	strbuf_wide(text, row->sum.running);
	if (row_is_whole(row)) {
		strbuf_string(text, ", \"pcnt-running\" : 100.00, ");
		return;
	}
	strbuf_string(text, ", \"pcnt-running\" : ");
	strbuf_fixed(text, 100 * row_share(row));
	strbuf_string(text, ", ");
}

static __cold void perf_json_metric_keys(struct strbuf *text, const struct row *row)
{
	strbuf_string(text, "\"metric-value\" : ");
	if (row->has_value)
		strbuf_double(text, row->value);
	else
		strbuf_string(text, "null");
	strbuf_string(text, ", \"metric-unit\" : ");
	strbuf_json(text, row->name);
	strbuf_string(text, "}\n");
}

static void perf_json_row(struct output *output, const struct row *row)
{
	struct perf_json *json = output->state;
	struct strbuf *text = &output->text;
	const char *remarks;

	if (!row->follows)
		perf_json_update_prefix(output, row);
	strbuf_append(text, &json->prefix);
	if (row->aggr->place) {
		strbuf_string(text, "\"aggregate-number\" : ");
		strbuf_u64(text, row->nr_cpus);
		strbuf_string(text, ", ");
	}
	if (row->event)
		perf_json_event_keys(output, row);
	strbuf_append(text, &json->cgroup);
	remarks = row_remarks(&json->scratch, row);
	if (*remarks)
		perf_json_key(text, "remarks", remarks);
	if (row->event)
		strbuf_string(text, "\"metric-value\" : null, \"metric-unit\" : \"\"}\n");
	else
		perf_json_metric_keys(text, row);
}

const struct format format_perf_json = {
	.name = "perf-json",
	.state_size = sizeof(struct perf_json),
	.begin = perf_json_begin,
	.takes_repeats = true,
	.row = perf_json_row,
};
