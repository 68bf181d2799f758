// SPDX-License-Identifier: LGPL-2.1-or-later
/* The description that kept groups and raw files carry. docs/raw-format.md defines it. */
#include <inttypes.h>
#include <limits.h>

#include "record/description.h"
#include "util/files.h"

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

/* The optional words are left out from the last that is not 0 on. */
static void write_event(struct strbuf *text, const struct description_event *event)
{
	const unsigned int optional[] = {
		event->absent,	    event->host_only,	 event->uncore,
		event->tool,	    event->refused,	 event->resolves,
		event->brace_modes, event->has_own_cpus, event->per_core
	};
	size_t nr = ARRAY_SIZE(optional);

	strbuf_string(text, "event ");
	strvec_quote(text, event->name);
	strbuf_char(text, ' ');
	strvec_quote(text, event->unit);
	strbuf_printf(text, " %.17g %u %d %d", event->scale, event->group, event->braced,
		      event->level);
	while (nr && !optional[nr - 1])
		nr--;
	for (size_t i = 0; i < nr; i++)
		strbuf_printf(text, " %u", optional[i]);
	strbuf_char(text, '\n');
}

/**
 * description_write() - append the text that description_parse() reads
 */
void description_write(const struct description *desc, struct strbuf *text)
{
	strbuf_string(text, DESCRIPTION_MAGIC);
	write_word(text, "name", desc->name);
	write_words(text, "arguments", &desc->arguments);
	write_word(text, "target", desc->target);
	strbuf_printf(text, "split %u\ninterval %" PRIu64 "\nstart %" PRIu64 "\n", desc->split,
		      desc->interval, desc->start);
	if (desc->per_cpu)
		strbuf_string(text, "per-cpu 1\n");
	if (desc->compact)
		strbuf_string(text, "compact 1\n");
	if (desc->history)
		strbuf_printf(text, "history %" PRIu64 "\n", desc->history);
	if (desc->command.nr)
		write_words(text, "command", &desc->command);
	for (size_t i = 0; i < desc->metrics.nr; i++)
		write_word(text, "metric", desc->metrics.item[i]);
	write_words(text, "cgroups", &desc->cgroups);
	write_word(text, "cgroup-regex", desc->cgroup_regex);
	for (size_t i = 0; i < desc->nr_events; i++)
		write_event(text, &desc->events[i]);
	for (size_t i = 0; i < desc->nr_groups; i++) {
		const struct description_group *group = &desc->groups[i];

		strbuf_printf(text, "group %u %d %d %d\n", group->id, group->cpu,
			      group->has_all_members, group->sampled);
	}
	if (desc->nr_present)
		strbuf_printf(text, "present %u\n", desc->nr_present);
	topology_write(&desc->topology, text);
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
	event->resolves = line_optional(ctx, line, 12, UINT8_MAX);
	event->brace_modes = line_optional(ctx, line, 13, UINT8_MAX);
	event->has_own_cpus = line_optional(ctx, line, 14, 1);
	event->per_core = line_optional(ctx, line, 15, 1);
}

static void parse_group(struct context *ctx, struct description *desc, const struct strvec *line)
{
	struct description_group *group = APPEND(ctx, desc->groups, desc->nr_groups);

	if (!group)
		return;
	group->id = line_number(ctx, line, 1, UINT32_MAX);
	group->cpu = streq(line_word(ctx, line, 2), "-1") ? -1 :
							    (int)line_number(ctx, line, 2, INT_MAX);
	group->has_all_members = line_number(ctx, line, 3, 1);
	group->sampled = line_number(ctx, line, 4, 1);
}

/* Unknown keys, and extra words, are a later version's, and are skipped. */
static void parse_line(struct context *ctx, struct description *desc, const struct strvec *line)
{
	const char *key = line->item[0];

	if (streq(key, "name"))
		desc->name = line_word(ctx, line, 1);
	else if (streq(key, "target"))
		description_set_target(desc, line_word(ctx, line, 1));
	else if (streq(key, "cgroup-regex"))
		desc->cgroup_regex = line_word(ctx, line, 1);
	else if (streq(key, "split"))
		desc->split = line_number(ctx, line, 1, PERFGROUP_SPLIT_PROCESSES);
	else if (streq(key, "per-cpu"))
		desc->per_cpu = line_number(ctx, line, 1, 1);
	else if (streq(key, "compact"))
		desc->compact = line_number(ctx, line, 1, 1);
	else if (streq(key, "history"))
		desc->history = line_number(ctx, line, 1, UINT64_MAX);
	else if (streq(key, "metric"))
		strvec_add(ctx, &desc->metrics, line_word(ctx, line, 1));
	else if (streq(key, "topology"))
		topology_parse(ctx, &desc->topology, line);
	else if (streq(key, "present"))
		desc->nr_present = line_number(ctx, line, 1, MAX_CPUS);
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

/* Whether the braces with @members are the group of event number @first. */
static bool braces_are_of(const struct description *desc, size_t first, const char *members)
{
	const struct description_event *event = &desc->events[first];

	/* Weak braces that were given up leave only their number. */
	return event->braced || (first + 1 < desc->nr_events && event[1].group == event->group &&
				 starts_with(members + strspn(members, " "), event->name));
}

/* Up to 0.2.0 only the arguments had the modifiers of braces, so those are matched to the groups. */
static void recover_brace_modes(struct description *desc)
{
	struct description_event *events = desc->events;
	size_t next = 0;

	for (size_t i = 0; i < desc->nr_events; i++) {
		if (events[i].brace_modes)
			return;
	}
	for (size_t i = 1; i < desc->arguments.nr; i++) {
		const char *at = desc->arguments.item[i];

		if (!streq(desc->arguments.item[i - 1], "-e"))
			continue;
		for (at = strchr(at, '{'); at; at = strchr(at, '{')) {
			size_t first = next;

			while (first < desc->nr_events && !braces_are_of(desc, first, at + 1))
				first++;
			at += strcspn(at, "}");
			for (next = first;
			     next < desc->nr_events && events[next].group == events[first].group;
			     next++)
				events[next].brace_modes = modes_of(at, strcspn(at, ","));
		}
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
	recover_brace_modes(desc);
	return ctx_error(ctx);
}

/**
 * description_set_target() - take the word of a "target" line, as docs/raw-format.md defines it
 */
void description_set_target(struct description *desc, const char *text)
{
	desc->target = text;
	desc->cpu_list = starts_with(text, "CPUs ") ? text + strlen("CPUs ") : NULL;
	if (desc->cpu_list || streq(text, "all CPUs"))
		desc->target_kind = TARGET_CPUS;
	else
		desc->target_kind = *text == '\'' ? TARGET_COMMAND : TARGET_TASKS;
}

/**
 * description_read_machine() - add this machine's CPUs, if a kept group or a metric may need them
 *
 * Otherwise they are left out, since a large machine has thousands of files.
 */
void description_read_machine(struct context *ctx, struct description *desc)
{
	struct cpus present = {};
	bool is_needed = desc->name;

	for (size_t i = 0; i < desc->metrics.nr; i++)
		is_needed |= !!strchr(desc->metrics.item[i], '#');
	if (!is_needed)
		return;
	topology_read(ctx, &desc->topology);
	cpus_parse(&present, file_value(ctx, sysfs_path(ctx, "devices/system/cpu/present")) ?: "");
	cpus_for_each(cpu, &present)
		desc->nr_present++;
}

/**
 * description_find_cpus() - set @cpus to those on which something can be counted
 *
 * Return: whether the target is CPUs, and not tasks.
 */
bool description_find_cpus(const struct description *desc, struct cpus *cpus)
{
	*cpus = (struct cpus){};
	if (desc->cpu_list)
		return cpus_parse(cpus, desc->cpu_list);
	memset(cpus, 0xff, sizeof(*cpus));
	return desc->target_kind == TARGET_CPUS;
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

/**
 * description_ids() - list the ids of the groups
 *
 * Return: from ctx_alloc().
 */
uint32_t *description_ids(struct context *ctx, const struct description *desc)
{
	uint32_t *ids = ctx_alloc(ctx, desc->nr_groups * sizeof(*ids));

	for (size_t i = 0; ids && i < desc->nr_groups; i++)
		ids[i] = desc->groups[i].id;
	return ids;
}
