// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The parts of a metric that describe the machine, such as #SMT_on and has_event(). They become
 * numbers before counting starts, so that a stored metric means the same wherever it is read.
 * Those that differ from row to row stay as they are, for row_facts.c.
 */
#include <math.h>
#include <strings.h>

#include "event/parse.h"
#include "event/pmu.h"
#include "event/tables.h"
#include "event/tsc.h"
#include "util/files.h"
#include "plan/facts.h"
#include "metric/row_facts.h"

/* Each can take a search of sysfs and of the tables. */
#define MAX_FACTS 512

enum host_fact {
	HOST_SMT,
	HOST_CORE_WIDE,
	HOST_TARGET_CPU,
	HOST_SLOTS,
	HOST_PMEM,
	HOST_TSC,
	HOST_HAS_EVENT, /* this and the rest take an argument */
	HOST_SOURCES,
	HOST_CPUID,
	NR_HOST_FACTS
};

static const char fact_names[NR_HOST_FACTS][17] = {
	"#SMT_on",	    "#core_wide", "#target_cpu",  "#slots",	      "#has_pmem",
	"#system_tsc_freq", "has_event",  "source_count", "strcmp_cpuid_str",
};

/**
 * facts_find_event() - look up an event that a metric names; it is no failure if there is none
 * @pmu: the type of core that the metric is for, or ""
 *
 * Return: whether it was found. The name in @event is then the one to count it by.
 */
bool facts_find_event(struct context *ctx, const char *name, const char *pmu, struct event *event)
{
	size_t length = strcspn(name, ":");
	struct events found = {};
	bool is_found;

	if (ctx_error(ctx))
		return false;
	if (events_parse(ctx, &found, streq(name, "TSC") ? "msr/tsc/" : name)) {
		ctx_clear_unless_oom(ctx);
		return false;
	}
	*event = *found.event;
	/* The cores' name for an event can be a device's too. */
	for (size_t i = 0; found.nr > 1 && i < found.nr; i++) {
		if (found.event[i].nr_counters && !found.event[i].counters->uncore)
			pmu = found.event[i].counters->pmu;
	}
	if (!*pmu || strchr(name, '/') ||
	    (found.nr == 1 && (event->tool || !event->counters->hybrid)))
		return found.nr == 1 && !event->braced;
	is_found = facts_find_event(ctx,
				    ctx_printf(ctx, "%s/%.*s/%s", pmu, (int)length, name,
					       name + length + !!name[length]),
				    "", event);
	event->lacks_a_type = found.event->lacks_a_type;
	return is_found;
}

static double sysfs_number(struct context *ctx, const char *path)
{
	return strtod(file_value(ctx, sysfs_path(ctx, "%s", path)) ?: "", NULL);
}

/**
 * facts_smt_is_on() - whether some core runs several threads
 */
bool facts_smt_is_on(struct context *ctx)
{
	return sysfs_number(ctx, "devices/system/cpu/smt/active") > 0;
}

/* Whether @list has all the threads of each core that it has one of. */
static bool has_whole_cores(struct context *ctx, const char *list)
{
	struct description desc = { .target_kind = TARGET_CPUS, .cpu_list = list };
	double facts[NR_ROW_FACTS];
	struct machine machine;

	topology_read(ctx, &desc.topology);
	machine_init(ctx, &machine, &desc);
	row_facts_fill(facts, &machine, (struct row_cpus){ .cpu = -1 }, PER_HOST);
	return facts[FACT_CORE_WIDE] > 0;
}

/* NaN if it holds for the total, since a reader may yet ask for a row for each CPU. */
static double facts_core_wide(struct context *ctx, const struct plan_spec *spec)
{
	if (!spec_counts_whole_cpus(spec))
		return 0;
	if (!facts_smt_is_on(ctx))
		return 1;
	if (spec->cpu_rows || (spec->cpu_list && !has_whole_cores(ctx, spec->cpu_list)))
		return 0;
	return NAN;
}

/* NaN if it is not known. */
static double facts_value(struct facts *facts, enum host_fact fact, const char *argument)
{
	struct context *ctx = facts->ctx;
	struct event event;
	struct strvec cores;
	double value = 0;

	switch (fact) {
	case HOST_SMT:
		return facts_smt_is_on(ctx);
	case HOST_CORE_WIDE:
		return facts_core_wide(ctx, facts->spec);
	case HOST_TARGET_CPU:
		return !spec_has_tasks(facts->spec);
	case HOST_PMEM:
		return file_exists(sysfs_path(ctx, "firmware/acpi/tables/NFIT"));
	case HOST_HAS_EVENT:
		return facts_find_event(ctx, argument, "", &event);
	case HOST_SOURCES:
		return facts_find_event(ctx, argument, "", &event) ? (double)event.nr_counters : 0;
	case HOST_CPUID:
		return tables_cpuid_matches(ctx, argument);
	case HOST_SLOTS:
		cores = pmu_list_cores(ctx);
		if (cores.nr == 1)
			value = sysfs_number(
				ctx, ctx_printf(ctx, "bus/event_source/devices/%s/caps/slots",
						cores.item[0]));
		break;
	default:
		if (!facts->tsc_hz)
			facts->tsc_hz = tsc_frequency();
		value = facts->tsc_hz;
	}
	return value > 0 ? value : NAN;
}

/* Passes "(NAME)" and returns the name, or NULL if something else comes. */
static const char *take_argument(struct cursor *cursor)
{
	const char *name;

	cursor->at += strspn(cursor->at, FORMULA_BLANKS);
	if (*cursor->at != '(')
		return NULL;
	cursor->at += 1 + strspn(cursor->at + 1, FORMULA_BLANKS);
	name = formula_take_word(cursor, "()" FORMULA_BLANKS);
	cursor->at += strspn(cursor->at, FORMULA_BLANKS);
	return *cursor->at == ')' && cursor->at++ ? name : NULL;
}

/**
 * facts_expand() - a copy of @expression with numbers for the facts that are known
 */
char *facts_expand(struct facts *facts, const char *expression)
{
	struct cursor cursor = { facts->ctx, expression, expression };
	struct strbuf text = STRBUF(facts->ctx);

	while (*cursor.at && *cursor.at != ';' && !ctx_error(facts->ctx)) {
		const char *start = cursor.at, *argument = "";
		size_t length = strcspn(start, FORMULA_NAME_ENDS) ?: 1;
		enum host_fact fact = 0;
		double value = NAN;

		cursor.at += length;
		while (fact < NR_HOST_FACTS && (strncasecmp(fact_names[fact], start, length) != 0 ||
						fact_names[fact][length]))
			fact++;
		if (fact < NR_HOST_FACTS && ++facts->nr > MAX_FACTS)
			cursor_fail(&cursor, start, "more than %d facts about the machine",
				    MAX_FACTS);
		if (fact >= HOST_HAS_EVENT)
			argument = fact < NR_HOST_FACTS ? take_argument(&cursor) : NULL;
		if (argument)
			value = facts_value(facts, fact, argument);
		if (isnan(value))
			strbuf_add(&text, start, cursor.at - start);
		else
			strbuf_printf(&text, "%.15g", value);
	}
	strbuf_string(&text, cursor.at);
	return strbuf_finish(&text);
}
