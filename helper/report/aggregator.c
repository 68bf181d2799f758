// SPDX-License-Identifier: GPL-2.0-only
#include "report/aggregator.h"

/* One event on one line. */
struct cell {
	struct part sum;
	unsigned int parts;
	unsigned int gone;
	bool has_hole; /* some part was enabled and never ran */
	bool apart;
	double own; /* scaled by this frame's times alone */
};

static void add_part(struct cell *cell, const struct part *part, const struct delta *delta)
{
	bool whole = part->running >= part->enabled;

	cell->parts++;
	cell->sum.count += part->count;
	cell->sum.enabled += part->enabled;
	cell->sum.running += part->running;
	/* Each part is scaled by its own times, before this sum. */
	if (__builtin_add_overflow(cell->sum.scaled, part->scaled, &cell->sum.scaled))
		cell->sum.scaled = UINT64_MAX;
	if (whole)
		cell->own += (double)part->count;
	else if (part->running)
		cell->own += (double)part->count * (double)part->enabled / (double)part->running;
	cell->has_hole |= !whole && !part->running;
	cell->apart |= (!whole && !delta->real_group) || part->state > PERFGROUP_STATE_GONE;
	cell->gone += part->state == PERFGROUP_STATE_GONE || delta->flags & ROW_GONE;
	if (part->state > PERFGROUP_STATE_GONE && part->state > cell->sum.state)
		cell->sum.state = part->state;
}

static bool has_value(const struct cell *cell)
{
	return cell->parts && !cell->sum.state && (cell->sum.running || !cell->sum.enabled) &&
	       cell->sum.scaled != UINT64_MAX;
}

static enum status status_of(const struct cell *cell)
{
	if (cell->sum.state == PERFGROUP_STATE_UNSUPPORTED)
		return STATUS_NOT_SUPPORTED;
	if (cell->sum.state || cell->sum.scaled == UINT64_MAX)
		return STATUS_ERROR;
	if (cell->gone == cell->parts)
		return STATUS_GONE;
	if (!has_value(cell))
		return STATUS_NOT_COUNTED;
	return cell->sum.running < cell->sum.enabled || cell->sum.scaled != cell->sum.count ?
		       STATUS_SCALED :
		       STATUS_OK;
}

/* A group's events are neighbours. Returns the end of @first's. */
static size_t judge_group(const struct frame *frame, size_t first, bool *together)
{
	const struct layout *layout = frame->layout;
	size_t end = first;

	*together = true;
	for (; end < layout->nr_events && layout->events[end].group == layout->events[first].group;
	     end++)
		*together &= !frame->cells[end].apart;
	return end;
}

static void print_events(struct frame *frame, struct row *row)
{
	const struct layout *layout = frame->layout;
	uint32_t flags = row->flags;

	for (size_t i = 0, group_end = 0; i < layout->nr_events; i++) {
		const struct cell *cell = &frame->cells[i];

		if (i == group_end)
			group_end = judge_group(frame, i, &row->together);
		if (!cell->parts)
			continue;
		row->index = i;
		row->event = &layout->events[i];
		row->name = row->event->name;
		row->has_value = has_value(cell);
		row->is_count = row->event->scale == 1;
		row->count = cell->sum.scaled;
		row->value = (double)cell->sum.scaled * row->event->scale;
		row->raw = cell->sum.count;
		row->enabled_ns = cell->sum.enabled;
		row->running_ns = cell->sum.running;
		row->status = status_of(cell);
		/* In a stream the next interval makes up for a hole. A total has no next. */
		row->flags = flags |
			     (cell->has_hole && row->has_value && !row->tick ? ROW_PARTIAL : 0);
		output_row(frame->output, row);
	}
	row->flags = flags;
}

struct metric_reading {
	const struct frame *frame;
	struct row *row;
};

/* A row's value may carry earlier intervals, and a ratio of such values would be nonsense. */
static bool metric_value(void *data, size_t event, double *value)
{
	struct metric_reading *reading = data;
	const struct layout_event *info = &reading->frame->layout->events[event];
	const struct cell *cell = &reading->frame->cells[event];

	if (cell->sum.running < cell->sum.enabled)
		reading->row->status = STATUS_SCALED;
	reading->row->together &= !cell->apart;
	*value = (info->level ? (double)cell->sum.count : cell->own) * info->scale;
	return has_value(cell) && !cell->has_hole;
}

static void print_metrics(struct frame *frame, struct row *row)
{
	const struct output *output = frame->output;
	struct metric_reading reading = { frame, row };

	for (size_t i = 0; i < output->nr_metrics; i++) {
		row->index = frame->layout->nr_events + i;
		row->event = NULL;
		row->name = output->metrics[i].name;
		row->is_count = false;
		row->status = STATUS_OK;
		row->together = true;
		row->has_value = metric_evaluate(&output->metrics[i], metric_value, &reading,
						 (double)row->span_ns / 1e9, &row->value);
		if (!row->has_value)
			row->status = STATUS_NOT_COUNTED;
		if (row->flags & ROW_GONE)
			row->status = STATUS_GONE;
		output_row(frame->output, row);
	}
}

/* A baseline or a late sample shares a frame with its source's next, and levels do not add up. */
static bool is_superseded(struct delta *const *deltas, size_t n, size_t nr)
{
	for (size_t later = n + 1; later < nr; later++) {
		if (deltas[later]->source == deltas[n]->source)
			return true;
	}
	return false;
}

/* @row has what the whole frame shares. Returns whether anything was printed. */
static bool print_line(struct frame *frame, struct row row, struct delta *const *deltas, size_t nr)
{
	const struct layout *layout = frame->layout;
	const struct delta *last = deltas[nr - 1];
	uint64_t activity = 0, span = 0;
	size_t gone = 0;

	memset(frame->cells, 0, layout->nr_events * sizeof(*frame->cells));
	for (size_t n = 0; n < nr; n++) {
		const struct delta *delta = deltas[n];

		for (const struct part *part = delta->parts; part < delta->parts + delta->nr;
		     part++) {
			if (part->event < layout->nr_events &&
			    part->state != PERFGROUP_STATE_ABSENT &&
			    !(layout->events[part->event].level && is_superseded(deltas, n, nr)))
				add_part(&frame->cells[part->event], part, delta);
			activity |= part->count | part->enabled;
		}
		row.flags |= delta->flags;
		row.missed += delta->missed;
		row.lost += delta->lost;
		gone += !!(delta->flags & ROW_GONE);
		span = max_u64(span, delta->span);
		output_count_losses(frame->output, delta->missed, delta->lost);
	}
	if (last->line.kind == LINE_OTHER && !activity)
		return false;
	/* One CPU's leaving is not the end of a sum. A thread's last delta ends all of its own. */
	if (last->from_cpu && gone < nr)
		row.flags &= ~ROW_GONE;
	for (size_t i = 0; row.flags & ROW_GONE && i < layout->nr_events; i++)
		frame->cells[i].gone = frame->cells[i].parts;

	row.line = &last->line;
	row.ip = last->ip;
	if (row.flags & ROW_OVERFLOW)
		row.tick = last->seq;
	/* The last row of tasks can hold several samples of each. */
	if (!layout->split && (last->from_cpu || !(row.flags & ROW_GONE)))
		row.span_ns = span;
	if (last->line.kind == LINE_OTHER)
		row.flags |= ROW_OTHER;
	if (last->line.kind == LINE_CPU)
		row.flags &= ~ROW_PARTIAL;
	if (last->line.kind >= LINE_THREAD)
		*(layout->split == PERFGROUP_SPLIT_CGROUPS ? &row.cgroup : &row.comm) =
			last->line.name ?: "other";
	print_events(frame, &row);
	print_metrics(frame, &row);
	return true;
}

/* One time for the whole tick: that of its last snapshot. Accounts take none of their own. */
static uint64_t time_of(const struct frame *frame, uint64_t tick, struct delta *const *deltas,
			size_t nr)
{
	bool ticks = frame->start->flags & START_DELTAS;
	uint64_t time = 0;

	for (size_t n = 0; n < nr; n++) {
		if (!ticks || !frame->layout->split || deltas[n]->from_cpu)
			time = max_u64(time, deltas[n]->time);
	}
	time = time ?: frame->start->origin_ns + tick * frame->layout->interval;
	return max_u64(time, max_u64(frame->time, frame->start->time_ns));
}

/* @deltas are sorted by line. @tick is 0 for totals. */
void frame_print(struct frame *frame, uint64_t tick, struct delta *const *deltas, size_t nr)
{
	bool ticks = frame->start->flags & START_DELTAS, printed = false;
	uint64_t time = time_of(frame, tick, deltas, nr);
	struct row row = {
		.time_ns = time - frame->start->time_ns,
		.span_ns = time - max_u64(ticks ? frame->time : 0, frame->start->time_ns),
		.tick = ticks ? tick - frame->start->tick : 0,
		.flags = frame->extra_flags | (frame->layout->split ? ROW_ATTRIBUTED : 0),
		.run = frame->start->run,
	};
	size_t first = 0, cpus = 0;

	frame->time = time;
	for (size_t n = 0; n < nr; n++)
		cpus += deltas[n]->from_cpu;
	if (ticks && cpus < frame->online_cpus)
		row.flags |= ROW_PARTIAL;
	for (; first < nr && deltas[first]->line.kind == LINE_HIDDEN; first++) {
		frame->missed += deltas[first]->missed;
		frame->lost += deltas[first]->lost;
		row.flags |= deltas[first]->flags & (ROW_GAP | ROW_LATE | ROW_DETACHED);
		output_count_losses(frame->output, deltas[first]->missed, deltas[first]->lost);
	}
	row.missed = frame->missed;
	row.lost = frame->lost;
	for (size_t end = first; first < nr; first = end) {
		/* Overflows hold totals, and a coarse clock can give two of them one time. */
		while (end < nr && !line_compare(&deltas[first]->line, &deltas[end]->line) &&
		       (end == first || !(deltas[end]->flags & ROW_OVERFLOW)))
			end++;
		printed |= print_line(frame, row, deltas + first, end - first);
	}
	if (printed) {
		frame->missed = 0;
		frame->lost = 0;
	}
	output_end_frame(frame->output, &row);
}

void frame_init(struct frame *frame, const struct layout *layout, struct output *output,
		const struct record_start *start)
{
	*frame = (struct frame){ .layout = layout, .start = start, .output = output };
	frame->cells = xalloc(layout->nr_events * sizeof(*frame->cells));
}

void frame_free(struct frame *frame)
{
	xfree(frame->cells);
}
