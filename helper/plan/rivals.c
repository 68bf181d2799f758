// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finding the kept groups that hold the counters which an event has waited for in vain. */
#include <linux/perf_event.h>

#include "event/parse.h"
#include "event/pmu.h"
#include "kernel/kept.h"
#include "plan/rivals.h"

/**
 * rivals_need() - what a described event needs, going by its name
 */
enum pmu_need rivals_need(struct context *ctx, const struct description_event *event)
{
	struct strvec cores = pmu_list_cores(ctx);
	struct events parsed = {};

	if (event->tool || event->uncore || event->absent || ctx_error(ctx))
		return NEEDS_NOTHING;
	/* A name that is no event's comes from name=, which is mostly given to raw codes. */
	if (events_parse(ctx, &parsed, event->name) || parsed.event->tool) {
		ctx_clear_unless_oom(ctx);
		return NEEDS_COUNTER;
	}
	if (event_topdown_role(parsed.event))
		return NEEDS_SLOTS;
	return strvec_has(&cores, parsed.event->counters->pmu) ? NEEDS_COUNTER : NEEDS_NOTHING;
}

static bool kept_is_rival(struct context *ctx, const struct kept *kept, enum pmu_need need)
{
	struct description desc;

	if (!kept_is_ours(kept) || !(kept_status(ctx, kept).flags & PERFGROUP_STATUS_ENABLED) ||
	    kept_describe(ctx, kept, &desc))
		return false;
	/* A group on other tasks is in nobody's way, and one on the same tasks takes turns. */
	if (!desc.split && !description_find_cpus(&desc, &(struct cpus){}))
		return false;
	for (size_t i = 0; i < desc.nr_events; i++) {
		if (rivals_need(ctx, &desc.events[i]) == need)
			return true;
	}
	return false;
}

/**
 * rivals_find() - name the kept groups, other than @desc, that count events with @need on CPUs
 *
 * Return: a phrase such as "the kept group 'a'"; or NULL if there is none, or @desc is a file's.
 */
const char *rivals_find(struct context *ctx, const struct description *desc, enum pmu_need need)
{
	struct strbuf names = STRBUF(ctx);
	struct kept_list list = {};
	size_t nr = 0;

	if (ctx->device_fd < 0 || need == NEEDS_NOTHING || ctx_error(ctx))
		return NULL;
	kept_list_all(ctx, &list);
	for (size_t i = 0; i < list.nr; i++) {
		const struct kept *kept = &list.kept[i];

		if (!streq(kept->name, desc->name) && kept_is_rival(ctx, kept, need))
			strbuf_printf(&names, nr++ ? ", '%s'" : "'%s'", kept->name);
		ctx_clear_unless_oom(ctx);
	}
	ctx_clear_unless_oom(ctx);
	if (!nr)
		return NULL;
	return ctx_printf(ctx, "the kept group%s %s", nr > 1 ? "s" : "", strbuf_finish(&names));
}
