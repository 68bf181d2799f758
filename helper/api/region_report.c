// SPDX-License-Identifier: LGPL-2.1-or-later
/* The regions of some threads, as a table or as JSON. */
#include <math.h>

#include "api/c_locale.h"
#include "api/region.h"

/* Recursion can nest regions deeper than any line is wide. */
#define MAX_INDENT 16

#define NUMBER_WIDTH 15

/* One event in one region, in the event's unit. What is not known is a NaN. */
struct line {
	const struct perfgroup_self *self;
	const struct region *region;
	const struct perfgroup_event *event;
	const struct region_sum *sum;
	enum perfgroup_count_state state;
	double total, min, max, inside, nested;
};

static const char *const state_names[] = {
	[PERFGROUP_COUNT_OK] = "ok",
	[PERFGROUP_COUNT_SCALED] = "scaled",
	[PERFGROUP_COUNT_NOT_COUNTED] = "not counted",
	[PERFGROUP_COUNT_ERROR] = "error",
};

/* The next region in the order of the tree, or NULL. */
static const struct region *region_next(const struct region *region)
{
	if (region->first_child)
		return region->first_child;
	while (region && !region->next_sibling)
		region = region->parent;
	return region ? region->next_sibling : NULL;
}

#define regions_for_each(region, regions)                                        \
	for (const struct region *region = region_next((regions)->root); region; \
	     region = region_next(region))

static double in_unit(const struct perfgroup_event *event, uint64_t count)
{
	return count == REGION_UNKNOWN ? NAN : (double)count * event->scale;
}

static struct line line_of(const struct perfgroup_self *self, const struct region *region,
			   size_t index)
{
	const struct perfgroup_event *event = &self->events[index];
	const struct region_sum *sum = &region->sums[index];
	struct perfgroup_count total = sum->total;
	struct line line = {
		.self = self,
		.region = region,
		.event = event,
		.sum = sum,
		.total = NAN,
		.min = in_unit(event, sum->min),
		.max = in_unit(event, sum->exact_calls ? sum->max : REGION_UNKNOWN),
		.inside = in_unit(event, self->regions->costs[index].inside),
		.nested = in_unit(event, self->regions->costs[index].nested),
	};

	count_scale(&total);
	if (sum->total.state == PERFGROUP_COUNT_ERROR)
		line.state = PERFGROUP_COUNT_ERROR;
	else
		line.state = region->calls ? total.state : PERFGROUP_COUNT_NOT_COUNTED;
	if (line.state == PERFGROUP_COUNT_OK || line.state == PERFGROUP_COUNT_SCALED)
		line.total = in_unit(event, total.scaled);
	return line;
}

static void json_number(struct strbuf *text, const char *key, double number)
{
	strbuf_printf(text, ",\"%s\":", key);
	if (isfinite(number))
		strbuf_double(text, number);
	else
		strbuf_string(text, "null");
}

static void json_integer(struct strbuf *text, const char *key, uint64_t number)
{
	strbuf_printf(text, ",\"%s\":%ju", key, (uintmax_t)number);
}

static void json_string(struct strbuf *text, const char *key, const char *string)
{
	strbuf_printf(text, ",\"%s\":", key);
	strbuf_json(text, string);
}

static void json_line(struct strbuf *text, const struct line *line)
{
	const struct region *region = line->region;

	strbuf_printf(text, "{\"tid\":%d", line->self->tid);
	json_string(text, "comm", line->self->comm);
	json_string(text, "region", region->name);
	json_integer(text, "id", region->id);
	json_number(text, "parent", region->depth > 1 ? (double)region->parent->id : NAN);
	json_integer(text, "calls", region->calls);
	json_string(text, "event", line->event->name);
	json_string(text, "unit", *line->event->unit ? line->event->unit : NULL);
	json_number(text, "total", line->total);
	json_number(text, "min", line->min);
	json_number(text, "max", line->max);
	json_integer(text, "exact_calls", line->sum->exact_calls);
	json_integer(text, "raw", line->sum->total.count);
	json_integer(text, "enabled_ns", line->sum->total.enabled_ns);
	json_integer(text, "running_ns", line->sum->total.running_ns);
	json_string(text, "status", state_names[line->state]);
	json_number(text, "cost", line->inside);
	json_number(text, "nested_cost", line->nested);
	strbuf_string(text, "}\n");
}

static void json_thread(struct strbuf *text, const struct perfgroup_self *self)
{
	regions_for_each(region, self->regions)
	{
		for (size_t i = 0; i < self->nr_events; i++) {
			struct line line = line_of(self, region, i);

			json_line(text, &line);
		}
	}
}

static void table_number(struct strbuf *text, const struct perfgroup_event *event, double number)
{
	if (isnan(number))
		strbuf_printf(text, " %*s", NUMBER_WIDTH, "-");
	else
		strbuf_printf(text, " %*.*f", NUMBER_WIDTH, event->scale == 1 ? 0 : 6, number);
}

static void table_event(struct strbuf *text, const struct perfgroup_event *event)
{
	strbuf_string(text, "  ");
	strbuf_escaped(text, event->name, ESCAPE_TERMINAL);
	if (*event->unit) {
		strbuf_string(text, ", in ");
		strbuf_escaped(text, event->unit, ESCAPE_TERMINAL);
	}
}

/* Appends the indented name, padded to @width, and returns the columns that it needs. */
static size_t table_name(struct strbuf *text, const char *name, size_t depth, size_t width)
{
	size_t start = text->length, columns;

	strbuf_pad(text, 0, 2 * min_u64(depth - 1, MAX_INDENT));
	strbuf_escaped(text, name, ESCAPE_TERMINAL);
	columns = string_columns(text->data + start, text->length - start);
	strbuf_pad(text, columns, width);
	return columns;
}

static void table_line(struct strbuf *text, const struct line *line)
{
	const struct perfgroup_count *total = &line->sum->total;

	table_number(text, line->event, line->total);
	table_number(text, line->event, line->total / (double)max_u64(line->region->calls, 1));
	table_number(text, line->event, line->min);
	table_number(text, line->event, line->max);
	table_event(text, line->event);
	if (line->state == PERFGROUP_COUNT_SCALED)
		strbuf_printf(text, " (scaled from %.2f%%)",
			      100 * (double)total->running_ns / (double)total->enabled_ns);
	else if (line->state != PERFGROUP_COUNT_OK)
		strbuf_printf(text, " (%s)", state_names[line->state]);
	strbuf_char(text, '\n');
}

static void table_costs(struct strbuf *text, const struct perfgroup_self *self, uint64_t calls)
{
	strbuf_printf(text, "\n%ju of %ju calls were read by system call",
		      (uintmax_t)self->regions->syscall_calls, (uintmax_t)calls);
	if (self->why_syscall)
		strbuf_printf(text, ": %s", self->why_syscall);
	strbuf_printf(text, ".\nThe figures include the cost of measuring, which is at least:\n");
	strbuf_printf(text, " %*s %*s\n", NUMBER_WIDTH, "each call", NUMBER_WIDTH, "a nested call");
	for (size_t i = 0; i < self->nr_events; i++) {
		const struct perfgroup_event *event = &self->events[i];

		table_number(text, event, in_unit(event, self->regions->costs[i].inside));
		table_number(text, event, in_unit(event, self->regions->costs[i].nested));
		table_event(text, event);
		strbuf_char(text, '\n');
	}
}

static void table_thread(struct strbuf *text, const struct perfgroup_self *self)
{
	size_t width = strlen("region");
	uint64_t calls = 0;

	strbuf_printf(text, "%sthread %d (", text->length ? "\n" : "", self->tid);
	strbuf_escaped(text, self->comm, ESCAPE_TERMINAL);
	strbuf_string(text, self->regions ? ")\n" : ") has entered no region\n");
	if (!self->regions || ctx_error(text->ctx))
		return;
	regions_for_each(region, self->regions)
	{
		size_t length = text->length;

		width = max_u64(width, table_name(text, region->name, region->depth, 0));
		text->length = length;
		calls += region->calls;
	}
	table_name(text, "region", 1, width);
	strbuf_printf(text, " %10s %*s %*s %*s %*s  event\n", "calls", NUMBER_WIDTH, "total",
		      NUMBER_WIDTH, "mean", NUMBER_WIDTH, "min", NUMBER_WIDTH, "max");
	regions_for_each(region, self->regions)
	{
		table_name(text, region->name, region->depth, width);
		strbuf_printf(text, " %10ju", (uintmax_t)region->calls);
		for (size_t i = 0; i < self->nr_events; i++) {
			struct line line = line_of(self, region, i);

			strbuf_pad(text, 0, i ? width + 11 : 0);
			table_line(text, &line);
		}
	}
	table_costs(text, self, calls);
}

int perfgroup_region_report(struct perfgroup_self *const *selves, size_t nr, unsigned int format,
			    char **text)
{
	int error = format > PERFGROUP_REPORT_JSON ? -EINVAL : 0;
	struct strbuf report;
	locale_t locale;

	*text = NULL;
	for (size_t i = 0; i < nr && !error; i++)
		error = self_check(selves[i]);
	if (error)
		return error;
	/* A context of its own, so that no handle is written to. */
	report = STRBUF(ctx_new(NULL, NULL));
	if (!report.ctx)
		return -ENOMEM;
	locale = c_locale_enter();
	for (size_t i = 0; i < nr; i++) {
		if (format == PERFGROUP_REPORT_TABLE)
			table_thread(&report, selves[i]);
		else if (selves[i]->regions)
			json_thread(&report, selves[i]);
	}
	c_locale_leave(locale);
	strbuf_char(&report, '\0');
	if (!ctx_error(report.ctx))
		*text = strdup(report.data);
	ctx_free(report.ctx);
	return *text ? 0 : -ENOMEM;
}
