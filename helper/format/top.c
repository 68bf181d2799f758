// SPDX-License-Identifier: GPL-2.0-only
/*
 * perfgroup top: a line for each process or cgroup, largest first, and a column for each event's
 * rate and each metric. A terminal is redrawn; anything else gets a plain table for each interval.
 */
#include <unistd.h>

#include "format/screen.h"
#include "format/top.h"
#include "record/cgroup_names.h"

#define PID_WIDTH 7
#define NAME_WIDTH 15 /* at least */
#define VALUE_WIDTH 6
#define SPARK_WIDTH 8 /* at least */

/* The series of one process or cgroup. */
struct top_line {
	struct series **series;
	size_t nr;
	const struct series *sorted; /* the one in the sort column, or NULL */
	double rank;
	double tie; /* of equal ranks, the higher comes first */
};

struct top {
	struct screen screen;
	struct top_line *lines;
	size_t nr_lines;
	size_t *columns; /* the &row.index of each */
	size_t nr_columns;
	size_t sort; /* a column */
	bool reversed;
	bool redrawn;
	bool stale; /* the screen has to be drawn again, tick or not */
	bool has_drawn;

	/* The layout of one drawing. */
	size_t first, end; /* the columns that fit */
	size_t names, spark;
	bool pids;
};

/* A clock's milliseconds in each second are shown as a share of one CPU. */
static bool event_is_clock(const struct description_event *event)
{
	return streq(event->unit, "msec");
}

/* Metrics follow the first event, so that a narrow screen has them. */
static void top_choose_columns(struct output *output)
{
	const struct description *desc = output->desc;
	const bool *shown = output->stages.shown;
	struct top *top = output->state;

	for (size_t i = 0; i < desc->nr_events; i++) {
		if (shown && !shown[i])
			continue;
		PUSH(output->ctx, top->columns, top->nr_columns, i);
		if (top->nr_columns > 1)
			continue;
		for (size_t metric = 0; metric < output->metrics.nr; metric++)
			PUSH(output->ctx, top->columns, top->nr_columns, desc->nr_events + metric);
	}
	if (!top->nr_columns)
		ctx_fail(output->ctx, -EINVAL, "there is no event to show");
}

static void top_begin(struct output *output)
{
	struct top *top = output->state;

	screen_begin(output);
	if (!metrics_find(&output->metrics, "IPC"))
		ratios_add_metrics(output->ctx, &output->metrics, output->desc, "insn_per_cycle",
				   "IPC");
	top_choose_columns(output);
	top->redrawn = isatty(output->fd) && !streq(getenv("TERM"), "dumb");
	top->screen.colour &= top->redrawn;
	top->stale = top->redrawn;
}

static void top_row(struct output *output, const struct row *row)
{
	const struct description_event *event = row->event;
	double value = row->value;

	/* The idle task would lead every quiet host's list. */
	if (aggr_id_is_task(row->aggr) && !row->aggr->tid)
		return;
	if (event && !event->level)
		value *= (event_is_clock(event) ? 1e8 : 1e9) / (double)row->span_ns;
	screen_add(output, row, isfinite(value) ? value : NAN);
}

static void top_rows(struct output *output, const struct row_set *set)
{
	for (size_t i = 0; i < set->nr; i++)
		top_row(output, &set->rows[i]);
}

static int compare_lines(const void *left, const void *right)
{
	const struct top_line *a = left, *b = right;

	if (a->rank != b->rank)
		return a->rank < b->rank ? 1 : -1;
	if (a->tie != b->tie)
		return a->tie < b->tie ? 1 : -1;
	return a->series < b->series ? -1 : 1;
}

static void top_sort(struct output *output)
{
	struct top *top = output->state;
	struct series_table *table = &top->screen.series;
	struct top_line *line = NULL;

	ctx_release(top->lines);
	top->lines = ctx_alloc(output->ctx, table->nr_settled * sizeof(*top->lines));
	top->nr_lines = 0;
	for (size_t i = 0; top->lines && i < table->nr_settled; i++) {
		struct series *series = table->series[i];
		double value = screen_value(output, series);

		if (!top->redrawn && !screen_is_fresh(output, series))
			continue;
		if (!line || aggr_id_compare(&series->aggr, &line->series[0]->aggr)) {
			line = &top->lines[top->nr_lines++];
			*line = (struct top_line){ .series = &table->series[i], .rank = -INFINITY };
		}
		line->nr = &table->series[i] + 1 - line->series;
		if (series->row.index != top->columns[top->sort])
			continue;
		line->sorted = series;
		line->tie = (double)series->tick;
		if (!isnan(value))
			line->rank = top->reversed ? -value : value;
	}
	if (top->nr_lines)
		qsort(top->lines, top->nr_lines, sizeof(*top->lines), compare_lines);
}

static const char *top_heading(struct output *output, size_t column)
{
	const struct description *desc = output->desc;
	struct top *top = output->state;
	struct strbuf *name = &top->screen.scratch;
	size_t index = top->columns[column];

	if (index >= desc->nr_events)
		strbuf_string(name, output->metrics.metric[index - desc->nr_events].name);
	else if (streq(desc->events[index].name, "cpu-clock"))
		strbuf_string(name, "%CPU");
	else if (streq(desc->events[index].name, "wait-clock"))
		strbuf_string(name, "%WAIT");
	else
		strbuf_printf(name, event_is_clock(&desc->events[index]) ? "%%%s" : "%s",
			      desc->events[index].name);
	return screen_label(output);
}

/* Without the blank before it and the mark after it. Narrow screens have only short headings. */
static size_t top_width(struct output *output, size_t column)
{
	const char *heading = top_heading(output, column);
	struct screen *screen = output->state;

	return max_u64(min_u64(string_columns(heading, strlen(heading)), screen->columns / 12),
		       VALUE_WIDTH);
}

static const char *top_name(struct output *output, const struct top_line *line)
{
	const struct row *row = &line->series[0]->row;
	const char *target = row->aggr->kind == AGGR_ALL ? output->desc->target : "";
	struct screen *screen = output->state;

	if (!row->cgroup || !cgroup_label(&screen->scratch, row->cgroup, false))
		strbuf_string(&screen->scratch, row->comm ?: row->cgroup ?: target);
	/* The cpu-clock of CPUs and of the root cgroup includes idle time, which would look like load. */
	if ((*target && output->desc->target_kind == TARGET_CPUS) || streq(row->cgroup, "/"))
		strbuf_string(&screen->scratch, " (with idle)");
	return screen_label(output);
}

/* Columns come first, and always the sorted one. Names and the sparkline share the rest. */
static void top_lay_out(struct output *output, size_t shown)
{
	struct top *top = output->state;
	size_t room = top->screen.columns - (top->pids ? PID_WIDTH + 1 : 0) - 2;
	size_t spare = sub_or_zero(room, NAME_WIDTH + SPARK_WIDTH), used = 0;

	for (top->first = top->end = 0; top->end < top->nr_columns; top->end++) {
		size_t more = top_width(output, top->end) + 2;

		if (used + more > spare && top->end > top->sort)
			break;
		for (used += more; used > spare && top->first < top->end;)
			used -= top_width(output, top->first++) + 2;
	}
	room = sub_or_zero(room, used);
	top->names = NAME_WIDTH;
	for (size_t i = 0; i < shown; i++) {
		const char *name = top_name(output, &top->lines[i]);

		top->names = max_u64(top->names, string_columns(name, strlen(name)));
	}
	top->names = min_u64(top->names, max_u64(sub_or_zero(room, max_u64(room / 4, SPARK_WIDTH)),
						 NAME_WIDTH));
	top->spark = top->redrawn ? sub_or_zero(room, top->names) : SPARK_WIDTH * 2;
}

/* At most VALUE_WIDTH columns, with three digits or so. */
static void top_number(struct strbuf *text, double value)
{
	const char *prefix = "\0kMGTPE";

	for (; fabs(value) >= 999.5 && prefix[1]; prefix++)
		value /= 1000;
	strbuf_printf(text, "%.*f%.1s", value ? (fabs(value) < 9.995) + (fabs(value) < 99.95) : 0,
		      value, prefix);
}

static char top_mark(const struct row *row)
{
	if (row->flags & ROW_TROUBLE & ~ROW_INTERPOLATED || row->lost)
		return '!';
	return row_is_estimate(row) || row->status == STATUS_SCALED ? '~' : ' ';
}

static void top_end_line(struct output *output)
{
	struct top *top = output->state;

	strbuf_string(&output->text, top->redrawn ? "\033[K\n" : "\n");
}

static void top_draw_line(struct output *output, const struct top_line *line)
{
	const struct aggr_id *aggr = &line->series[0]->aggr;
	struct strbuf *text = &output->text;
	struct top *top = output->state;

	/* The idle task has no line, so a tid of 0 is a sum's, and prints as blanks. */
	if (top->pids)
		strbuf_printf(text, "%*.0u ", PID_WIDTH, aggr->tid);
	screen_name(text, top_name(output, line), top->names);
	for (size_t column = top->first; column < top->end; column++) {
		size_t start = text->length;
		char mark = ' ';

		strbuf_string(text, " -");
		for (size_t i = 0; i < line->nr; i++) {
			const struct series *series = line->series[i];

			if (series->row.index != top->columns[column] ||
			    isnan(screen_value(output, series)))
				continue;
			text->length = min_u64(text->length, start + 1);
			top_number(text, screen_value(output, series));
			if (screen_is_fresh(output, series))
				mark = top_mark(&series->row);
		}
		strbuf_align(text, start, (int)top_width(output, column) + 1);
		strbuf_char(text, mark);
	}
	strbuf_char(text, ' ');
	if (line->series[0]->row.flags & ROW_GONE)
		strbuf_string(text, "gone");
	else if (line->sorted)
		screen_sparkline(output, line->sorted, top->spark);
	top_end_line(output);
}

static void top_draw_headings(struct output *output)
{
	struct strbuf *text = &output->text;
	struct top *top = output->state;

	screen_paint(output, "1");
	if (top->pids)
		strbuf_printf(text, "%*s ", PID_WIDTH,
			      output->desc->split == PERFGROUP_SPLIT_THREADS ? "TID" : "PID");
	screen_name(text, output->desc->split == PERFGROUP_SPLIT_CGROUPS ? "CGROUP" : "NAME",
		    top->names);
	for (size_t column = top->first; column < top->end; column++) {
		size_t width = top_width(output, column), start;
		const char *heading = top_heading(output, column);
		size_t length = strlen(heading);

		while (string_columns(heading, length) > width || (heading[length] & 0xc0) == 0x80)
			length--;
		screen_paint(output, column == top->sort ? "7" : "27");
		start = text->length;
		strbuf_add(text, heading, length);
		strbuf_align(text, start, (int)width + 1);
		strbuf_string(text, heading[length] ? "…" : " ");
	}
	screen_paint(output, "0");
	strbuf_printf(text, "%s%s %s", top->end < top->nr_columns ? ">" : " ",
		      top->reversed ? "↑" : "↓", top_heading(output, top->sort));
	top_end_line(output);
}

static void top_draw(struct output *output)
{
	struct strbuf *text = &output->text;
	struct top *top = output->state;
	size_t shown;

	screen_measure(output);
	top_sort(output);
	shown = top->nr_lines;
	if (top->redrawn) {
		/* What is on the screen scrolls away. Wrapping is off, lest a line become two. */
		for (size_t i = 1; !top->has_drawn && i < top->screen.rows; i++)
			strbuf_char(text, '\n');
		strbuf_string(text, "\033[?7l\033[H");
		shown = min_u64(shown, top->screen.rows - 4);
	} else {
		top->screen.columns = SIZE_MAX / 2;
	}
	top->pids = description_is_by_task(output->desc);
	top_lay_out(output, shown);
	screen_title(output);
	top_end_line(output);
	top_draw_headings(output);
	for (size_t i = 0; i < shown; i++)
		top_draw_line(output, &top->lines[i]);
	screen_paint(output, "2");
	strbuf_printf(text, "%zu of %zu   per second, ~ estimate, ! flagged%s", shown,
		      top->nr_lines, top->redrawn ? "   < > sort, r reverse, q quit" : "");
	screen_paint(output, "0");
	top_end_line(output);
	strbuf_string(text, top->redrawn ? "\033[J\033[?7h" : "\n");
	top->has_drawn = true;
	top->stale = false;
}

/* A terminal is drawn only when the reader waits, so that a backlog of ticks costs one drawing. */
static void top_end_tick(struct output *output)
{
	screen_end_tick(output);
	if (top_is_redrawn(output))
		return;
	/* Drawing takes the tick to have ended. */
	output->ticks++;
	top_draw(output);
	output->ticks--;
}

static void top_end(struct output *output)
{
	struct top *top = output->state;

	if (top->stale || output->ticks != top->screen.ticks_shown)
		top_draw(output);
}

static void top_show(struct output *output)
{
	struct top *top = output->state;

	if (top->stale || output->interval > SCREEN_REDRAW_NS ||
	    now_ns() - top->screen.drawn_at >= SCREEN_REDRAW_NS)
		top_end(output);
}

/**
 * top_is_redrawn() - whether the output is a terminal that is drawn in place
 */
bool top_is_redrawn(const struct output *output)
{
	const struct top *top = output->state;

	return top->redrawn;
}

/**
 * top_take_key() - act on a key; whatever it is, the next outlet_flush() draws anew
 */
void top_take_key(struct output *output, char key)
{
	struct top *top = output->state;
	size_t nr = top->nr_columns;

	if (key == '<' || key == '>')
		top->sort = (top->sort + (key == '>' ? 1 : nr - 1)) % nr;
	top->reversed ^= key == 'r';
	top->stale = true;
}

const struct format format_top = {
	.name = "top",
	.state_size = sizeof(struct top),
	.traits = FORMAT_REDRAWN,
	.begin = top_begin,
	.rows = top_rows,
	.end_tick = top_end_tick,
	.show = top_show,
	.end = top_end,
};
