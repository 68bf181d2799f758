// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The parts of a metric that describe the machine, such as #num_cpus and has_event(). They become
 * numbers before counting starts, so that a stored metric means the same wherever it is read.
 */
#include <math.h>
#include <strings.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "lib/event/pmu.h"
#include "lib/event/tables.h"
#include "lib/util/files.h"
#include "report/facts.h"
#include "report/formula.h"

/* Each can take a search of sysfs and of the tables. */
#define MAX_FACTS 512

enum fact {
	FACT_CPUS,
	FACT_PACKAGES = PER_SOCKET,
	FACT_DIES = PER_DIE,
	FACT_CORES = PER_CORE,
	FACT_CPUS_ONLINE,
	FACT_SMT,
	FACT_CORE_WIDE,
	FACT_SLOTS,
	FACT_PMEM,
	FACT_TSC,
	FACT_HAS_EVENT, /* this and the rest take an argument */
	FACT_SOURCES,
	FACT_CPUID,
	NR_FACTS
};

static const char fact_names[NR_FACTS][17] = {
	"#num_cpus", "#num_packages", "#num_dies",	  "#num_cores", "#num_cpus_online",
	"#SMT_on",   "#core_wide",    "#slots",		  "#has_pmem",	"#system_tsc_freq",
	"has_event", "source_count",  "strcmp_cpuid_str",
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

	if (ctx_error(ctx))
		return false;
	if (events_parse(ctx, &found, streq(name, "TSC") ? "msr/tsc/" : name)) {
		ctx_forgive(ctx);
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
	return facts_find_event(ctx,
				ctx_printf(ctx, "%s/%.*s/%s", pmu, (int)length, name,
					   name + length + !!name[length]),
				"", event);
}

static double sysfs_number(struct context *ctx, const char *path)
{
	return strtod(file_value(ctx, sysfs_path(ctx, "%s", path)) ?: "", NULL);
}

/* In Hz, or 0. Older Intel CPUs have it only at the end of their name: "@ 2.10GHz". */
static double tsc_frequency(void)
{
#if defined(__x86_64__) || defined(__i386__)
	unsigned int divisor, factor, crystal, unused, name[13] = {};
	const char *at;

	if (__get_cpuid(0x15, &divisor, &factor, &crystal, &unused) && divisor && factor && crystal)
		return (double)crystal * factor / divisor;
	for (unsigned int i = 0, *part = name; i < 3; i++, part += 4)
		__get_cpuid(0x80000002 + i, part, part + 1, part + 2, part + 3);
	at = strchr((char *)name, '@');
	if (at && strstr(at, "GHz"))
		return 1e9 * strtod(at + 1, NULL);
#endif
	return 0;
}

/* How many CPUs, cores, dies or packages there are; 0 if sysfs does not say. */
static double facts_count(struct facts *facts, enum fact fact)
{
	const char *file = fact == FACT_CPUS ? "present" : "online";
	struct context *ctx = facts->ctx;
	uint64_t *places = NULL;
	struct cpus cpus = {};
	size_t nr = 0;

	cpus_parse(&cpus, file_value(ctx, sysfs_path(ctx, "devices/system/cpu/%s", file)) ?: "");
	if (!facts->topology.nr)
		topology_read(ctx, &facts->topology);
	cpus_for_each(cpu, &cpus) {
		uint64_t place = cpu;
		size_t seen = 0;

		if (fact != FACT_CPUS && fact != FACT_CPUS_ONLINE) {
			if ((size_t)cpu >= facts->topology.nr || !facts->topology.cpus[cpu].core)
				return 0;
			place = topology_place(&facts->topology, cpu, (enum topology_level)fact,
					       false);
		}
		while (seen < nr && places[seen] != place)
			seen++;
		if (seen == nr)
			PUSH(ctx, places, nr, place);
	}
	return (double)nr;
}

/* NaN if it is not known. */
static double facts_value(struct facts *facts, enum fact fact, const char *argument)
{
	const struct plan_spec *spec = facts->spec;
	struct context *ctx = facts->ctx;
	struct event event;
	struct strvec cores;
	double value = 0;

	switch (fact) {
	case FACT_SMT:
		return sysfs_number(ctx, "devices/system/cpu/smt/active");
	case FACT_CORE_WIDE:
		return spec->target == PERFGROUP_TARGET_CPUS && !spec->split &&
		       (!spec->cpu_list || !facts_value(facts, FACT_SMT, NULL));
	case FACT_PMEM:
		return file_exists(sysfs_path(ctx, "firmware/acpi/tables/NFIT"));
	case FACT_HAS_EVENT:
		return facts_find_event(ctx, argument, "", &event);
	case FACT_SOURCES:
		return facts_find_event(ctx, argument, "", &event) ? (double)event.nr_counters : 0;
	case FACT_CPUID:
		return tables_cpuid_matches(ctx, argument);
	case FACT_SLOTS:
		cores = pmu_list_cores(ctx);
		if (cores.nr == 1)
			value = sysfs_number(
				ctx, ctx_printf(ctx, "bus/event_source/devices/%s/caps/slots",
						cores.item[0]));
		break;
	case FACT_TSC:
		value = tsc_frequency();
		break;
	default:
		value = facts_count(facts, fact);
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
 * @name: of the metric, for messages
 */
char *facts_expand(struct facts *facts, const char *name, const char *expression)
{
	struct cursor cursor = { facts->ctx, expression, expression };
	struct strbuf text = STRBUF(facts->ctx);

	while (*cursor.at && *cursor.at != ';' && !ctx_error(facts->ctx)) {
		const char *start = cursor.at, *argument = "";
		size_t length = strcspn(start, FORMULA_NAME_ENDS) ?: 1;
		enum fact fact = 0;
		double value = NAN;

		cursor.at += length;
		while (fact < NR_FACTS && (strncasecmp(fact_names[fact], start, length) != 0 ||
					   fact_names[fact][length]))
			fact++;
		if (fact < NR_FACTS && ++facts->nr > MAX_FACTS)
			cursor_fail(&cursor, start, "more than %d facts about the machine",
				    MAX_FACTS);
		if (fact >= FACT_HAS_EVENT)
			argument = fact < NR_FACTS ? take_argument(&cursor) : NULL;
		if (argument)
			value = facts_value(facts, fact, argument);
		if (isnan(value)) {
			strbuf_add(&text, start, cursor.at - start);
			continue;
		}
		strbuf_printf(&text, "%.15g", value);
		if (fact > FACT_CPUS_ONLINE || facts->has_warned ||
		    !(facts->spec->per_cpu || facts->spec->cpu_list))
			continue;
		facts->has_warned = true;
		ctx_note(facts->ctx,
			 "warning: %s uses %s of the whole machine, in rows for a part of it", name,
			 fact_names[fact]);
	}
	strbuf_string(&text, cursor.at);
	return strbuf_finish(&text);
}
