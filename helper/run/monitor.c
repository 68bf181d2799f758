// SPDX-License-Identifier: GPL-2.0-only
/*
 * No module can reach resctrl, so the command reads it: when counting starts and stops, and at the
 * module's ticks. Each reading becomes a record, and rows/resctrl.c adds it to its tick.
 */
#include "event/resctrl.h"
#include "record/clock.h"
#include "run/monitor.h"
#include "run/monitor_groups.h"
#include "util/files.h"

/* It is read at least this often, to notice resets, removed groups and moved threads. */
#define LOOK_NS (100 * NS_PER_MS)

/* One group's counter in one cache. */
struct counter_file {
	char *path;
	size_t figure; /* that it adds to */
	uint64_t last; /* its latest number */
	bool has_last;
	bool is_listed; /* in the present reading */
};

/* What a reading has found, of one event in one cache. */
struct figure_state {
	uint64_t cache;
	unsigned int nr_good, nr_bad; /* files */
};

struct monitor {
	struct context *ctx;
	struct reader *reader;
	struct monitor_groups groups; /* none for the whole host */
	bool wanted[NR_RESCTRL_TOOLS];
	bool said_bad[NR_RESCTRL_TOOLS];
	bool is_on;
	bool has_started;
	uint64_t read_at; /* clock_host_ns() at the end of the last reading */
	uint64_t looked_at; /* likewise, at the groups' threads */
	struct resctrl_figure *figures;
	struct figure_state *states; /* by figure */
	size_t nr_figures;
	struct counter_file *files;
	size_t nr_files;
	struct strvec others; /* the host's monitoring groups, at the last reading */
	size_t next_file; /* they are found in the same order each time */
};

/* A CPU that is behind an L3 cache. */
static uint16_t cache_find_cpu(struct context *ctx, uint64_t cache)
{
	struct cpus online;

	cpus_online(ctx, &online);
	cpus_for_each(cpu, &online) {
		const char *caches = sysfs_path(ctx, "devices/system/cpu/cpu%d/cache", cpu);
		const char *level;
		uint64_t id;

		for (int n = 0;
		     (level = file_value(ctx, ctx_printf(ctx, "%s/index%d/level", caches, n)));
		     n++) {
			if (streq(level, "3") &&
			    parse_u64(
				    file_value(ctx, ctx_printf(ctx, "%s/index%d/id", caches, n)) ?:
												   "",
				    10, &id) &&
			    id == cache)
				return cpu;
		}
	}
	return RESCTRL_NO_CPU;
}

/* Returns its index, which is valid unless there is a failure. */
static size_t monitor_find_figure(struct monitor *monitor, enum event_tool tool, uint64_t cache)
{
	struct resctrl_figure figure = { .tool = tool, .cpu = RESCTRL_NO_CPU };
	size_t nr = monitor->nr_figures;

	for (size_t i = 0; i < nr; i++) {
		if (monitor->states[i].cache != cache)
			continue;
		if (monitor->figures[i].tool == tool)
			return i;
		figure.cpu = monitor->figures[i].cpu;
	}
	if (figure.cpu == RESCTRL_NO_CPU)
		figure.cpu = cache_find_cpu(monitor->ctx, cache);
	PUSH(monitor->ctx, monitor->states, nr, (struct figure_state){ cache });
	if (!ctx_error(monitor->ctx))
		PUSH(monitor->ctx, monitor->figures, monitor->nr_figures, figure);
	return nr - 1;
}

/* NULL with the failure recorded. A group's counters start from 0 when it is made. */
static struct counter_file *monitor_find_file(struct monitor *monitor, const char *path,
					      enum event_tool tool, uint64_t cache)
{
	struct counter_file file = { .has_last = monitor->has_started || monitor->groups.nr };

	for (size_t tries = 0; tries < monitor->nr_files; tries++) {
		struct counter_file *known =
			&monitor->files[monitor->next_file++ % monitor->nr_files];

		if (streq(known->path, path))
			return known;
	}
	file.path = ctx_strdup(monitor->ctx, path);
	file.figure = monitor_find_figure(monitor, tool, cache);
	PUSH(monitor->ctx, monitor->files, monitor->nr_files, file);
	return ctx_error(monitor->ctx) ? NULL : &monitor->files[monitor->nr_files - 1];
}

/* The kernel undoes the hardware's wraps, so a counter that falls has been reset. */
static void monitor_take_number(struct monitor *monitor, struct counter_file *file, uint64_t number)
{
	struct resctrl_figure *figure = &monitor->figures[file->figure];

	monitor->states[file->figure].nr_good++;
	if (figure->tool == TOOL_LLC_OCCUPANCY)
		figure->value += number;
	else if (monitor->is_on && file->has_last && number >= file->last)
		figure->value += number - file->last;
	else if (monitor->is_on)
		figure->flags |= RESCTRL_GAP;
	file->last = number;
	file->has_last = true;
}

static void monitor_read_file(struct monitor *monitor, const char *directory, enum event_tool tool,
			      uint64_t cache)
{
	struct context *ctx = monitor->ctx;
	char *path = ctx_printf(ctx, "%s/%s", directory, resctrl_file(tool));
	struct counter_file *file = monitor_find_file(monitor, path, tool, cache);
	bool *said_bad = &monitor->said_bad[tool - TOOL_LLC_OCCUPANCY];
	struct strbuf text = STRBUF(ctx);
	const char *word = file_read(path, 64, &text) ? strtok(text.data, "\n") : strerror(errno);
	uint64_t number;

	if (file && parse_u64(word ?: "", 10, &number)) {
		monitor_take_number(monitor, file, number);
	} else if (file) {
		monitor->states[file->figure].nr_bad++;
		/* Such a counter starts again from 0, which some kernels take for a wrap. */
		file->has_last &= !file->last;
		if (!*said_bad && monitor->is_on)
			ctx_note(ctx,
				 "%s reads '%s', so rows that need it are not counted, or partial",
				 path, word ?: "");
		*said_bad |= monitor->is_on;
	}
	if (file)
		file->is_listed = true;
	strbuf_release(&text);
	string_release(path);
}

/* With sub-NUMA clusters, each mon_L3_* has the sum of the directories in it. */
static void monitor_read_group(struct monitor *monitor, const char *group)
{
	struct context *ctx = monitor->ctx;
	char *data = ctx_printf(ctx, "%s/mon_data", group);
	struct strvec caches = file_list(ctx, data);

	for (size_t i = 0; i < caches.nr; i++) {
		char *directory = ctx_printf(ctx, "%s/%s", data, caches.item[i]);
		uint64_t cache = 0;
		bool is_l3 = starts_with(caches.item[i], "mon_L3_") &&
			     parse_u64(caches.item[i] + strlen("mon_L3_"), 10, &cache);

		for (unsigned int n = 0; is_l3 && n < NR_RESCTRL_TOOLS; n++) {
			if (monitor->wanted[n])
				monitor_read_file(monitor, directory, TOOL_LLC_OCCUPANCY + n,
						  cache);
		}
		string_release(directory);
	}
	strvec_release(&caches);
	string_release(data);
}

/* Reads it, and appends the paths of its monitoring groups to @others. */
static void monitor_read_control(struct monitor *monitor, const char *control,
				 struct strvec *others)
{
	struct context *ctx = monitor->ctx;
	char *directory = ctx_printf(ctx, "%s/mon_groups", control);
	struct strvec names;

	monitor_read_group(monitor, control);
	names = file_list(ctx, directory);
	for (size_t i = 0; i < names.nr; i++) {
		char *path = ctx_printf(ctx, "%s/%s", directory, names.item[i]);

		strvec_add(ctx, others, path);
		string_release(path);
	}
	strvec_release(&names);
	string_release(directory);
}

/*
 * A control group's files include its monitoring groups, and the root's no other control group.
 * So a monitoring group that is removed takes all its counts out of them, whether or not they fall.
 */
static void monitor_read_host(struct monitor *monitor)
{
	struct strvec controls = file_list(monitor->ctx, monitor->groups.root), others = {};
	bool has_lost = false;

	monitor_read_control(monitor, monitor->groups.root, &others);
	for (size_t i = 0; i < controls.nr; i++) {
		char *control =
			ctx_printf(monitor->ctx, "%s/%s", monitor->groups.root, controls.item[i]);

		monitor_read_control(monitor, control, &others);
		string_release(control);
	}
	for (size_t i = 0; monitor->is_on && i < monitor->others.nr; i++)
		has_lost |= !strvec_has(&others, monitor->others.item[i]);
	for (size_t i = 0; has_lost && i < monitor->nr_figures; i++) {
		if (monitor->figures[i].tool != TOOL_LLC_OCCUPANCY)
			monitor->figures[i].flags |= RESCTRL_GAP;
	}
	strvec_release(&controls);
	strvec_release(&monitor->others);
	monitor->others = others;
}

/* A group that has been removed, or a cache whose CPUs are offline, takes its last counts along. */
static void monitor_drop_vanished(struct monitor *monitor)
{
	size_t nr = 0;

	for (struct counter_file *file = monitor->files;
	     file && file < monitor->files + monitor->nr_files; file++) {
		struct resctrl_figure *figure = &monitor->figures[file->figure];

		if (file->is_listed) {
			file->is_listed = false;
			monitor->files[nr++] = *file;
			continue;
		}
		if (monitor->is_on && figure->tool != TOOL_LLC_OCCUPANCY)
			figure->flags |= RESCTRL_GAP;
		string_release(file->path);
	}
	monitor->nr_files = nr;
}

static void monitor_read(struct monitor *monitor, bool is_last)
{
	bool is_true = true;

	for (size_t i = 0; i < monitor->nr_figures; i++) {
		monitor->states[i].nr_good = monitor->states[i].nr_bad = 0;
		if (monitor->figures[i].tool == TOOL_LLC_OCCUPANCY)
			monitor->figures[i].value = 0;
	}
	for (size_t i = 0; i < monitor->groups.nr; i++)
		monitor_read_group(monitor, monitor->groups.group[i].path);
	if (!monitor->groups.nr)
		monitor_read_host(monitor);
	/* Afterwards, so that a reading that is held up between two files does not seem on time. */
	monitor->read_at = clock_host_ns(monitor->ctx);
	if (ctx_error(monitor->ctx))
		return;
	monitor_drop_vanished(monitor);
	monitor->has_started = true;
	if (is_last || monitor->groups.strays.nr ||
	    monitor->read_at - monitor->looked_at >= LOOK_NS / 2) {
		is_true = monitor_groups_are_true(&monitor->groups) || !monitor->is_on;
		monitor->looked_at = monitor->read_at;
	}
	for (size_t i = 0; i < monitor->nr_figures; i++) {
		const struct figure_state *state = &monitor->states[i];
		struct resctrl_figure *figure = &monitor->figures[i];

		figure->flags &= RESCTRL_EVENTS;
		figure->flags |= (is_true ? 0 : RESCTRL_STRAYED) |
				 (!state->nr_good ? RESCTRL_UNAVAILABLE :
				  state->nr_bad	  ? RESCTRL_PARTIAL :
						    0);
	}
}

static void monitor_pass(struct monitor *monitor)
{
	struct strbuf record = STRBUF(monitor->ctx);

	strbuf_add(&record, &monitor->read_at, sizeof(monitor->read_at));
	for (size_t i = 0; i < monitor->nr_figures; i++) {
		strbuf_add(&record, &monitor->figures[i], sizeof(*monitor->figures));
		monitor->figures[i].flags = 0;
	}
	if (!ctx_error(monitor->ctx))
		reader_pass(monitor->reader, RECORD_RESCTRL, record.data, record.length);
	strbuf_release(&record);
}

/**
 * monitor_switch() - start or stop counting, as the groups do
 */
void monitor_switch(struct monitor *monitor, bool on)
{
	if (!monitor || monitor->is_on == on)
		return;
	monitor_read(monitor, true);
	monitor->is_on = on;
	monitor_pass(monitor);
}

/* The first multiple of @period since the start that is after the last reading, by now_ns(). */
static uint64_t monitor_next(const struct monitor *monitor, uint64_t period)
{
	uint64_t origin = monitor->reader->start.origin_ns;

	return origin + (sub_or_zero(monitor->read_at, origin) / period + 1) * period +
	       monitor->ctx->clock_offset;
}

/**
 * monitor_deadline() - when to call monitor_step(), by now_ns()
 */
uint64_t monitor_deadline(const struct monitor *monitor)
{
	uint64_t look, tick;

	if (!monitor || !monitor->is_on)
		return UINT64_MAX;
	look = monitor_next(monitor, LOOK_NS);
	tick = monitor_next(monitor, monitor->reader->desc->interval ?: LOOK_NS);
	/* A look must not make a tick's reading late. */
	return tick < look + LOOK_NS / 2 ? tick : look;
}

/**
 * monitor_step() - take a reading if one is due, which has to be before its tick's samples are taken
 */
void monitor_step(struct monitor *monitor)
{
	uint64_t interval, tick;

	if (!monitor || now_ns() < monitor_deadline(monitor))
		return;
	interval = monitor->reader->desc->interval;
	tick = interval ? monitor_next(monitor, interval) : UINT64_MAX;
	monitor_read(monitor, false);
	if (monitor->read_at + monitor->ctx->clock_offset >= tick)
		monitor_pass(monitor);
}

/**
 * monitor_open() - get ready to count the plan's resctrl events, once its command has been forked
 * @reader: passes the records on
 *
 * Return: what needs monitor_close(), also after a failure; or NULL.
 */
struct monitor *monitor_open(const struct plan *plan, struct reader *reader)
{
	struct context *ctx = plan->ctx;
	struct monitor *monitor =
		description_has_resctrl(&plan->desc) ? ctx_alloc(ctx, sizeof(*monitor)) : NULL;

	if (!monitor)
		return NULL;
	*monitor = (struct monitor){ ctx, reader, { ctx, resctrl_root(ctx), plan } };
	for (size_t i = 0; i < plan->desc.nr_events; i++) {
		if (tool_is_resctrl(plan->desc.events[i].tool))
			monitor->wanted[plan->desc.events[i].tool - TOOL_LLC_OCCUPANCY] = true;
	}
	if (!monitor_groups_open(&monitor->groups) && monitor->wanted[0] && plan->spec.nr_pids)
		ctx_note(
			ctx,
			"llc_occupancy has only the lines that are loaded from now on, so it starts too low");
	return monitor;
}

/**
 * monitor_close() - leave nothing behind in resctrl
 */
void monitor_close(struct monitor *monitor)
{
	if (monitor)
		monitor_groups_close(&monitor->groups);
}
