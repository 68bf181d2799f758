// SPDX-License-Identifier: GPL-2.0-only
/*
 * -x and -j: one list of perf's fields, written as columns or as keys.
 *
 * With --as-perf or --metric-only the lines are perf's own: ratios are on their events' lines,
 * repeated runs print only their means, and no key is added. Otherwise a row has its remarks.
 */
#include <time.h>

#include "format/format.h"
#include "rows/repeat.h"

/* In the order of a line. */
enum key {
	KEY_INTERVAL,
	KEY_CPU,
	KEY_THREAD,
	KEY_PLACE,
	KEY_NR_CPUS,
	KEY_VALUE,
	KEY_UNIT,
	KEY_EVENT,
	KEY_CGROUP,
	KEY_VARIANCE,
	KEY_RUNTIME,
	KEY_PERCENT,
	KEY_REMARKS,
	KEY_METRIC_VALUE,
	KEY_METRIC_UNIT,
	NR_KEYS
};

static const struct {
	const char *name;
	bool is_quoted; /* in JSON, where perf quotes some numbers too */
} keys[NR_KEYS] = {
	[KEY_INTERVAL] = { "interval", false },
	[KEY_CPU] = { "cpu", true },
	[KEY_THREAD] = { "thread", true },
	[KEY_PLACE] = { NULL, true },
	[KEY_NR_CPUS] = { "aggregate-number", false },
	[KEY_VALUE] = { "counter-value", true },
	[KEY_UNIT] = { "unit", true },
	[KEY_EVENT] = { "event", true },
	[KEY_CGROUP] = { "cgroup", true },
	[KEY_VARIANCE] = { "variance", false },
	[KEY_RUNTIME] = { "event-runtime", false },
	[KEY_PERCENT] = { "pcnt-running", false },
	[KEY_REMARKS] = { "remarks", true },
	[KEY_METRIC_VALUE] = { "metric-value", false },
	[KEY_METRIC_UNIT] = { "metric-unit", true },
};

/* What stands round a field's value. A line's last separator is taken off again. */
struct frame {
	struct strbuf open, close;
};

struct perf {
	const char *separator; /* of columns; NULL for JSON */
	bool is_strict; /* the lines are perf's own */
	bool has_spread; /* there has been a second run */
	struct frame frames[NR_KEYS];
	size_t first_column, end_column; /* of --metric-only, as indexes of rows */
	struct strbuf *by_event; /* a tick's lines, where perf sorts them by event; or NULL */
	struct strbuf scratch, remarks;

	/* Most of a line repeats an earlier one, and is kept as text. */
	struct strbuf prefix; /* up to the place, for one aggr_id in one tick */
	struct strbuf cgroup; /* likewise, that field */
	struct strbuf *names; /* by event: from after the value to after the name */
	struct strbuf plain_end; /* from after the running time, if there is nothing to add */
	struct strbuf timed_end; /* the same after @running, which a group's members mostly share */
	struct wide running;
};

static void frame_init(const struct perf *perf, struct frame *frame, const char *name,
		       bool is_quoted)
{
	struct context *ctx = perf->scratch.ctx;

	*frame = (struct frame){ STRBUF(ctx), STRBUF(ctx) };
	if (perf->separator) {
		strbuf_string(&frame->close, perf->separator);
		return;
	}
	strbuf_json(&frame->open, name);
	strbuf_string(&frame->open, is_quoted ? " : \"" : " : ");
	strbuf_string(&frame->close, is_quoted ? "\", " : ", ");
}

static void perf_open(const struct perf *perf, struct strbuf *line, enum key key)
{
	strbuf_append(line, &perf->frames[key].open);
}

static void perf_close(const struct perf *perf, struct strbuf *line, enum key key)
{
	strbuf_append(line, &perf->frames[key].close);
}

static void perf_escape(const struct perf *perf, struct strbuf *line, const char *text)
{
	if (perf->separator)
		strbuf_field(line, text, perf->separator);
	else
		strbuf_escaped(line, text, ESCAPE_JSON);
}

static void perf_text(const struct perf *perf, struct strbuf *line, enum key key, const char *text)
{
	perf_open(perf, line, key);
	perf_escape(perf, line, text);
	perf_close(perf, line, key);
}

static void perf_integer(const struct perf *perf, struct strbuf *line, enum key key, uint64_t value)
{
	perf_open(perf, line, key);
	strbuf_u64(line, value);
	perf_close(perf, line, key);
}

/* JSON leaves such fields out. */
static void perf_blanks(const struct perf *perf, struct strbuf *line, int nr)
{
	while (perf->separator && nr--)
		strbuf_string(line, perf->separator);
}

static void perf_end_line(const struct perf *perf, struct strbuf *line)
{
	line->length = sub_or_zero(line->length, strlen(perf->separator ?: ", "));
	strbuf_string(line, perf->separator ? "\n" : "}\n");
}

static void perf_update_prefix(struct output *output, const struct row *row)
{
	struct perf *perf = output->state;
	struct strbuf *text = strbuf_reset(&perf->prefix);
	struct aggr_id aggr = *row->aggr;

	if (!perf->separator)
		strbuf_char(text, '{');
	if (output->timed && row->statistic != STATISTIC_SUMMARY) {
		perf_open(perf, text, KEY_INTERVAL);
		strbuf_decimal(text, row->time_ns, 9);
		perf_close(perf, text, KEY_INTERVAL);
	} else if (perf->separator && (perf->is_strict ? output->config.summary : output->timed)) {
		perf_text(perf, text, KEY_INTERVAL, "summary");
	}
	if (!perf->separator && aggr.cpu >= 0) {
		perf_integer(perf, text, KEY_CPU, aggr.cpu);
		aggr.cpu = -1;
	}
	if (aggr.cpu >= 0 || aggr.place || row->comm) {
		aggr_label(strbuf_reset(&perf->scratch), &aggr, row->comm);
		perf_text(perf, text, row->comm ? KEY_THREAD : KEY_PLACE,
			  strbuf_finish(&perf->scratch));
	}
	perf->cgroup.length = 0;
	if (row->cgroup)
		perf_text(perf, &perf->cgroup, KEY_CGROUP, row->cgroup);
}

static void perf_begin_line(const struct perf *perf, struct strbuf *line, const struct row *row)
{
	strbuf_append(line, &perf->prefix);
	if (row->aggr->place)
		perf_integer(perf, line, KEY_NR_CPUS, row->nr_cpus);
}

/* The fields before the running time. */
static void perf_count_fields(struct output *output, struct strbuf *line, const struct row *row)
{
	struct perf *perf = output->state;

	perf_open(perf, line, KEY_VALUE);
	if (!row->has_value)
		perf_escape(perf, line, row_no_value(row));
	else if (row->is_integer)
		strbuf_wide(line, row->sum.scaled);
	else if (perf->separator && perf->is_strict && row->event->scale == 1)
		strbuf_printf(line, "%.0f", row->value);
	else
		strbuf_rounded(line, row->value, perf->separator ? 2 : 6);
	if (!perf->separator && row->has_value && row->is_integer)
		strbuf_string(line, ".000000");
	strbuf_append(line, &perf->names[row->index]);
	strbuf_append(line, &perf->cgroup);
	if (perf->has_spread) {
		perf_open(perf, line, KEY_VARIANCE);
		strbuf_rounded(line, repeat_spread(&output->runs, row), 2);
		strbuf_string(line, perf->separator ? "%" : "");
		perf_close(perf, line, KEY_VARIANCE);
	}
}

static void perf_open_runtime(const struct perf *perf, struct strbuf *line, const struct row *row)
{
	perf_open(perf, line, KEY_RUNTIME);
	strbuf_wide(line, row->sum.running);
}

static void perf_end_plainly(struct perf *perf, struct strbuf *line, const struct row *row)
{
	if (!perf->timed_end.length || !wide_equal(row->sum.running, perf->running)) {
		perf->running = row->sum.running;
		perf_open_runtime(perf, strbuf_reset(&perf->timed_end), row);
		strbuf_append(&perf->timed_end, &perf->plain_end);
	}
	strbuf_append(line, &perf->timed_end);
}

static void perf_percent(const struct perf *perf, struct strbuf *line, double share)
{
	perf_close(perf, line, KEY_RUNTIME);
	perf_open(perf, line, KEY_PERCENT);
	strbuf_rounded(line, 100 * share, 2);
	perf_close(perf, line, KEY_PERCENT);
}

/* Perf has no place for remarks. They get a key, or follow the last column's own text. */
static void perf_end_with_remarks(struct perf *perf, struct strbuf *line, const struct row *metric,
				  const char *remarks)
{
	struct strbuf *last = strbuf_reset(&perf->scratch);

	strbuf_string(last, metric ? metric->name : "");
	if (*remarks && perf->separator)
		strbuf_printf(last, metric ? " %s" : "%s", remarks);
	else if (*remarks)
		perf_text(perf, line, KEY_REMARKS, remarks);
	perf_open(perf, line, KEY_METRIC_VALUE);
	if (metric && metric->has_value)
		strbuf_double(line, metric->value);
	else if (!perf->separator)
		strbuf_string(line, "null");
	perf_close(perf, line, KEY_METRIC_VALUE);
	perf_text(perf, line, KEY_METRIC_UNIT, strbuf_finish(last));
	perf_end_line(perf, line);
}

/* What the column of --metric-only for row number @index is called; "" if perf has none. */
static const char *perf_title(struct output *output, size_t index)
{
	const struct description *desc = output->desc;
	const struct ratio_rule *rule = index < desc->nr_events ? output->ratios[index].rule : NULL;
	struct perf *perf = output->state;
	struct strbuf *title = strbuf_reset(&perf->scratch);

	if (index >= desc->nr_events) {
		const struct metric *metric = &output->metrics.metric[index - desc->nr_events];

		strbuf_printf(title, *metric->unit ? "%s  %s" : "%s%s", metric->unit, metric->name);
	} else if (rule && rule->kind == RATIO_MISSES) {
		strbuf_printf(title, "%s %s", desc->events[index].name, rule->unit);
	} else if (rule && rule->kind != RATIO_RATE && rule->kind != RATIO_CPUS) {
		strbuf_string(title, rule->unit);
	}
	return strbuf_finish(title);
}

/* An event's ratio, or a metric's value. */
static struct figure perf_figure(const struct output *output, const struct row_set *set,
				 const struct row *row)
{
	if (row->event)
		return row_figure(output->ratios, set, row);
	return (struct figure){ .unit = row->has_value && !(row->flags & ROW_PARTIAL) ? "" : NULL,
				.value = row->value,
				.decimals = 6,
				.is_estimate = metric_is_scaled(row) };
}

/* A warning about a count has no other place than that of its ratio. */
static void perf_end_with_figure(struct output *output, struct strbuf *line,
				 const struct row_set *set, const struct row *row)
{
	struct figure figure = perf_figure(output, set, row);
	struct perf *perf = output->state;
	struct row warned = { .flags = row->flags & ROW_TROUBLE, .lost = row->lost };
	const char *warning = row->event ? row_remarks(&perf->remarks, &warned) : "";

	perf_open(perf, line, KEY_METRIC_VALUE);
	if (figure.unit && !*warning)
		strbuf_rounded(line, figure.value, perf->separator ? figure.decimals : 6);
	else if (!perf->separator)
		strbuf_string(line, row->event ? "0.000000" : "nan");
	perf_close(perf, line, KEY_METRIC_VALUE);
	perf_text(perf, line, KEY_METRIC_UNIT,
		  !row->event ? perf_title(output, row->index) :
		  *warning    ? warning :
		  figure.unit ?:
				"");
	perf_end_line(perf, line);
}

static void perf_print_row(struct output *output, const struct row_set *set, const struct row *row)
{
	struct perf *perf = output->state;
	struct strbuf *line = perf->by_event ? &perf->by_event[row->index] : &output->text;
	const char *remarks = perf->is_strict ? NULL : row_remarks(&perf->remarks, row);

	perf_begin_line(perf, line, row);
	if (row->event) {
		perf_count_fields(output, line, row);
		if (remarks && !*remarks && row_is_whole(row))
			return perf_end_plainly(perf, line, row);
		perf_open_runtime(perf, line, row);
		perf_percent(
			perf, line,
			perf->is_strict && counts_ran_all_the_time(&row->sum) ? 1 : row_share(row));
	} else {
		perf_blanks(perf, line, 3);
		strbuf_append(line, &perf->cgroup);
		perf_blanks(perf, line, 2 + perf->has_spread);
	}
	if (remarks)
		perf_end_with_remarks(perf, line, row->event ? NULL : row, remarks);
	else
		perf_end_with_figure(output, line, set, row);
}

/* Perf gives each event one cgroup, or "" for the host. Returns false if it has no such row. */
static bool perf_pair_cgroup(struct output *output, const struct row *row)
{
	const struct strvec *paired = &output->config.event_cgroups;
	const char *own = row->index < paired->nr ? paired->item[row->index] : row->cgroup;
	struct perf *perf = output->state;

	if (!paired->nr || row->aggr->kind != AGGR_CGROUP)
		return true;
	perf_text(perf, strbuf_reset(&perf->cgroup), KEY_CGROUP, own);
	return streq(row->cgroup, *own ? own : "/");
}

static bool perf_shows(const struct output *output, const struct row *row)
{
	const struct perf *perf = output->state;

	return !perf->is_strict ||
	       (row->statistic ? row->statistic <= STATISTIC_MEAN : !output->config.repeated);
}

/* --metric-only: one line for all the rows of @set. Columns end with a separator, as perf's do. */
static void perf_print_columns(struct output *output, const struct row_set *set)
{
	const struct row *row = set->rows, *end = row + set->nr;
	struct strbuf *line = &output->text;
	struct perf *perf = output->state;

	perf_begin_line(perf, line, row);
	strbuf_append(line, &perf->cgroup);
	for (size_t i = perf->first_column; i < perf->end_column; i++) {
		const char *title = perf_title(output, i);
		struct figure figure = {};

		if (!*title)
			continue;
		while (row < end && row->index < i)
			row++;
		if (row < end && row->index == i)
			figure = perf_figure(output, set, row);
		if (!perf->separator) {
			strbuf_json(line, title);
			strbuf_string(line, " : \"");
		}
		/* Scripts take every column and key for a number, so a mark has no place. */
		if (figure.unit) {
			strbuf_rounded(line, figure.value, figure.decimals);
			troubles_add_unmarked_metric(output->troubles, figure.is_estimate);
		}
		perf_close(perf, line, KEY_METRIC_UNIT);
	}
	perf_blanks(perf, line, 1);
	perf_end_line(perf, line);
}

static void perf_rows(struct output *output, const struct row_set *set)
{
	struct perf *perf = output->state;

	perf->has_spread |= perf->is_strict && set->rows->run > 1 && output->config.repeated;
	perf_update_prefix(output, set->rows);
	if (output->config.metric_only) {
		if (perf_shows(output, set->rows))
			perf_print_columns(output, set);
		return;
	}
	for (const struct row *row = set->rows; row < set->rows + set->nr; row++) {
		if (!perf->is_strict || (perf_shows(output, row) && perf_pair_cgroup(output, row)))
			perf_print_row(output, set, row);
	}
}

static void perf_end_tick(struct output *output)
{
	struct perf *perf = output->state;

	for (size_t i = 0; perf->by_event && i < output->desc->nr_events + output->metrics.nr;
	     i++) {
		strbuf_append(&output->text, &perf->by_event[i]);
		perf->by_event[i].length = 0;
	}
}

/* Chooses the columns of --metric-only, and prints their header unless they are keys. */
static void perf_begin_columns(struct output *output)
{
	const struct output_config *config = &output->config;
	const struct description *desc = output->desc;
	struct strbuf *line = &output->text;
	struct perf *perf = output->state;
	const char *const titles[] = {
		output->timed || config->summary ? "time" : NULL,
		config->per_cpu ? "cpu" : NULL,
		description_is_by_task(desc) ? "comm-pid" : NULL,
		config->topology ? topology_names[config->topology] : NULL,
		config->topology ? "cpus" : NULL,
		desc->split == PERFGROUP_SPLIT_CGROUPS ? "cgroup" : NULL,
	};
	bool any = false;

	/* Metrics that were asked for take the place of the usual ratios. */
	perf->first_column = output->metrics.nr ? desc->nr_events : 0;
	perf->end_column = desc->nr_events + output->metrics.nr;
	for (size_t i = 0; perf->separator && i < ARRAY_SIZE(titles); i++) {
		if (titles[i])
			perf_text(perf, line, KEY_METRIC_UNIT, titles[i]);
	}
	for (size_t i = perf->first_column; i < perf->end_column; i++) {
		const char *title = perf_title(output, i);

		any |= !!*title;
		if (*title && perf->separator)
			perf_text(perf, line, KEY_METRIC_UNIT, title);
	}
	strbuf_string(line, perf->separator ? "\n" : "");
	if (!any)
		ctx_fail(
			output->ctx, -EINVAL,
			"--metric-only has nothing to print for these events: give -M or --metric");
}

static void perf_begin(struct output *output)
{
	const struct output_config *config = &output->config;
	const struct strbuf empty = STRBUF(output->ctx);
	const struct description *desc = output->desc;
	struct perf *perf = output->state;
	time_t now = time(NULL);

	*perf = (struct perf){
		.separator = config->format == &format_perf_csv ? config->separator ?: "," : NULL,
		.is_strict = config->as_perf || config->metric_only,
		.scratch = empty,
		.remarks = empty,
		.prefix = empty,
		.cgroup = empty,
		.names = format_texts_new(output),
		.plain_end = empty,
		.timed_end = empty,
	};
	for (size_t key = 0; key < NR_KEYS; key++)
		frame_init(perf, &perf->frames[key],
			   keys[key].name ?: topology_names[config->topology],
			   keys[key].is_quoted || (key == KEY_METRIC_VALUE && perf->is_strict));
	for (size_t i = 0; perf->names && i < desc->nr_events; i++) {
		perf_close(perf, &perf->names[i], KEY_VALUE);
		perf_text(perf, &perf->names[i], KEY_UNIT, desc->events[i].unit);
		perf_text(perf, &perf->names[i], KEY_EVENT, desc->events[i].name);
	}
	perf_percent(perf, &perf->plain_end, 1);
	perf_end_with_remarks(perf, &perf->plain_end, NULL, "");
	if (config->as_perf && config->path && perf->separator)
		strbuf_printf(&output->text, "# started on %s\n", ctime(&now));
	if (config->metric_only)
		perf_begin_columns(output);
	else if (config->as_perf && (config->event_cgroups.nr || description_is_by_task(desc) ||
				     (config->per_cpu && !desc->split)))
		perf->by_event = format_texts_new(output);
}

#define PERF_FORMAT(format_name)                                                                 \
	{                                                                                        \
		.name = (format_name), .state_size = sizeof(struct perf),                        \
		.traits = FORMAT_PERFS | FORMAT_RATIOS | FORMAT_STATISTICS, .begin = perf_begin, \
		.rows = perf_rows, .end_tick = perf_end_tick, .end = perf_end_tick               \
	}

const struct format format_perf_csv = PERF_FORMAT("perf-csv");
const struct format format_perf_json = PERF_FORMAT("perf-json");
