// SPDX-License-Identifier: GPL-2.0-only
/* On a terminal: a table that is redrawn in place, with a column of sparkline for each interval. */
#include <sys/ioctl.h>

#include "format/format.h"
#include "report/series.h"

#define HISTORY 256
#define NO_VALUE (-1.0)
#define REDRAW_NS (60 * NS_PER_MS)
#define VALUE_WIDTH 14
#define SHARE_WIDTH 5
#define MARGIN_WIDTH 8

struct live {
	struct series_table series; /* data: the last HISTORY values, by tick */
	struct strbuf scratch;
	struct strbuf label;
	size_t lines; /* on the screen now */
	uint64_t ticks_shown;
	uint64_t drawn_at;
	bool colour;
	bool has_margins; /* some row has been an estimate, so they get a column */
};

static void live_begin(struct output *output)
{
	struct live *live = output->state;
	const char *no_color = getenv("NO_COLOR");

	live->colour = !no_color || !*no_color;
	live->scratch = STRBUF(output->ctx);
	live->label = STRBUF(output->ctx);
}

static void live_row(struct output *output, const struct row *row)
{
	struct live *live = output->state;
	struct series *series = series_update(output->ctx, &live->series, row, HISTORY);

	if (!series)
		return;
	live->has_margins |= row_is_estimate(row);
	series->tick = output->ticks;
	series->data[output->ticks % HISTORY] = row->has_value ? row->value : NO_VALUE;
}

/* A thread or cgroup without a row was idle. Anything else without one is unknown. */
static bool live_age_series(void *data, struct series *series)
{
	struct output *output = data;
	uint64_t silence = output->ticks - series->tick;
	bool idle = output->desc->split && series->row.event;

	if (silence)
		series->data[output->ticks % HISTORY] = idle ? 0 : NO_VALUE;
	return silence >= HISTORY || (silence && series->row.flags & ROW_GONE);
}

static void live_end_tick(struct output *output)
{
	struct live *live = output->state;

	series_prune(&live->series, live_age_series, output);
}

static void live_paint(struct output *output, const char *code)
{
	struct live *live = output->state;

	if (live->colour)
		strbuf_printf(&output->text, "\033[%sm", code);
}

static void live_sparkline(struct output *output, const struct series *series, size_t width)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	uint64_t first = output->ticks - min_u64(output->ticks, width);
	double top = 0;

	for (uint64_t tick = first; tick < output->ticks; tick++) {
		if (series->data[tick % HISTORY] > top)
			top = series->data[tick % HISTORY];
	}
	live_paint(output, "36");
	for (uint64_t tick = first; tick < output->ticks; tick++) {
		double value = series->data[tick % HISTORY];

		strbuf_string(&output->text,
			      value < 0 ? " " : bars[top > 0 ? (size_t)(value / top * 7.99) : 0]);
	}
	live_paint(output, "0");
}

static const char *live_label(struct output *output, const struct row *row)
{
	struct live *live = output->state;

	live->scratch.length = 0;
	row_who(&live->scratch, row);
	strbuf_printf(&live->scratch, live->scratch.length ? " %s" : "%s", row->name);
	strbuf_escaped(strbuf_reset(&live->label), strbuf_finish(&live->scratch), ESCAPE_TERMINAL);
	return strbuf_finish(&live->label);
}

static void live_draw_series(struct output *output, const struct series *series, size_t names,
			     size_t spark)
{
	double value = series->data[(output->ticks - 1) % HISTORY];
	const struct row *row = &series->row;
	const char *name = live_label(output, row);
	struct strbuf *text = &output->text;
	size_t start = text->length;

	/* The end of a long name is what tells it from its neighbours. */
	if (string_columns(name, strlen(name)) > names) {
		strbuf_string(text, "…");
		while (string_columns(name, strlen(name)) >= names || (*name & 0xc0) == 0x80)
			name++;
	}
	strbuf_string(text, name);
	strbuf_align(text, start, -(int)names);
	start = text->length;
	if (value == NO_VALUE)
		strbuf_string(text, row->has_value ? "-" : row_no_value(row));
	else
		strbuf_printf(text, row->is_integer || value >= 1e5 ? " %.0f" : " %.3f", value);
	if (row->event && *row->event->unit && value != NO_VALUE) {
		strbuf_char(text, ' ');
		strbuf_escaped(text, row->event->unit, ESCAPE_TERMINAL);
	}
	strbuf_align(text, start, VALUE_WIDTH);
	start = text->length;
	if (row->event)
		strbuf_printf(text, "%d%%", (int)(100 * row_share(row)));
	strbuf_align(text, start, SHARE_WIDTH);
	strbuf_char(text, ' ');
	live_sparkline(output, series, spark);
	if (row_is_estimate(row) && series->tick + 1 == output->ticks) {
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

static void live_draw_title(struct output *output)
{
	struct strbuf *text = &output->text;

	live_paint(output, "1");
	strbuf_printf(text, "%.1f s  ", (double)output->time_ns / 1e9);
	live_paint(output, "0");
	strbuf_printf(text, "every %g ms  missed %ju  lost %ju  ",
		      (double)output->desc->interval / 1e6, (uintmax_t)output->missed,
		      (uintmax_t)output->lost);
	strbuf_escaped(text, output->desc->name ?: output->desc->target, ESCAPE_TERMINAL);
	live_end_line(output);
}

static void live_draw(struct output *output)
{
	struct live *live = output->state;
	struct winsize size = {};
	size_t columns, shown, names = 0, spark;

	if (output->ticks == live->ticks_shown)
		return;
	ioctl(output->fd, TIOCGWINSZ, &size);
	columns = max_u64(size.ws_col ?: 80, 40);
	shown = min_u64(live->series.nr, max_u64(size.ws_row ?: 24, 4) - 3);
	for (size_t i = 0; i < shown; i++) {
		const char *name = live_label(output, &live->series.series[i]->row);

		names = max_u64(names, string_columns(name, strlen(name)));
	}
	names = min_u64(names, columns * 2 / 5);
	spark = columns - names - VALUE_WIDTH - SHARE_WIDTH - 2;
	spark = min_u64(sub_or_zero(spark, live->has_margins ? MARGIN_WIDTH : 0), HISTORY);

	/* Wrapping is off meanwhile, so that a wide character cannot add a line. */
	strbuf_string(&output->text, "\033[?7l\r");
	if (live->lines)
		strbuf_printf(&output->text, "\033[%zuA", live->lines);
	live->lines = 0;
	live_draw_title(output);
	for (size_t i = 0; i < shown; i++) {
		live_draw_series(output, live->series.series[i], names, spark);
		live_end_line(output);
	}
	if (shown < live->series.nr) {
		strbuf_printf(&output->text, "and %zu more: a pipe gets them all",
			      live->series.nr - shown);
		live_end_line(output);
	}
	strbuf_string(&output->text, "\033[J\033[?7h");
	live->ticks_shown = output->ticks;
	live->drawn_at = now_ns();
}

static void live_show(struct output *output)
{
	struct live *live = output->state;

	if (now_ns() - live->drawn_at >= REDRAW_NS)
		live_draw(output);
}

const struct format format_live = {
	.name = "live",
	.state_size = sizeof(struct live),
	.begin = live_begin,
	.row = live_row,
	.end_tick = live_end_tick,
	.show = live_show,
	.end = live_draw,
};
