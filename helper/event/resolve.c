// SPDX-License-Identifier: LGPL-2.1-or-later
/* From a name to the counters that it stands for on this machine. */
#include <fnmatch.h>
#include <linux/perf_event.h>

#include "event/builtin.h"
#include "event/encode.h"
#include "event/pmu.h"
#include "event/probe.h"
#include "event/resolve.h"
#include "event/vendor.h"
#include "util/files.h"

static void add_counter(struct context *ctx, struct event *event, const struct counter *counter)
{
	struct counter marked = *counter;

	pmu_mark_topdown(ctx, &marked);
	PUSH(ctx, event->counters, event->nr_counters, marked);
}

static void add_encoded(struct event *event, const char *pmu, const struct cursor *cursor,
			const struct terms *terms)
{
	struct counter counter;

	if (!pmu_encode(pmu, cursor, terms, &counter))
		add_counter(cursor->ctx, event, &counter);
}

static bool type_lacks_generic(const struct counter *counter)
{
	uint64_t config = counter->config[0] & PERF_HW_EVENT_MASK;

	/* The default events are spared the question, which makes the kernel patch its code. */
	if (counter->type == PERF_TYPE_HARDWARE &&
	    (config <= PERF_COUNT_HW_INSTRUCTIONS || config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS ||
	     config == PERF_COUNT_HW_BRANCH_MISSES))
		return false;
	/* x86 refuses every event of a type that has no CPU online. */
	return counter->cpus && *counter->cpus && probe_finds_missing(counter);
}

static bool type_has_generic(const struct counter *counter, const void *unused)
{
	return !type_lacks_generic(counter);
}

/* Leaves out the types of core that lack a generic event, unless all do. */
static void keep_able_types(struct event *event)
{
	size_t before = event->nr_counters;

	event_keep_counters(event, type_has_generic, NULL);
	event->lacks_a_type = event->nr_counters < before;
}

/* A hardware event is one counter for each type of core. */
static void add_on_cores(struct context *ctx, struct event *event, const struct counter *generic)
{
	struct strvec cores = generic->type == PERF_TYPE_SOFTWARE ? (struct strvec){} :
								    pmu_list_cores(ctx);
	struct counter counter = *generic;

	if (cores.nr < 2) {
		counter.pmu = cores.nr ? cores.item[0] : generic->pmu;
		add_counter(ctx, event, &counter);
		return;
	}
	for (size_t i = 0; i < cores.nr; i++) {
		counter = *generic;
		pmu_describe(ctx, cores.item[i], &counter);
		if (generic->type != PERF_TYPE_RAW) {
			counter.config[0] |= (uint64_t)counter.type << PERF_PMU_TYPE_SHIFT;
			counter.type = generic->type;
		}
		add_counter(ctx, event, &counter);
	}
	if (generic->type != PERF_TYPE_RAW)
		keep_able_types(event);
}

/* Without a PMU of its type in sysfs, the counter stays as it is. */
static void add_by_type(struct context *ctx, struct event *event, struct counter counter)
{
	struct strvec pmus = pmu_list(ctx);

	for (size_t i = 0; i < pmus.nr; i++) {
		struct counter described = counter;

		pmu_describe(ctx, pmus.item[i], &described);
		if (described.type == counter.type)
			counter = described;
	}
	add_counter(ctx, event, &counter);
}

static bool add_where_known(struct event *event, const struct cursor *cursor, const char *name,
			    const struct terms *terms,
			    bool (*knows)(struct context *ctx, const char *pmu, const char *name))
{
	struct term alias = { .name = name, .at = cursor->at };
	struct strvec pmus = pmu_list(cursor->ctx);
	struct terms all = {};

	PUSH(cursor->ctx, all.term, all.nr, alias);
	for (size_t i = 0; i < terms->nr; i++)
		PUSH(cursor->ctx, all.term, all.nr, terms->term[i]);
	for (size_t i = 0; i < pmus.nr; i++) {
		if (knows(cursor->ctx, pmus.item[i], name))
			add_encoded(event, pmus.item[i], cursor, &all);
	}
	return event->nr_counters || ctx_error(cursor->ctx);
}

/**
 * resolve_name() - give @event the counters of a generic name, or of an alias of any PMU
 *
 * Return: whether @name is one. Bad terms are recorded as a failure.
 */
bool resolve_name(struct event *event, const struct cursor *cursor, const char *name,
		  const struct terms *terms)
{
	struct counter generic = {};

	event->tool = builtin_find_tool(name);
	if (!event->tool && !builtin_find(name, &generic))
		return add_where_known(event, cursor, name, terms, pmu_has_alias);
	terms_apply_common(cursor, terms, name, &generic);
	if (!event->tool)
		add_on_cores(cursor->ctx, event, &generic);
	return true;
}

/**
 * resolve_table_name() - like resolve_name(), for a name of perf's tables or an alias in any case
 */
bool resolve_table_name(struct event *event, const struct cursor *cursor, const char *name,
			const struct terms *terms)
{
	return add_where_known(event, cursor, name, terms, pmu_has_event);
}

/**
 * resolve_numbers() - give @event the counters of "@type:@config"
 */
void resolve_numbers(struct event *event, const struct cursor *cursor, uint32_t type,
		     uint64_t config, const struct terms *terms)
{
	struct counter counter = builtin_counter(type, config);

	terms_apply_common(cursor, terms, "an event in numbers", &counter);
	if ((type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE) &&
	    !(config >> PERF_PMU_TYPE_SHIFT))
		add_on_cores(cursor->ctx, event, &counter);
	else
		add_by_type(cursor->ctx, event, counter);
}

/**
 * resolve_pmu() - give @event a counter on each PMU that @pattern names
 *
 * PMUs that lack one of @terms are passed over, unless all do.
 *
 * Return: whether @pattern names any. Bad terms are recorded as a failure.
 */
bool resolve_pmu(struct event *event, const struct cursor *cursor, const char *pattern,
		 const struct terms *terms)
{
	struct strvec pmus = pmu_match(cursor->ctx, pattern);
	bool some_know = false;

	for (size_t i = 0; i < pmus.nr && pmus.nr > 1; i++)
		some_know |= pmu_knows(cursor->ctx, pmus.item[i], terms);
	for (size_t i = 0; i < pmus.nr; i++) {
		if (!some_know || pmu_knows(cursor->ctx, pmus.item[i], terms))
			add_encoded(event, pmus.item[i], cursor, terms);
	}
	return pmus.nr;
}

/**
 * resolve_vendor() - give @event the counter of a vendor's name
 *
 * Return: whether @name is one.
 */
bool resolve_vendor(struct context *ctx, struct event *event, const char *name)
{
	struct counter counter;

	if (!vendor_find(name, &counter))
		return false;
	add_by_type(ctx, event, counter);
	return true;
}

/**
 * resolve_tracepoints() - the tracepoints that match two patterns, as "system:name"
 */
struct strvec resolve_tracepoints(struct context *ctx, const char *system, const char *name)
{
	char *root = tracefs_events(ctx);
	struct strvec systems = root ? file_list(ctx, root) : (struct strvec){}, found = {};

	for (size_t i = 0; i < systems.nr; i++) {
		const char *directory = systems.item[i];
		struct strvec names;

		if (fnmatch(system, directory, 0))
			continue;
		names = file_list(ctx, ctx_printf(ctx, "%s/%s", root, directory));
		for (size_t j = 0; j < names.nr; j++) {
			if (!fnmatch(name, names.item[j], 0) &&
			    file_exists(
				    ctx_printf(ctx, "%s/%s/%s/id", root, directory, names.item[j])))
				strvec_add(ctx, &found,
					   ctx_printf(ctx, "%s:%s", directory, names.item[j]));
		}
	}
	return found;
}

/**
 * resolve_tracepoint() - give @event the counter of one of resolve_tracepoints()
 *
 * Return: 0 or a negative errno.
 */
int resolve_tracepoint(struct context *ctx, struct event *event, const char *name)
{
	int system = (int)strcspn(name, ":");
	char *path = ctx_printf(ctx, "%s/%.*s/%s/id", tracefs_events(ctx) ?: "", system, name,
				name + system + !!name[system]);
	struct counter counter = { .pmu = "tracepoint", .type = PERF_TYPE_TRACEPOINT, .scale = 1 };
	char *id = file_value(ctx, path);

	if (!id)
		return ctx_fail(ctx, -errno, "cannot read %s: %m", path);
	if (!parse_u64(id, 10, &counter.config[0]))
		return ctx_fail(ctx, -EINVAL, "%s: '%s' is not a tracepoint's id", path, id);
	add_counter(ctx, event, &counter);
	return ctx_error(ctx);
}
