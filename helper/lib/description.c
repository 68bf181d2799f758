// SPDX-License-Identifier: GPL-2.0-only
/* The description that kept groups and raw files carry. docs/raw-format.md defines it. */
#include <inttypes.h>
#include <limits.h>

#include "lib/description.h"

static void write_word(struct text *text, const char *key, const char *word)
{
	if (!word)
		return;
	text_printf(text, "%s ", key);
	words_quote(text, word);
	text_char(text, '\n');
}

static void write_words(struct text *text, const char *key, const struct words *words)
{
	text_string(text, key);
	words_join(text, words);
	text_char(text, '\n');
}

void layout_write(const struct layout *layout, struct text *text)
{
	text_string(text, LAYOUT_MAGIC);
	write_word(text, "name", layout->name);
	write_words(text, "arguments", &layout->arguments);
	write_word(text, "target", layout->target);
	text_printf(text, "split %u\ninterval %" PRIu64 "\nstart %" PRIu64 "\n", layout->split,
		    layout->interval, layout->start);
	write_words(text, "cgroups", &layout->cgroups);
	write_word(text, "cgroup-regex", layout->cgroup_regex);
	for (size_t i = 0; i < layout->nr_events; i++) {
		const struct layout_event *event = &layout->events[i];

		text_string(text, "event ");
		words_quote(text, event->name);
		text_char(text, ' ');
		words_quote(text, event->unit);
		text_printf(text, " %.17g %u %d %d\n", event->scale, event->group, event->braced,
			    event->level);
	}
	for (size_t i = 0; i < layout->nr_groups; i++) {
		const struct layout_group *group = &layout->groups[i];

		text_printf(text, "group %u %d %d %d\n", group->id, group->cpu, group->whole,
			    group->sampled);
	}
}

static const char *word(const struct words *line, size_t index)
{
	if (index >= line->nr)
		die("the description's '%s' line is too short", line->word[0]);
	return line->word[index];
}

static uint64_t number(const struct words *line, size_t index, uint64_t max)
{
	uint64_t value;

	if (!parse_u64(word(line, index), 10, &value) || value > max)
		die("the description's '%s' line has a bad value", line->word[0]);
	return value;
}

static void parse_event(struct layout *layout, const struct words *line)
{
	struct layout_event *event = APPEND(layout->events, layout->nr_events);

	event->name = word(line, 1);
	event->unit = word(line, 2);
	if (!parse_double(word(line, 3), &event->scale) || event->scale > 1e100)
		die("the description of %s has a bad scale", event->name);
	event->group = number(line, 4, INT_MAX);
	event->braced = number(line, 5, 1);
	event->level = number(line, 6, 1);
}

static void parse_group(struct layout *layout, const struct words *line)
{
	struct layout_group *group = APPEND(layout->groups, layout->nr_groups);

	group->id = number(line, 1, UINT32_MAX);
	group->cpu = streq(word(line, 2), "-1") ? -1 : (int)number(line, 2, INT_MAX);
	group->whole = number(line, 3, 1);
	group->sampled = number(line, 4, 1);
}

/* Keys and further words that it does not know are a later version's, and are skipped. */
static void parse_line(struct layout *layout, const struct words *line)
{
	const char *key = line->word[0];

	if (streq(key, "name"))
		layout->name = word(line, 1);
	else if (streq(key, "target"))
		layout->target = word(line, 1);
	else if (streq(key, "cgroup-regex"))
		layout->cgroup_regex = word(line, 1);
	else if (streq(key, "split"))
		layout->split = number(line, 1, PERFGROUP_SPLIT_CGROUPS);
	else if (streq(key, "interval"))
		layout->interval = number(line, 1, PERFGROUP_MAX_INTERVAL_NS);
	else if (streq(key, "start"))
		layout->start = number(line, 1, UINT64_MAX);
	else if (streq(key, "event"))
		parse_event(layout, line);
	else if (streq(key, "group"))
		parse_group(layout, line);
	for (size_t i = 1; i < line->nr; i++) {
		if (streq(key, "arguments"))
			words_add(&layout->arguments, line->word[i]);
		else if (streq(key, "cgroups"))
			words_add(&layout->cgroups, line->word[i]);
	}
}

void layout_parse(struct layout *layout, const char *data, size_t size)
{
	char *rest = xstrndup(data, size);

	*layout = (struct layout){ .target = "" };
	if (!starts_with(rest, LAYOUT_MAGIC))
		die("the description is from another program, or from a newer perfgroup");
	for (char *text = next_line(&rest); text; text = next_line(&rest)) {
		struct words line = {};

		words_split(&line, text);
		if (line.nr)
			parse_line(layout, &line);
	}
	if (!layout->nr_events || !layout->nr_groups)
		die("the description has no events");
}

bool layout_is_sampled(const struct layout *layout)
{
	for (size_t i = 0; i < layout->nr_groups; i++) {
		if (layout->groups[i].sampled)
			return true;
	}
	return false;
}
