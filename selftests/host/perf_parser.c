// SPDX-License-Identifier: GPL-2.0-only
/* Shows our parser's result to one of perf's checks. test_perf_parser.py builds this. */
#include <stdio.h>

#include "event/attr.h"
#include "event/event.h"
#include "event/parse.h"
#include "util/files.h"
#include "perf_parser.h"

struct perf_pmu core_pmu = { PERF_TYPE_RAW, true };
struct evsel *evsel;

static struct context *ctx;
static const char *failure;

/*
 * Passes over what only sampling uses, and the names of groups. perf 6.12 also leaves guests out
 * unasked, which perfgroup does not, so that bit is compared where :G or :H asks.
 */
void check_condition(bool holds, const char *condition, const void *subject)
{
	static const char *const ignored[] = { "precise_ip", "sample_type", "sample_period",
					       "sample_read", "group_name" };
	const struct evsel *checked = subject;

	for (size_t i = 0; i < ARRAY_SIZE(ignored); i++)
		holds |= strstr(condition, ignored[i]) != NULL;
	if (!holds && !(strstr(condition, "exclude_guest") && !checked->names_guest))
		failure = failure ?: condition;
}

char *get_events_file(const char *name)
{
	return ctx_printf(ctx, "%s/%s", tracefs_events(ctx), name);
}

static void evlist_add(struct evlist *list, const struct event *event, bool follows)
{
	struct evsel *added = &list->core.entries[list->core.nr_entries++];
	const struct counter *counter = event->counters;

	added->core.attr = attr_from_member(&(struct perfgroup_member){
		.type = counter->type,
		.config = counter->config[0],
		.config1 = counter->config[1],
		.config2 = counter->config[2],
		.bp_type = counter->bp_type,
		.flags = event->flags,
	});
	added->core.attr.pinned = !follows && event->flags & PERFGROUP_MEMBER_PINNED;
	added->name = event->name;
	added->pmu_name = counter->pmu;
	added->group_name = "";
	added->leader = follows ? added[-1].leader : added;
	added->leader->core.nr_members++;
	added->names_guest = event->named &
			     (PERFGROUP_MEMBER_EXCLUDE_GUEST | PERFGROUP_MEMBER_EXCLUDE_HOST);
	list->nr_groups += event->braced && !follows;
	check_condition(event->nr_counters == 1, "one counter", added);
}

/* Prints "ok", "refused" or "wrong", the string, and the reason, with tabs between. */
void check_string(const char *text, int (*check)(struct evlist *list))
{
	struct events events = {};
	struct evlist list = {};

	ctx = ctx_new(NULL, NULL);
	failure = NULL;
	if (events_parse(ctx, &events, text)) {
		printf("refused\t%s\t%s\n", text, ctx_message(ctx)->text);
	} else {
		for (size_t i = 0; i < events.nr; i++)
			evlist_add(&list, &events.event[i],
				   i && events.event[i].group == events.event[i - 1].group);
		check(&list);
		printf("%s\t%s\t%s\n", failure ? "wrong" : "ok", text, failure ?: "");
	}
	ctx_free(ctx);
}
