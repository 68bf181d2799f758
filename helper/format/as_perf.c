// SPDX-License-Identifier: GPL-2.0-only
/*
 * -x and -j line for line as perf prints them: for --as-perf, and for --metric-only. Ratios are on
 * their events' lines, repeated runs print only their means, and no key or column is added.
 */
#include <time.h>

#include "format/as_perf.h"
#include "report/derived.h"
#include "report/repeat.h"
#include "report/warnings.h"

struct as_perf {
	struct strbuf *by_event; /* a tick's lines, where perf sorts them by event; or NULL */
	struct strbuf *line; /* what is being written to */
	struct strbuf value; /* of the next field */
	const char *separator; /* NULL for JSON */
	size_t first_column, end_column; /* of --metric-only, as indexes of rows */
	bool has_spread; /* there has been a second run */
	struct derived held; /* the rows of one aggr_id */
};

enum json_type {
	JSON_NUMBER,
	JSON_STRING
};

/* Each field is followed by a separator. */
static void as_perf_field(struct as_perf *perf, const char *key, const char *value,
			  enum json_type type)
{
	if (perf->separator) {
		strbuf_field(perf->line, value, perf->separator);
	} else {
		strbuf_json(perf->line, key);
		strbuf_string(perf->line, " : ");
		if (type == JSON_STRING)
			strbuf_json(perf->line, value);
		else
			strbuf_string(perf->line, value);
	}
	strbuf_string(perf->line, perf->separator ?: ", ");
}

/* Makes a field of what has been put in @perf->value. */
static void as_perf_put(struct as_perf *perf, const char *key, enum json_type type)
{
	as_perf_field(perf, key, strbuf_finish(&perf->value), type);
	perf->value.length = 0;
}

static void as_perf_end_line(struct as_perf *perf, bool keep_separator)
{
	if (!keep_separator && !ctx_error(perf->line->ctx))
		perf->line->length -= strlen(perf->separator ?: ", ");
	strbuf_string(perf->line, perf->separator ? "\n" : "}\n");
}

static void as_perf_begin_line(struct output *output, const struct row *row)
{
	struct as_perf *perf = output->state;

	strbuf_string(perf->line, perf->separator ? "" : "{");
	if (output->timed && !row_is_summary(row)) {
		strbuf_decimal(&perf->value, row->time_ns, 9);
		as_perf_put(perf, "interval", JSON_NUMBER);
	} else if (output->config.summary && perf->separator) {
		as_perf_field(perf, NULL, "summary", JSON_STRING);
	}
	if (row->aggr->cpu >= 0 && !perf->separator)
		strbuf_u64(&perf->value, row->aggr->cpu);
	else
		aggr_label(&perf->value, row->aggr, row->comm);
	if (perf->value.length)
		as_perf_put(perf,
			    row->aggr->place ? topology_names[output->config.topology] :
			    row->comm	     ? "thread" :
					       "cpu",
			    JSON_STRING);
	if (row->aggr->place) {
		strbuf_u64(&perf->value, row->nr_cpus);
		as_perf_put(perf, "aggregate-number", JSON_NUMBER);
	}
}

/* The cgroup that perf would show for a row, "" for the host; NULL if it would have no such row. */
static const char *as_perf_cgroup(const struct output *output, const struct row *row)
{
	const struct strvec *paired = &output->config.event_cgroups;
	const char *own;

	if (row->index >= paired->nr || row->aggr->kind != AGGR_CGROUP)
		return row->cgroup ?: "";
	own = paired->item[row->index];
	return streq(row->cgroup, *own ? own : "/") ? own : NULL;
}

static void as_perf_count_fields(struct output *output, const struct row *row, const char *cgroup)
{
	struct as_perf *perf = output->state;

	if (!row->has_value) {
		strbuf_string(&perf->value, row_no_value(row));
	} else if (row->is_integer) {
		strbuf_wide(&perf->value, row->sum.scaled);
		strbuf_string(&perf->value, perf->separator ? "" : ".000000");
	} else {
		strbuf_printf(&perf->value, "%.*f",
			      !perf->separator	     ? 6 :
			      row->event->scale == 1 ? 0 :
						       2,
			      row->value);
	}
	as_perf_put(perf, "counter-value", JSON_STRING);
	as_perf_field(perf, "unit", row->event->unit, JSON_STRING);
	as_perf_field(perf, "event", row->name, JSON_STRING);
	if (row->cgroup)
		as_perf_field(perf, "cgroup", cgroup, JSON_STRING);
	if (perf->has_spread) {
		strbuf_fixed(&perf->value, repeat_spread(&output->runs, row));
		strbuf_string(&perf->value, perf->separator ? "%" : "");
		as_perf_put(perf, "variance", JSON_NUMBER);
	}
	strbuf_wide(&perf->value, row->sum.running);
	as_perf_put(perf, "event-runtime", JSON_NUMBER);
	strbuf_fixed(&perf->value, counts_are_whole(&row->sum) ? 100 : 100 * row_share(row));
	as_perf_put(perf, "pcnt-running", JSON_NUMBER);
}

/* Puts the figure of held row number @held, a metric or an event's ratio, in @perf->value. */
static struct ratio as_perf_figure(struct as_perf *perf, size_t held, bool six_decimals)
{
	const struct row *row = &perf->held.rows[held];
	struct ratio ratio = { .value = row->value,
			       .decimals = 6,
			       .is_estimate = metric_is_scaled(row) };

	if (row->event)
		ratio = derived_get(&perf->held, held);
	if (row->event ? !!ratio.unit : row->has_value && !(row->flags & ROW_PARTIAL))
		strbuf_printf(&perf->value, "%.*f", six_decimals ? 6 : ratio.decimals, ratio.value);
	return ratio;
}

/* What the column of --metric-only for row number @index is called; "" if perf has none. */
static const char *as_perf_title(const struct output *output, struct strbuf *title, size_t index)
{
	const struct as_perf *perf = output->state;
	const char *unit = derived_unit(&perf->held, index);

	strbuf_reset(title);
	if (index >= output->desc->nr_events) {
		const struct metric *metric =
			&output->metrics.metric[index - output->desc->nr_events];

		strbuf_printf(title, *metric->unit ? "%s  %s" : "%s%s", metric->unit, metric->name);
	} else if (starts_with(unit ?: "", "% of")) {
		strbuf_printf(title, "%s%s", output->desc->events[index].name, unit + 1);
	} else if (unit && !strstr(unit, "/sec") && !strstr(unit, "CPUs")) {
		strbuf_string(title, unit + (*unit == '%' ? 2 : 0));
	}
	return strbuf_finish(title);
}

static void as_perf_print_row(struct output *output, size_t held)
{
	struct as_perf *perf = output->state;
	const struct row *row = &perf->held.rows[held];
	const char *cgroup = as_perf_cgroup(output, row), *unit;
	struct strbuf words = STRBUF(output->ctx);

	if (!cgroup)
		return;
	if (perf->by_event)
		perf->line = &perf->by_event[row->index];
	as_perf_begin_line(output, row);
	if (row->event) {
		as_perf_count_fields(output, row, cgroup);
	} else {
		for (int i = 0; perf->separator && i < 3; i++)
			as_perf_put(perf, NULL, JSON_STRING);
		if (row->cgroup)
			as_perf_field(perf, "cgroup", cgroup, JSON_STRING);
		for (int i = 0; perf->separator && i < 2 + perf->has_spread; i++)
			as_perf_put(perf, NULL, JSON_STRING);
	}
	unit = as_perf_figure(perf, held, !perf->separator).unit;
	if (!row->event) {
		unit = as_perf_title(output, &words, row->index);
	} else if (row->flags & ROW_TROUBLE) {
		/* There is no other place for a warning about the count. */
		perf->value.length = 0;
		row_flags(&words, row->flags & ROW_TROUBLE);
		unit = strbuf_finish(&words);
	}
	if (!perf->value.length && !perf->separator)
		strbuf_string(&perf->value, row->event ? "0.000000" : "nan");
	as_perf_put(perf, "metric-value", JSON_STRING);
	as_perf_field(perf, "metric-unit", unit ?: "", JSON_STRING);
	as_perf_end_line(perf, false);
	strbuf_release(&words);
}

/* One line for all the held rows; without any, the header. */
static bool as_perf_print_columns(struct output *output)
{
	struct as_perf *perf = output->state;
	const struct row *rows = perf->held.rows;
	struct strbuf title = STRBUF(output->ctx);
	bool any = false;

	for (size_t i = perf->first_column, held = 0; i < perf->end_column; i++) {
		if (!*as_perf_title(output, &title, i))
			continue;
		while (held < perf->held.nr && rows[held].index < i)
			held++;
		if (!perf->held.nr) {
			strbuf_append(&perf->value, &title);
		} else if (held < perf->held.nr && rows[held].index == i) {
			bool is_estimate = as_perf_figure(perf, held, false).is_estimate;

			/* Scripts take every column and key for a number, so a mark has no place. */
			if (perf->value.length)
				warnings_add_bare(output->warnings, is_estimate);
		}
		as_perf_put(perf, title.data, JSON_STRING);
		any = true;
	}
	if (any)
		as_perf_end_line(perf, perf->separator);
	strbuf_release(&title);
	return any;
}

static void as_perf_begin_columns(struct output *output)
{
	const struct output_config *config = &output->config;
	const struct description *desc = output->desc;
	struct as_perf *perf = output->state;
	const char *const titles[] = {
		output->timed || config->summary ? "time" : NULL,
		config->per_cpu ? "cpu" : NULL,
		description_is_by_task(desc) ? "comm-pid" : NULL,
		config->topology ? topology_names[config->topology] : NULL,
		config->topology ? "cpus" : NULL,
		desc->split == PERFGROUP_SPLIT_CGROUPS ? "cgroup" : NULL,
	};

	/* Metrics that were asked for take the place of the usual ratios. */
	perf->end_column = desc->nr_events;
	if (config->metrics.nr || desc->metrics.nr) {
		perf->first_column = desc->nr_events;
		perf->end_column += output->metrics.nr;
	}
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++) {
		if (titles[i])
			as_perf_field(perf, "", titles[i], JSON_STRING);
	}
	if (!as_perf_print_columns(output))
		ctx_fail(
			output->ctx, -EINVAL,
			"--metric-only has nothing to print for these events: give -M or --metric");
	if (!perf->separator)
		output->text.length = 0;
}

static void as_perf_begin(struct output *output)
{
	const struct output_config *config = &output->config;
	struct as_perf *perf = output->state;
	time_t now = time(NULL);

	perf->line = &output->text;
	perf->value = STRBUF(output->ctx);
	perf->separator = config->separator;
	derived_init(output->ctx, &perf->held, output->desc);
	if (config->as_perf && config->path && perf->separator)
		strbuf_printf(perf->line, "# started on %s\n", ctime(&now));
	if (config->metric_only)
		as_perf_begin_columns(output);
	else if (config->event_cgroups.nr || description_is_by_task(output->desc) ||
		 (config->per_cpu && !output->desc->split))
		perf->by_event = format_texts_new(output);
}

static void as_perf_print_held(struct output *output)
{
	struct as_perf *perf = output->state;
	const struct row *first = perf->held.rows;

	if (output->config.metric_only && perf->held.nr) {
		as_perf_begin_line(output, first);
		if (first->cgroup)
			as_perf_field(perf, "cgroup", first->cgroup, JSON_STRING);
		as_perf_print_columns(output);
	}
	for (size_t i = 0; !output->config.metric_only && i < perf->held.nr; i++)
		as_perf_print_row(output, i);
	perf->held.nr = 0;
}

static void as_perf_row(struct output *output, const struct row *row)
{
	struct as_perf *perf = output->state;

	if (!row->follows)
		as_perf_print_held(output);
	perf->has_spread |= row->run > 1 && output->config.repeated;
	if (row->statistic ? streq(row->statistic, "mean") || row_is_summary(row) :
			     !output->config.repeated)
		derived_hold(&perf->held, row);
}

static void as_perf_end_tick(struct output *output)
{
	struct as_perf *perf = output->state;

	as_perf_print_held(output);
	for (size_t i = 0; perf->by_event && i < output->desc->nr_events + output->metrics.nr;
	     i++) {
		strbuf_append(&output->text, &perf->by_event[i]);
		perf->by_event[i].length = 0;
	}
}

const struct format format_as_perf = {
	.name = "perf",
	.has_own_ratios = true,
	.state_size = sizeof(struct as_perf),
	.takes_repeats = true,
	.begin = as_perf_begin,
	.row = as_perf_row,
	.end_tick = as_perf_end_tick,
	.end = as_perf_end_tick,
};
