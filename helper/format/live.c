// SPDX-License-Identifier: GPL-2.0-only
/* On a terminal: a table that is redrawn in place, with a column of sparkline for each interval. */
#include "format/screen.h"

#define VALUE_WIDTH 14
#define GROUPED_VALUE_WIDTH 18
#define SHARE_WIDTH 5
#define MARGIN_WIDTH 8
#define RATIO_WIDTH 24

/* A terminal that leaves a graph less than this has no ratios. */
#define LEAST_SPARK_WIDTH 12

struct live {
	struct screen screen;
	size_t lines; /* on the screen now */
	struct row *rows; /* scratch: those of one aggr_id */
	bool has_ratios; /* some row has had one, so they get a column */
	bool has_margins; /* some row has been an estimate, so they get a column */
};

static void live_row(struct output *output, const struct row *row)
{
	struct live *live = output->state;

	live->has_margins |= row_is_estimate(row);
	screen_add(output, row, row->value);
}

static void live_rows(struct output *output, const struct row_set *set)
{
	struct live *live = output->state;

	for (size_t i = 0; i < set->nr; i++) {
		live->has_ratios = live->has_ratios ||
				   row_figure(output->ratios, set, &set->rows[i]).unit;
		live_row(output, &set->rows[i]);
	}
}

static const char *live_label(struct output *output, const struct row *row)
{
	struct screen *screen = output->state;

	aggr_name_for_people(&screen->scratch, row->aggr, row->comm ?: row->cgroup);
	strbuf_printf(&screen->scratch, screen->scratch.length ? " %s" : "%s", row->name);
	return screen_label(output);
}

static bool live_groups_digits(const struct output *output)
{
	return output->config.digits != DIGITS_PLAIN;
}

static int live_value_width(const struct output *output)
{
	return live_groups_digits(output) ? GROUPED_VALUE_WIDTH : VALUE_WIDTH;
}

static void live_number(struct output *output, const struct row *row, double value)
{
	struct screen *screen = output->state;

	strbuf_printf(&screen->scratch, row->is_integer || value >= 1e5 ? "%.0f" : "%.3f", value);
	if (live_groups_digits(output))
		group_digits(&screen->scratch);
	strbuf_printf(&output->text, " %s", strbuf_finish(&screen->scratch));
	strbuf_reset(&screen->scratch);
}

/* A series has only its own row, so the others of its aggr_id are taken from its neighbours. */
static void live_draw_ratio(struct output *output, size_t index)
{
	size_t most = output->desc->nr_events + output->metrics.nr, first = index;
	struct live *live = output->state;
	struct series *const *all = live->screen.series.series;
	struct strbuf *text = &output->text;
	size_t start = text->length;
	struct figure figure = {};
	struct row_set set = {};

	live->rows = live->rows ?: ctx_alloc(output->ctx, most * sizeof(*live->rows));
	set.rows = live->rows;
	while (first && !aggr_id_compare(&all[first - 1]->aggr, &all[index]->aggr))
		first--;
	for (size_t i = first; set.rows && i < live->screen.series.nr && set.nr < most &&
			       !aggr_id_compare(&all[i]->aggr, &all[index]->aggr);
	     i++) {
		if (screen_is_fresh(output, all[i]))
			set.rows[set.nr++] = all[i]->row;
	}
	if (screen_is_fresh(output, all[index]))
		figure = row_figure(output->ratios, &set, &all[index]->row);
	if (figure.unit)
		figure_print(text, strbuf_reset(&live->screen.scratch), &figure);
	strbuf_reset(&live->screen.scratch);
	strbuf_align(text, start, -RATIO_WIDTH);
}

static void live_draw_series(struct output *output, size_t index, size_t names, bool has_ratios,
			     size_t spark)
{
	const struct screen *screen = output->state;
	const struct series *series = screen->series.series[index];
	double value = screen_value(output, series);
	const struct row *row = &series->row;
	struct strbuf *text = &output->text;
	size_t start;

	screen_name(text, live_label(output, row), names);
	start = text->length;
	if (isnan(value))
		strbuf_string(text, row->has_value ? "-" : row_no_value(row));
	else
		live_number(output, row, value);
	if (*row->unit && !isnan(value)) {
		strbuf_char(text, ' ');
		strbuf_escaped(text, row->unit, ESCAPE_TERMINAL);
	}
	strbuf_align(text, start, live_value_width(output));
	start = text->length;
	if (row->event)
		strbuf_printf(text, "%d%%", (int)(100 * row_share(row)));
	strbuf_align(text, start, SHARE_WIDTH);
	strbuf_char(text, ' ');
	if (has_ratios)
		live_draw_ratio(output, index);
	screen_sparkline(output, series, spark);
	if (row_is_estimate(row) && screen_is_fresh(output, series)) {
		strbuf_char(text, ' ');
		row_margin(text, row);
	}
}

static void live_end_line(struct output *output)
{
	struct live *live = output->state;

	strbuf_string(&output->text, "\033[K\n");
	live->lines++;
}

static void live_draw(struct output *output)
{
	struct live *live = output->state;
	struct screen *screen = &live->screen;
	size_t shown, names = 0, spark;
	bool has_ratios;

	if (output->ticks == screen->ticks_shown)
		return;
	screen_measure(output);
	shown = min_u64(screen->series.nr, sub_or_zero(screen->rows, 4));
	for (size_t i = 0; i < shown; i++) {
		const char *name = live_label(output, &screen->series.series[i]->row);

		names = max_u64(names, string_columns(name, strlen(name)));
	}
	names = min_u64(names, screen->columns * 2 / 5);
	spark = sub_or_zero(screen->columns - names, live_value_width(output) + SHARE_WIDTH + 2);
	spark = sub_or_zero(spark, live->has_margins ? MARGIN_WIDTH : 0);
	has_ratios = live->has_ratios && spark >= RATIO_WIDTH + LEAST_SPARK_WIDTH;
	spark -= has_ratios ? RATIO_WIDTH : 0;

	/* Wrapping is off meanwhile, so that a wide character cannot add a line. */
	strbuf_string(&output->text, "\033[?7l\r");
	if (live->lines)
		strbuf_printf(&output->text, "\033[%zuA", live->lines);
	live->lines = 0;
	screen_title(output);
	live_end_line(output);
	strbuf_printf(&output->text, "%-*.*s%*s%*s %-*s%s", (int)names, (int)names, "event",
		      live_value_width(output), "value", SHARE_WIDTH, "ran",
		      has_ratios ? RATIO_WIDTH : 0, has_ratios ? "  ratio" : "", "history");
	live_end_line(output);
	for (size_t i = 0; i < shown; i++) {
		live_draw_series(output, i, names, has_ratios, spark);
		live_end_line(output);
	}
	if (shown < screen->series.nr) {
		strbuf_printf(&output->text, "and %zu more: a pipe gets them all",
			      screen->series.nr - shown);
		live_end_line(output);
	}
	strbuf_string(&output->text, "\033[J\033[?7h");
}

static void live_show(struct output *output)
{
	struct screen *screen = output->state;

	if (now_ns() - screen->drawn_at >= SCREEN_REDRAW_NS)
		live_draw(output);
}

const struct format format_live = {
	.name = "live",
	.state_size = sizeof(struct live),
	.traits = FORMAT_REDRAWN | FORMAT_RATIOS,
	.begin = screen_begin,
	.rows = live_rows,
	.end_tick = screen_end_tick,
	.show = live_show,
	.end = live_draw,
};
