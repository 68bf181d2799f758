// SPDX-License-Identifier: GPL-2.0-only
/* On a terminal: a table that is redrawn in place, with a column of sparkline for each interval. */
#include <sys/ioctl.h>

#include "format/output.h"

#define HISTORY 256
#define NO_VALUE (-1.0)
#define REDRAW_NS (60 * NS_PER_MS)
#define VALUE_WIDTH 14
#define SHARE_WIDTH 5

static struct {
	size_t lines; /* on the screen now */
	uint64_t drawn_at;
	bool colour;
} screen;

static void live_begin(struct output *output)
{
	const char *no_color = getenv("NO_COLOR");

	screen.colour = !no_color || !*no_color;
}

static void live_row(struct output *output, const struct row *row)
{
	struct series *series = series_update(&output->series, row, HISTORY);

	series->frame = output->frames;
	series->data[output->frames % HISTORY] = row->has_value ? row->value : NO_VALUE;
}

/* A thread or cgroup without a row was idle. Anything else without one is unknown. */
static void live_end_frame(struct output *output, const struct row *shared)
{
	for (size_t i = output->series.nr; i--;) {
		struct series *series = output->series.series[i];
		uint64_t silence = output->frames - series->frame;
		bool idle = output->layout->split && series->row.event;

		if (silence)
			series->data[output->frames % HISTORY] = idle ? 0 : NO_VALUE;
		if (silence >= HISTORY || (silence && series->row.flags & ROW_GONE))
			series_remove(&output->series, i);
	}
}

static void paint(struct text *text, const char *code)
{
	if (screen.colour)
		text_printf(text, "\033[%sm", code);
}

static void sparkline(struct output *output, const struct series *series, size_t width)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	uint64_t first = output->frames - min_u64(output->frames, width);
	double top = 0;

	for (uint64_t frame = first; frame < output->frames; frame++) {
		if (series->data[frame % HISTORY] > top)
			top = series->data[frame % HISTORY];
	}
	paint(&output->text, "36");
	for (uint64_t frame = first; frame < output->frames; frame++) {
		double value = series->data[frame % HISTORY];

		text_string(&output->text,
			    value < 0 ? " " : bars[top > 0 ? (size_t)(value / top * 7.99) : 0]);
	}
	paint(&output->text, "0");
}

static const char *label(struct output *output, const struct row *row)
{
	static struct text text;

	output->scratch.length = 0;
	row_who(&output->scratch, row);
	text_printf(&output->scratch, output->scratch.length ? " %s" : "%s", row->name);
	text.length = 0;
	text_escaped(&text, output->scratch.data, ESCAPE_TERMINAL);
	return text_finish(&text);
}

static void draw_series(struct output *output, const struct series *series, size_t names,
			size_t spark)
{
	double value = series->data[(output->frames - 1) % HISTORY];
	const struct row *row = &series->row;
	const char *name = label(output, row);
	struct text *text = &output->text;
	size_t start = text->length;

	/* The end of a long name is what tells it from its neighbours. */
	if (text_columns(name, strlen(name)) > names) {
		text_string(text, "…");
		while (text_columns(name, strlen(name)) >= names || (*name & 0xc0) == 0x80)
			name++;
	}
	text_string(text, name);
	text_align(text, start, -(int)names);
	start = text->length;
	if (value == NO_VALUE)
		text_string(text, row->has_value ? "-" : row_no_value(row));
	else
		text_printf(text, row->is_count || value >= 1e5 ? " %.0f" : " %.3f", value);
	if (row->event && *row->event->unit && value != NO_VALUE) {
		text_char(text, ' ');
		text_escaped(text, row->event->unit, ESCAPE_TERMINAL);
	}
	text_align(text, start, VALUE_WIDTH);
	start = text->length;
	if (row->event)
		text_printf(text, "%d%%", (int)(100 * row_share(row)));
	text_align(text, start, SHARE_WIDTH);
	text_char(text, ' ');
	sparkline(output, series, spark);
}

static void end_line(struct text *text)
{
	text_string(text, "\033[K\n");
	screen.lines++;
}

static void draw_title(struct output *output)
{
	struct text *text = &output->text;

	paint(text, "1");
	text_printf(text, "%.1f s  ", (double)output->time_ns / 1e9);
	paint(text, "0");
	text_printf(text, "every %g ms  missed %ju  lost %ju  ",
		    (double)output->layout->interval / 1e6, (uintmax_t)output->missed,
		    (uintmax_t)output->lost);
	text_escaped(text, output->layout->name ?: output->layout->target, ESCAPE_TERMINAL);
	end_line(text);
}

static void draw(struct output *output)
{
	struct winsize size = {};
	size_t columns, shown, names = 0, spark;

	if (output->frames == output->frames_shown)
		return;
	ioctl(output->fd, TIOCGWINSZ, &size);
	columns = max_u64(size.ws_col ?: 80, 40);
	shown = min_u64(output->series.nr, max_u64(size.ws_row ?: 24, 4) - 3);
	for (size_t i = 0; i < shown; i++) {
		const char *name = label(output, &output->series.series[i]->row);

		names = max_u64(names, text_columns(name, strlen(name)));
	}
	names = min_u64(names, columns * 2 / 5);
	spark = min_u64(columns - names - VALUE_WIDTH - SHARE_WIDTH - 2, HISTORY);

	/* Wrapping is off meanwhile, so that a wide character cannot add a line. */
	text_string(&output->text, "\033[?7l\r");
	if (screen.lines)
		text_printf(&output->text, "\033[%zuA", screen.lines);
	screen.lines = 0;
	draw_title(output);
	for (size_t i = 0; i < shown; i++) {
		draw_series(output, output->series.series[i], names, spark);
		end_line(&output->text);
	}
	if (shown < output->series.nr) {
		text_printf(&output->text, "and %zu more: a pipe gets them all",
			    output->series.nr - shown);
		end_line(&output->text);
	}
	text_string(&output->text, "\033[J\033[?7h");
	output->frames_shown = output->frames;
	screen.drawn_at = now_ns();
}

static void live_show(struct output *output)
{
	if (now_ns() - screen.drawn_at >= REDRAW_NS)
		draw(output);
}

const struct format format_live = {
	.name = "live",
	.begin = live_begin,
	.row = live_row,
	.end_frame = live_end_frame,
	.show = live_show,
	.end = draw,
};
