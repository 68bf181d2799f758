// SPDX-License-Identifier: GPL-2.0-only
/* On a terminal: a table that is redrawn in place, with a column of sparkline for each interval. */
#include "format/screen.h"

#define VALUE_WIDTH 14
#define GROUPED_VALUE_WIDTH 18
#define SHARE_WIDTH 5
#define MARGIN_WIDTH 8

struct live {
	struct screen screen;
	size_t lines; /* on the screen now */
	bool has_margins; /* some row has been an estimate, so they get a column */
};

static void live_row(struct output *output, const struct row *row)
{
	struct live *live = output->state;

	if (row->event && output->config.metric_only)
		return;
	live->has_margins |= row_is_estimate(row);
	screen_add(output, row, row->value);
}

static const char *live_label(struct output *output, const struct row *row)
{
	struct screen *screen = output->state;

	row_who(&screen->scratch, row);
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

static void live_draw_series(struct output *output, const struct series *series, size_t names,
			     size_t spark)
{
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

	if (output->ticks == screen->ticks_shown)
		return;
	screen_measure(output);
	shown = min_u64(screen->series.nr, screen->rows - 3);
	for (size_t i = 0; i < shown; i++) {
		const char *name = live_label(output, &screen->series.series[i]->row);

		names = max_u64(names, string_columns(name, strlen(name)));
	}
	names = min_u64(names, screen->columns * 2 / 5);
	spark = sub_or_zero(screen->columns - names, live_value_width(output) + SHARE_WIDTH + 2);
	spark = sub_or_zero(spark, live->has_margins ? MARGIN_WIDTH : 0);

	/* Wrapping is off meanwhile, so that a wide character cannot add a line. */
	strbuf_string(&output->text, "\033[?7l\r");
	if (live->lines)
		strbuf_printf(&output->text, "\033[%zuA", live->lines);
	live->lines = 0;
	screen_title(output);
	live_end_line(output);
	for (size_t i = 0; i < shown; i++) {
		live_draw_series(output, screen->series.series[i], names, spark);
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
	.begin = screen_begin,
	.row = live_row,
	.end_tick = screen_end_tick,
	.show = live_show,
	.end = live_draw,
};
