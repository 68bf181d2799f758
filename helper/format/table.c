// SPDX-License-Identifier: GPL-2.0-only
/*
 * The default: for people. Scripts read it too, so in a pipe or file the columns up to the remarks
 * keep their order. A terminal gets the share of time last, and only where it is not all, to fit in 80.
 */
#include <sys/ioctl.h>
#include <unistd.h>

#include "format/screen.h"
#include "record/cgroup_names.h"
#include "rows/repeat.h"

#define VALUE_WIDTH 18
#define MAX_WHO_WIDTH 256
#define METRIC_WIDTH 8 /* at least, of a metric's own column */

struct table_state {
	int time_width; /* 0 for no such column */
	int who_width; /* 0 for no such column */
	int value_width;
	int unit_width;
	int name_width;
	bool is_terminal;
	bool groups_digits;
	bool has_columns; /* each metric has one, so that a line has them all */
	bool has_title; /* perf's, by which harnesses find the counts among a command's output */
	bool has_heading;
	uint32_t run; /* that the last heading was for */
	enum statistic statistic; /* of the first row after that */
	struct strbuf *names; /* by event or metric: its unit and name, or its column's title */
	struct strbuf scratch;
	struct strbuf prefix; /* the cells before the value, for one aggr_id in one tick */
	struct strbuf remarks;
	struct strbuf owner; /* ends the lines that have a path where a terminal has a name */
	double runs, elapsed, elapsed_squares; /* of repeated runs, in seconds */
};

static int table_time_width(const struct output *output)
{
	if (output->stages.clock == ON_REALTIME)
		return 17;
	return output->timed || output->stages.clock ? 14 : 0;
}

static int table_who_width(const struct output *output)
{
	if (output->desc->split > PERFGROUP_SPLIT_SUM)
		return 28;
	if (output->config.topology)
		return output->config.topology == PER_CORE ? 11 : 7;
	return output->config.per_cpu || description_is_sampled(output->desc) ? 7 : 0;
}

static void table_cell(struct strbuf *text, const char *string, int width)
{
	size_t start = text->length;

	strbuf_escaped(text, string, ESCAPE_TERMINAL);
	strbuf_align(text, start, width);
	strbuf_char(text, ' ');
}

/* For text that is plain ASCII. It is aligned to the right. */
static inline void table_number(struct strbuf *text, const struct strbuf *number, size_t width)
{
	strbuf_pad(text, number->length, width);
	strbuf_append(text, number);
}

static void table_end_line(struct strbuf *text)
{
	while (strbuf_ends_with(text, ' '))
		text->length--;
	strbuf_char(text, '\n');
}

/* Metrics stay rows if a terminal is too narrow, or if each has statistics. */
static void table_choose_columns(struct output *output)
{
	struct table_state *table = output->state;
	size_t width = table->who_width + table->time_width + 2;
	struct strbuf *titles = format_texts_new(output);
	struct winsize size = {};

	for (size_t i = 0; titles && i < output->metrics.nr; i++) {
		const struct metric *metric = &output->metrics.metric[i];
		struct strbuf *title = &titles[output->desc->nr_events + i];

		table_cell(title,
			   ctx_printf(output->ctx, *metric->unit ? " %s (%s)" : " %s", metric->name,
				      metric->unit),
			   METRIC_WIDTH + 1);
		width += title->length;
	}
	ioctl(output->fd, TIOCGWINSZ, &size);
	if (output->config.repeated || (table->is_terminal && width > (size.ws_col ?: 80U)))
		return;
	table->has_columns = true;
	table->names = titles;
}

static void table_begin(struct output *output)
{
	const struct output_config *config = &output->config;
	const struct description *desc = output->desc;
	size_t unit = strlen("unit"), name = strlen("event");
	struct table_state *table = output->state;
	bool is_terminal = isatty(output->fd);

	*table = (struct table_state){
		.time_width = table_time_width(output),
		.who_width = table_who_width(output),
		.value_width = VALUE_WIDTH - is_terminal,
		.is_terminal = is_terminal,
		.groups_digits = config->digits ? config->digits == DIGITS_GROUPED : is_terminal,
		.prefix = STRBUF(output->ctx),
		.names = format_texts_new(output),
		.remarks = STRBUF(output->ctx),
		.owner = STRBUF(output->ctx),
		.scratch = STRBUF(output->ctx),
	};
	for (size_t i = 0; i < desc->nr_events && !config->metric_only; i++) {
		unit = max_u64(unit, strnlen(desc->events[i].unit, 12));
		name = max_u64(name, strnlen(desc->events[i].name, 60));
	}
	for (size_t i = 0; i < output->metrics.nr; i++) {
		unit = max_u64(unit, strnlen(output->metrics.metric[i].unit, 24));
		name = max_u64(name, strnlen(output->metrics.metric[i].name, 60));
	}
	table->unit_width = (int)unit;
	table->name_width = (int)name;
	if (config->metric_only)
		table_choose_columns(output);
}

static void table_title(struct output *output, const struct row *row)
{
	const struct description *desc = output->desc;
	struct strbuf *text = &output->text;

	strbuf_string(text, "\n Counts for ");
	if (desc->target_kind == TARGET_COMMAND && desc->command.nr) {
		for (size_t i = 0; i < desc->command.nr; i++) {
			strbuf_char(text, i ? ' ' : '\'');
			strbuf_escaped(text, desc->command.item[i], ESCAPE_TERMINAL);
		}
		strbuf_char(text, '\'');
	} else {
		strbuf_escaped(text, desc->target, ESCAPE_TERMINAL);
	}
	if (desc->split)
		strbuf_string(text, ", by attribution");
	if (row->run)
		strbuf_printf(text, ", run %u", row->run);
	if (row->statistic)
		strbuf_string(text, row->statistic == STATISTIC_SUMMARY ? ", in total" :
									  ", over all runs");
	strbuf_string(text, ":\n\n");
}

static void table_heading(struct output *output, const struct row *row)
{
	struct table_state *table = output->state;
	struct strbuf *text = &output->text;

	table->has_heading = true;
	table->run = row->run;
	table->statistic = row->statistic;
	table_title(output, row);
	/* The statistics of repeated runs come last, and are of no one time. */
	if (row->statistic && !output->timed)
		table->time_width = 0;
	if (table->time_width)
		table_cell(text, "seconds", table->time_width);
	if (table->who_width)
		table_cell(text, "", -table->who_width);
	if (table->has_columns) {
		for (size_t i = 0; i < output->metrics.nr; i++)
			strbuf_append(text, &table->names[output->desc->nr_events + i]);
	} else {
		table_cell(text, "value", table->value_width);
		table_cell(text, "unit", -table->unit_width);
		table_cell(text, "event", -table->name_width);
		strbuf_string(text, table->is_terminal ? "" : "counted");
	}
	table_end_line(text);
}

/*
 * For a name that may be too long for its column. On a terminal it gets a line of its own. A script
 * needs it in each row, so the column grows.
 */
static void table_make_room(struct output *output, struct strbuf *name)
{
	struct table_state *table = output->state;
	size_t columns = string_columns(strbuf_finish(name), name->length);

	if (columns <= (size_t)table->who_width)
		return;
	if (!table->is_terminal) {
		table->who_width = (int)min_u64(columns, MAX_WHO_WIDTH);
		return;
	}
	strbuf_escaped(&output->text, strbuf_finish(name), ESCAPE_TERMINAL);
	strbuf_char(&output->text, '\n');
	name->length = 0;
}

static void table_update_prefix(struct output *output, const struct row *row)
{
	struct table_state *table = output->state;
	struct strbuf *text = strbuf_reset(&table->prefix), *scratch = &table->scratch;

	if (!table->has_heading || row->run != table->run || (row->statistic && !table->statistic))
		table_heading(output, row);
	if (table->time_width) {
		strbuf_decimal(strbuf_reset(scratch), row->time_ns / 1000, 6);
		table_number(text, scratch, table->time_width);
		strbuf_char(text, ' ');
	}
	if (table->who_width) {
		table->owner.length = 0;
		if (!table->is_terminal && row->cgroup &&
		    cgroup_label(strbuf_reset(scratch), row->cgroup, true))
			strbuf_escaped(&table->owner, strbuf_finish(scratch), ESCAPE_TERMINAL);
		if (table->is_terminal)
			aggr_name_for_people(strbuf_reset(scratch), row->aggr,
					     row->comm ?: row->cgroup);
		else
			row_who(strbuf_reset(scratch), row);
		if (scratch->length > (size_t)table->who_width)
			table_make_room(output, scratch);
		table_cell(text, strbuf_finish(scratch), -table->who_width);
	}
}

/* Two decimals, or three digits of what is small: microseconds are not "0.00 msec". */
static void table_fixed(struct strbuf *text, double number)
{
	int decimals = number > 0 && number < 0.0995 ? 4 : 2;
	double digits = number * 1e4;

	for (; decimals > 2 && digits < 100 && decimals < 9; decimals++)
		digits *= 10;
	strbuf_rounded(text, number, decimals);
}

/* Appends a row's value to the table's scratch. */
static void table_value(struct table_state *table, const struct row *row)
{
	struct strbuf *text = &table->scratch;

	if (!row->has_value)
		strbuf_string(text, row_no_value(row));
	else if (row->is_integer)
		strbuf_wide(text, row->sum.scaled);
	else if (row->event)
		table_fixed(text, row->value);
	else
		strbuf_printf(text, row->value > -1000 && row->value < 1000 ? "%.4g" : "%.0f",
			      row->value);
	if (table->groups_digits)
		group_digits(text);
}

/* What follows the '#': the remarks, how much repeated runs differ, and the ratio. */
static void table_comment(struct output *output, const struct row *row, const char *remarks,
			  struct figure ratio)
{
	struct table_state *table = output->state;
	struct strbuf *text = &output->text;

	if (table->is_terminal)
		strbuf_string(text, "# ");
	else
		strbuf_string(text, "  # ");
	if (*remarks)
		strbuf_string(text, remarks);
	if (row->statistic == STATISTIC_MEAN && row->has_value && table->runs > 1)
		strbuf_printf(text, " +- %.2f%%", repeat_spread(&output->runs, row));
	if (ratio.unit && *remarks)
		strbuf_char(text, ' ');
	if (ratio.unit)
		figure_print(text, strbuf_reset(&table->scratch), &ratio);
}

/* The share of the time that was counted, and the margin. */
static void table_share(struct table_state *table, struct strbuf *text, const struct row *row)
{
	struct strbuf *scratch = strbuf_reset(&table->scratch);

	if (!row->event) {
		strbuf_string(scratch, metric_is_scaled(row) ? "scaled" : "");
	} else if (table->is_terminal) {
		strbuf_printf(scratch, "%d%%", (int)(100 * row_share(row)));
	} else {
		strbuf_rounded(scratch, row_is_whole(row) ? 100 : 100 * row_share(row), 2);
		strbuf_char(scratch, '%');
	}
	table_number(text, scratch, table->is_terminal ? scratch->length + 1 : strlen("counted"));
	if (row_is_estimate(row)) {
		strbuf_string(text, table->is_terminal ? " " : "  ");
		row_margin(text, row);
	}
}

static void table_end_row(const struct table_state *table, struct strbuf *text, bool has_comment)
{
	if (table->owner.length) {
		strbuf_string(text, has_comment ? "  " : "  # ");
		strbuf_append(text, &table->owner);
	}
	table_end_line(text);
}

static void table_print_row(struct output *output, const struct row *row, struct figure ratio)
{
	struct table_state *table = output->state;
	struct strbuf *text = &output->text, *names = &table->names[row->index];
	const char *remarks = row_remarks(&table->remarks, row);

	if (!names->length) {
		strbuf_char(names, ' ');
		table_cell(names, row->unit, -table->unit_width);
		table_cell(names, row->name, -table->name_width);
	}
	strbuf_append(text, &table->prefix);
	table->scratch.length = 0;
	table_value(table, row);
	table_number(text, &table->scratch, table->value_width);
	strbuf_append(text, names);
	if (!table->is_terminal && row->event && row_is_whole(row) && !row->margin)
		strbuf_string(text, "100.00%");
	else if (!table->is_terminal)
		table_share(table, text, row);
	if (*remarks || ratio.unit)
		table_comment(output, row, remarks, ratio);
	if (table->is_terminal && row->has_value &&
	    (row->event ? row_share(row) < 1 || row->margin > 0 : metric_is_scaled(row)))
		table_share(table, text, row);
	table_end_row(table, text, *remarks || ratio.unit);
}

/* One line for the metrics of @set. It has the remarks of them all. */
static void table_print_columns(struct output *output, const struct row_set *set)
{
	struct table_state *table = output->state;
	struct strbuf *text = &output->text, *scratch = &table->scratch;
	struct row all = *set->rows;
	const char *remarks;

	strbuf_append(text, &table->prefix);
	for (size_t i = 0; i < set->nr; i++) {
		const struct row *row = &set->rows[i];
		const struct strbuf *title = &table->names[row->index];

		strbuf_string(strbuf_reset(scratch), !row->has_value	   ? "-" :
						     metric_is_scaled(row) ? "~" :
									     "");
		if (row->has_value)
			table_value(table, row);
		table_number(text, scratch,
			     sub_or_zero(string_columns(title->data, title->length), 1));
		strbuf_char(text, ' ');
		all.flags |= row->flags;
	}
	remarks = row_remarks(&table->remarks, &all);
	if (*remarks)
		table_comment(output, &all, remarks, (struct figure){});
	table_end_row(table, text, *remarks);
}

static void table_rows(struct output *output, const struct row_set *set)
{
	struct table_state *table = output->state;

	if (output->config.as_perf && !output->timed && !table->has_title) {
		strbuf_string(&output->text, "\n Performance counter stats for ");
		strbuf_escaped(&output->text, output->desc->target, ESCAPE_TERMINAL);
		strbuf_string(&output->text, ":\n");
		table->has_title = true;
	}
	table_update_prefix(output, set->rows);
	if (table->has_columns) {
		table_print_columns(output, set);
		return;
	}
	for (const struct row *row = set->rows; row < set->rows + set->nr; row++)
		table_print_row(output, row, row_figure(output->ratios, set, row));
}

static void table_end_tick(struct output *output)
{
	struct table_state *table = output->state;
	double seconds = (double)output->time_ns / 1e9;

	table->runs++;
	table->elapsed += seconds;
	table->elapsed_squares += seconds * seconds;
}

static void table_seconds(struct strbuf *text, uint64_t ns, const char *what)
{
	strbuf_char(text, ' ');
	strbuf_decimal(text, ns / 1000, 6);
	strbuf_printf(text, " seconds %s", what);
}

static void table_end(struct output *output)
{
	struct table_state *table = output->state;
	struct strbuf *text = &output->text;
	double mean = table->elapsed / table->runs;
	double variance = fabs(table->elapsed_squares / table->runs - mean * mean);

	if (output->timed || !output->ticks || (output->config.repeated && !table->statistic))
		return;
	strbuf_char(text, '\n');
	table_seconds(text, output->config.repeated ? saturate(mean * 1e9) : output->time_ns,
		      output->config.as_perf ? "time elapsed" : "elapsed");
	if (output->config.repeated && table->runs > 1 && mean)
		strbuf_printf(text, "  # mean +- %.2f%%",
			      100 * sqrt(variance / (table->runs - 1)) / mean);
	strbuf_string(text, "\n\n");
	if (output->has_times && !output->config.repeated) {
		table_seconds(text, output->times.user_ns, "user\n");
		table_seconds(text, output->times.system_ns, "sys\n\n");
	}
}

const struct format format_table = {
	.name = "table",
	.state_size = sizeof(struct table_state),
	.traits = FORMAT_RATIOS | FORMAT_STATISTICS,
	.begin = table_begin,
	.rows = table_rows,
	.end_tick = table_end_tick,
	.end = table_end,
};
