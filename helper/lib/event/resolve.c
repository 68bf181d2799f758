// SPDX-License-Identifier: GPL-2.0-only
/* From a name to the counters that it stands for on this machine. */
#include <fnmatch.h>
#include <linux/perf_event.h>

#include "lib/event/builtin.h"
#include "lib/util/files.h"
#include "lib/event/pmu.h"
#include "lib/event/resolve.h"

static struct counter *add_counter(struct event *event)
{
	return APPEND(event->counters, event->nr_counters);
}

/* A hardware event is one counter for each type of core. */
static void add_on_cores(struct event *event, const struct counter *generic)
{
	struct words cores = generic->type == PERF_TYPE_SOFTWARE ? (struct words){} :
								   pmu_list_cores();

	if (cores.nr < 2) {
		*add_counter(event) = *generic;
		event->counters->pmu = cores.nr ? cores.word[0] : generic->pmu;
		return;
	}
	for (size_t i = 0; i < cores.nr; i++) {
		struct counter *counter = add_counter(event);

		*counter = *generic;
		pmu_describe(cores.word[i], counter);
		if (generic->type == PERF_TYPE_RAW)
			continue;
		counter->config[0] |= (uint64_t)counter->type << PERF_PMU_TYPE_SHIFT;
		counter->type = generic->type;
	}
}

/* One of perf's own names, or an alias of any PMU. */
bool resolve_name(struct event *event, const struct cursor *cursor, const char *name,
		  const struct terms *terms)
{
	struct terms all = {};
	struct counter generic;
	struct words pmus;

	if (builtin_find(name, &generic)) {
		for (size_t i = 0; i < terms->nr; i++) {
			const struct term *term = &terms->term[i];

			if (!term_apply_common(cursor, term, &generic))
				cursor_die(cursor, term->at, "%s takes name and period, not '%s'",
					   name, term->name);
		}
		add_on_cores(event, &generic);
		return true;
	}
	*APPEND(all.term, all.nr) = (struct term){ .name = name, .at = cursor->at };
	for (size_t i = 0; i < terms->nr; i++)
		*APPEND(all.term, all.nr) = terms->term[i];
	pmus = pmu_list();
	for (size_t i = 0; i < pmus.nr; i++) {
		if (pmu_has_alias(pmus.word[i], name))
			pmu_encode(pmus.word[i], cursor, &all, add_counter(event));
	}
	return event->nr_counters;
}

bool resolve_pmu(struct event *event, const struct cursor *cursor, const char *pattern,
		 const struct terms *terms)
{
	struct words pmus = pmu_match(pattern);
	bool some_know = false;

	for (size_t i = 0; i < pmus.nr; i++)
		some_know |= pmu_knows(pmus.word[i], terms);
	for (size_t i = 0; i < pmus.nr; i++) {
		if (!some_know || pmu_knows(pmus.word[i], terms))
			pmu_encode(pmus.word[i], cursor, terms, add_counter(event));
	}
	return pmus.nr;
}

bool resolve_vendor(struct event *event, const char *name)
{
	struct counter counter;
	struct words pmus;

	if (!vendor_find(name, &counter))
		return false;
	pmus = pmu_list();
	for (size_t i = 0; i < pmus.nr; i++) {
		struct counter described = counter;

		pmu_describe(pmus.word[i], &described);
		if (described.type == counter.type)
			counter = described;
	}
	*add_counter(event) = counter;
	return true;
}

/* The tracepoints that match two patterns, as "system:name". */
struct words resolve_tracepoints(const char *system, const char *name)
{
	char *root = tracefs_events();
	struct words systems = root ? file_list(root) : (struct words){}, found = {};

	for (size_t i = 0; i < systems.nr; i++) {
		const char *directory = systems.word[i];
		struct words names;

		if (fnmatch(system, directory, 0))
			continue;
		names = file_list(xprintf("%s/%s", root, directory));
		for (size_t j = 0; j < names.nr; j++) {
			if (!fnmatch(name, names.word[j], 0) &&
			    file_exists(xprintf("%s/%s/%s/id", root, directory, names.word[j])))
				words_add(&found, xprintf("%s:%s", directory, names.word[j]));
		}
		words_free(&names);
	}
	return found;
}

void resolve_tracepoint(struct event *event, const char *name)
{
	int system = (int)strcspn(name, ":");
	char *path = xprintf("%s/%.*s/%s/id", tracefs_events(), system, name, name + system + 1);
	struct counter *counter = add_counter(event);
	char *id = file_value(path);

	*counter =
		(struct counter){ .pmu = "tracepoint", .type = PERF_TYPE_TRACEPOINT, .scale = 1 };
	if (!id)
		die("cannot read %s: %m", path);
	if (!parse_u64(id, 10, &counter->config[0]))
		die("%s: '%s' is not a tracepoint's id", path, id);
}
