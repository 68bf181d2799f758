// SPDX-License-Identifier: LGPL-2.1-or-later
/* The description that kept groups and raw files carry. docs/raw-format.md defines it. */
#include <inttypes.h>
#include <limits.h>

#include "lib/description.h"

static void write_word(struct strbuf *text, const char *key, const char *word)
{
	if (!word)
		return;
	strbuf_printf(text, "%s ", key);
	strvec_quote(text, word);
	strbuf_char(text, '\n');
}

static void write_words(struct strbuf *text, const char *key, const struct strvec *words)
{
	strbuf_string(text, key);
	strvec_join(text, words);
	strbuf_char(text, '\n');
}

static void write_essentials(const struct description *desc, struct strbuf *text)
{
	strbuf_string(text, DESCRIPTION_MAGIC);
	write_word(text, "name", desc->name);
	write_words(text, "arguments", &desc->arguments);
	write_word(text, "target", desc->target);
	strbuf_printf(text, "split %u\ninterval %" PRIu64 "\nstart %" PRIu64 "\n", desc->split,
		      desc->interval, desc->start);
	if (desc->per_cpu)
		strbuf_string(text, "per-cpu 1\n");
	if (desc->history)
		strbuf_printf(text, "history %" PRIu64 "\n", desc->history);
	if (desc->command.nr)
		write_words(text, "command", &desc->command);
	for (size_t i = 0; i < desc->metrics.nr; i++)
		write_word(text, "metric", desc->metrics.item[i]);
	write_words(text, "cgroups", &desc->cgroups);
	write_word(text, "cgroup-regex", desc->cgroup_regex);
	for (size_t i = 0; i < desc->nr_events; i++) {
		const struct description_event *event = &desc->events[i];

		strbuf_string(text, "event ");
		strvec_quote(text, event->name);
		strbuf_char(text, ' ');
		strvec_quote(text, event->unit);
		strbuf_printf(text, " %.17g %u %d %d", event->scale, event->group, event->braced,
			      event->level);
		if (event->absent || event->host_only || event->uncore || event->tool)
			strbuf_printf(text, " %d %d %d %u %d", event->absent, event->host_only,
				      event->uncore, event->tool, event->refused);
		strbuf_char(text, '\n');
	}
	for (size_t i = 0; i < desc->nr_groups; i++) {
		const struct description_group *group = &desc->groups[i];

		strbuf_printf(text, "group %u %d %d %d\n", group->id, group->cpu, group->whole,
			      group->sampled);
	}
}

/**
 * description_write() - append the text that description_parse() reads
 */
void description_write(const struct description *desc, struct strbuf *text)
{
	write_essentials(desc, text);
	topology_write(&desc->topology, text);
}

/**
 * description_write_kept() - description_write() for the module, into an empty @text
 *
 * A topology that the module has no room for is left out: readers then take it from sysfs.
 */
void description_write_kept(const struct description *desc, struct strbuf *text)
{
	description_write(desc, text);
	if (text->length > PERFGROUP_MAX_DESCRIPTION)
		write_essentials(desc, strbuf_reset(text));
}

static const char *line_word(struct context *ctx, const struct strvec *line, size_t index)
{
	if (index >= line->nr) {
		ctx_fail(ctx, -EINVAL, "the description's '%s' line is too short", line->item[0]);
		return "";
	}
	return line->item[index];
}

static uint64_t line_number(struct context *ctx, const struct strvec *line, size_t index,
			    uint64_t max)
{
	uint64_t value = 0;

	if (!parse_u64(line_word(ctx, line, index), 10, &value) || value > max)
		ctx_fail(ctx, -EINVAL, "the description's '%s' line has a bad value",
			 line->item[0]);
	return value;
}

/* A number that older versions lack, and that is then 0. */
static uint64_t line_optional(struct context *ctx, const struct strvec *line, size_t index,
			      uint64_t max)
{
	return index < line->nr ? line_number(ctx, line, index, max) : 0;
}

static void parse_event(struct context *ctx, struct description *desc, const struct strvec *line)
{
	struct description_event *event = APPEND(ctx, desc->events, desc->nr_events);

	if (!event)
		return;
	event->name = line_word(ctx, line, 1);
	event->unit = line_word(ctx, line, 2);
	if (!parse_double(line_word(ctx, line, 3), &event->scale) || event->scale > 1e100)
		ctx_fail(ctx, -EINVAL, "the description of %s has a bad scale", event->name);
	event->group = line_number(ctx, line, 4, INT_MAX);
	event->braced = line_number(ctx, line, 5, 1);
	event->level = line_number(ctx, line, 6, 1);
	event->absent = line_optional(ctx, line, 7, 1);
	event->host_only = line_optional(ctx, line, 8, 1);
	event->uncore = line_optional(ctx, line, 9, 1);
	event->tool = line_optional(ctx, line, 10, INT_MAX);
	event->refused = line_optional(ctx, line, 11, 1);
}

static void parse_group(struct context *ctx, struct description *desc, const struct strvec *line)
{
	struct description_group *group = APPEND(ctx, desc->groups, desc->nr_groups);

	if (!group)
		return;
	group->id = line_number(ctx, line, 1, UINT32_MAX);
	group->cpu = streq(line_word(ctx, line, 2), "-1") ? -1 :
							    (int)line_number(ctx, line, 2, INT_MAX);
	group->whole = line_number(ctx, line, 3, 1);
	group->sampled = line_number(ctx, line, 4, 1);
}

/* Unknown keys, and extra words, are a later version's, and are skipped. */
static void parse_line(struct context *ctx, struct description *desc, const struct strvec *line)
{
	const char *key = line->item[0];

	if (streq(key, "name"))
		desc->name = line_word(ctx, line, 1);
	else if (streq(key, "target"))
		desc->target = line_word(ctx, line, 1);
	else if (streq(key, "cgroup-regex"))
		desc->cgroup_regex = line_word(ctx, line, 1);
	else if (streq(key, "split"))
		desc->split = line_number(ctx, line, 1, PERFGROUP_SPLIT_PROCESSES);
	else if (streq(key, "per-cpu"))
		desc->per_cpu = line_number(ctx, line, 1, 1);
	else if (streq(key, "history"))
		desc->history = line_number(ctx, line, 1, UINT64_MAX);
	else if (streq(key, "metric"))
		strvec_add(ctx, &desc->metrics, line_word(ctx, line, 1));
	else if (streq(key, "topology"))
		topology_parse(ctx, &desc->topology, line);
	else if (streq(key, "interval"))
		desc->interval = line_number(ctx, line, 1, PERFGROUP_MAX_INTERVAL_NS);
	else if (streq(key, "start"))
		desc->start = line_number(ctx, line, 1, UINT64_MAX);
	else if (streq(key, "event"))
		parse_event(ctx, desc, line);
	else if (streq(key, "group"))
		parse_group(ctx, desc, line);
	for (size_t i = 1; i < line->nr; i++) {
		if (streq(key, "arguments"))
			strvec_add(ctx, &desc->arguments, line->item[i]);
		else if (streq(key, "command"))
			strvec_add(ctx, &desc->command, line->item[i]);
		else if (streq(key, "cgroups"))
			strvec_add(ctx, &desc->cgroups, line->item[i]);
	}
}

/**
 * description_parse() - read a description, which may come from anybody's file
 *
 * Return: 0 or a negative errno.
 */
int description_parse(struct context *ctx, struct description *desc, const char *data, size_t size)
{
	char *rest = ctx_strndup(ctx, data, size);

	*desc = (struct description){ .target = "" };
	if (!starts_with(rest, DESCRIPTION_MAGIC))
		return ctx_fail(
			ctx, -EINVAL,
			"the description is from another program, or from a newer perfgroup");
	for (char *text = next_line(&rest); text; text = next_line(&rest)) {
		struct strvec line = {};

		if (!strvec_split(ctx, &line, text) && line.nr)
			parse_line(ctx, desc, &line);
	}
	if (!desc->nr_groups)
		return ctx_fail(ctx, -EINVAL, "the description has no events");
	return ctx_error(ctx);
}

/**
 * description_is_sampled() - whether any group is sampled at overflows
 */
bool description_is_sampled(const struct description *desc)
{
	for (size_t i = 0; i < desc->nr_groups; i++) {
		if (desc->groups[i].sampled)
			return true;
	}
	return false;
}
