// SPDX-License-Identifier: GPL-2.0-only
#include <sys/ioctl.h>

#include "format/screen.h"

/* A container's id in hexadecimal digits, and how many of them "docker ps" shows. */

/**
 * screen_begin() - &format.begin
 */
void screen_begin(struct output *output)
{
	struct screen *screen = output->state;
	const char *no_color = getenv("NO_COLOR");

	screen->colour = !no_color || !*no_color;
	screen->scratch = STRBUF(output->ctx);
	screen->label = STRBUF(output->ctx);
}

/**
 * screen_add() - make @row its series' latest, and have it drawn as @value if it has one
 */
void screen_add(struct output *output, const struct row *row, double value)
{
	struct screen *screen = output->state;
	struct series *series = series_update(output->ctx, &screen->series, row, SCREEN_HISTORY);

	if (!series)
		return;
	series->tick = output->ticks;
	series->data[output->ticks % SCREEN_HISTORY] = row->has_value ? value : NAN;
}

/* A thread or cgroup without a row was idle. Anything else without one is unknown. */
static bool screen_age_series(void *data, struct series *series)
{
	struct output *output = data;
	uint64_t silence = output->ticks - series->tick;
	bool idle = output->desc->split && series->row.event;

	if (silence)
		series->data[output->ticks % SCREEN_HISTORY] = idle ? 0 : NAN;
	return silence >= SCREEN_HISTORY || (silence && series->row.flags & ROW_GONE);
}

/**
 * screen_end_tick() - &format.end_tick
 */
void screen_end_tick(struct output *output)
{
	struct screen *screen = output->state;

	series_prune(&screen->series, screen_age_series, output);
}

/**
 * screen_measure() - start a drawing of the latest tick, by finding the terminal's size
 */
void screen_measure(struct output *output)
{
	struct screen *screen = output->state;
	struct winsize size = {};

	ioctl(output->fd, TIOCGWINSZ, &size);
	screen->columns = max_u64(size.ws_col ?: 80, 40);
	screen->rows = max_u64(size.ws_row ?: 24, 4);
	screen->ticks_shown = output->ticks;
	screen->drawn_at = now_ns();
}

/**
 * screen_paint() - set a colour or style by its SGR @code, unless those are off
 */
void screen_paint(struct output *output, const char *code)
{
	struct screen *screen = output->state;

	if (screen->colour)
		strbuf_printf(&output->text, "\033[%sm", code);
}

/**
 * screen_title() - draw the time, the losses and what is counted
 */
void screen_title(struct output *output)
{
	struct strbuf *text = &output->text;

	screen_paint(output, "1");
	strbuf_printf(text, "%.1f s  ", (double)output->time_ns / 1e9);
	screen_paint(output, "0");
	strbuf_printf(text, "every %g ms  missed %ju  lost %ju  ", (double)output->interval / 1e6,
		      (uintmax_t)output->missed, (uintmax_t)output->lost);
	strbuf_escaped(text, output->desc->name ?: output->desc->target, ESCAPE_TERMINAL);
}

/**
 * screen_sparkline() - draw a series' last @width values, scaled to the largest of them
 */
void screen_sparkline(struct output *output, const struct series *series, size_t width)
{
	static const char bars[][4] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	uint64_t first = output->ticks - min_u64(output->ticks, min_u64(width, SCREEN_HISTORY));
	double top = 0;

	for (uint64_t tick = first; tick < output->ticks; tick++) {
		if (series->data[tick % SCREEN_HISTORY] > top)
			top = series->data[tick % SCREEN_HISTORY];
	}
	screen_paint(output, "36");
	for (uint64_t tick = first; tick < output->ticks; tick++) {
		double value = series->data[tick % SCREEN_HISTORY];

		strbuf_string(&output->text,
			      value >= 0 ? bars[top > 0 ? (size_t)(value / top * 7.99) : 0] : " ");
	}
	screen_paint(output, "0");
}

/**
 * screen_label() - take the name that is in &screen.scratch, and make it fit to be shown
 *
 * Return: it, until the next call.
 */
const char *screen_label(struct output *output)
{
	struct screen *screen = output->state;

	strbuf_escaped(strbuf_reset(&screen->label), strbuf_finish(&screen->scratch),
		       ESCAPE_TERMINAL);
	strbuf_reset(&screen->scratch);
	return strbuf_finish(&screen->label);
}

/**
 * screen_name() - append a label in exactly @width columns
 */
void screen_name(struct strbuf *text, const char *name, size_t width)
{
	size_t start = text->length;

	/* The end of a long name is what tells it from its neighbours. */
	if (string_columns(name, strlen(name)) > width) {
		strbuf_string(text, "…");
		while (string_columns(name, strlen(name)) >= width || (*name & 0xc0) == 0x80)
			name++;
	}
	strbuf_string(text, name);
	strbuf_align(text, start, -(int)width);
}
