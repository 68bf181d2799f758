// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The usual ratios of generic events, and the one rule for what may be divided by what. They are
 * printed beside counts, shown by --metric-only and top, and are the metrics that need no tables.
 */
#include "event/builtin.h"
#include "metric/ratio.h"

#define CLOCK "task-clock"

static const struct ratio_rule rules[] = {
	{ "CPUs_utilized", CLOCK, NULL, RATIO_CPUS, "CPUs utilized", "Default" },
	{ "cs_per_second", "context-switches", CLOCK, RATIO_RATE, "/sec", "Default" },
	{ "migrations_per_second", "cpu-migrations", CLOCK, RATIO_RATE, "/sec", "Default" },
	{ "page_faults_per_second", "page-faults", CLOCK, RATIO_RATE, "/sec", "Default" },
	{ "cycles_frequency", "cycles", CLOCK, RATIO_GHZ, "GHz", "Default" },
	{ "insn_per_cycle", "instructions", "cycles", RATIO_PLAIN, "insn per cycle", "Default" },
	{ "branch_miss_rate", "branch-misses", "branches", RATIO_MISSES, "of all branches",
	  "Default" },
	{ "frontend_cycles_idle", "stalled-cycles-frontend", "cycles", RATIO_STALLS,
	  "frontend cycles idle", "Stalls" },
	{ "backend_cycles_idle", "stalled-cycles-backend", "cycles", RATIO_STALLS,
	  "backend cycles idle", "Stalls" },
	{ "cache_miss_rate", "cache-misses", "cache-references", RATIO_MISSES, "of all cache refs",
	  "Caches" },
	{ "l1d_miss_rate", "L1-dcache-load-misses", "L1-dcache-loads", RATIO_MISSES,
	  "of all L1-dcache accesses", "Caches" },
	{ "l1i_miss_rate", "L1-icache-load-misses", "L1-icache-loads", RATIO_MISSES,
	  "of all L1-icache accesses", "Caches" },
	{ "llc_miss_rate", "LLC-load-misses", "LLC-loads", RATIO_MISSES, "of all LL-cache accesses",
	  "Caches" },
	{ "dtlb_miss_rate", "dTLB-load-misses", "dTLB-loads", RATIO_MISSES,
	  "of all dTLB cache accesses", "Caches" },
	{ "itlb_miss_rate", "iTLB-load-misses", "iTLB-loads", RATIO_MISSES,
	  "of all iTLB cache accesses", "Caches" },
};

static const struct ratio_rule any_rate = { .divisor = CLOCK, .kind = RATIO_RATE, .unit = "/sec" };

/* A clock counts nanoseconds, and the elapsed time is in seconds. */
static const struct {
	double factor; /* for the quotient of the counts */
	const char *unit; /* as a metric */
} kinds[] = {
	[RATIO_CPUS] = { 1e-9, "" }, [RATIO_RATE] = { 1e9, "/sec" }, [RATIO_GHZ] = { 1, "GHz" },
	[RATIO_PLAIN] = { 1, "" },   [RATIO_MISSES] = { 100, "%" },  [RATIO_STALLS] = { 100, "%" },
};

/* What a counted event is, going by its name. */
struct identity {
	uint64_t id; /* of a generic event, whatever its spelling; otherwise 0 */
	const char *variant;
	const char *place; /* the variant without its modifiers */
	unsigned int modes; /* see modes_of() */
};

static uint64_t generic_id(const char *name)
{
	struct counter counter;

	if (!builtin_find(streq(name, "cpu-clock") ? CLOCK : name, &counter))
		return 0;
	return (uint64_t)(counter.type + 1) << 32 | counter.config[0];
}

/* Takes "cycles:u", "cycles/period=1/", "cpu_core/cycles/u" and "cycles:u [cpu_core]". */
static struct identity identify(struct context *ctx, const struct description_event *event)
{
	const char *name = event->name, *slash, *modifiers;
	struct identity found = {};
	size_t length;

	for (size_t start = 0, tries = 0; tries < 2 && !found.id; tries++) {
		length = strcspn(name + start, ":/ ");
		found.id = generic_id(ctx_strndup(ctx, name + start, length));
		found.variant = ctx_printf(ctx, "%.*s%s", (int)start, name, name + start + length);
		start = name[length] == '/' ? length + 1 : 0;
	}
	slash = strrchr(found.variant, '/');
	modifiers = slash ? slash + 1 : found.variant;
	length = strcspn(modifiers, " ");
	found.modes = event->brace_modes | modes_of(modifiers, length);
	found.place = ctx_printf(ctx, "%.*s%s", (int)(modifiers - found.variant), found.variant,
				 modifiers + length);
	/* A device can have "cycles" too, and the CPUs' time is not its own. */
	found.id = event->uncore ? 0 : found.id;
	return found;
}

/* Two counts have to be of the same code on the same CPUs. A clock runs in every mode. */
static bool may_divide(const struct description *desc, const struct identity *all, size_t event,
		       size_t divisor)
{
	if (all[divisor].id == generic_id(CLOCK))
		return !desc->events[event].has_own_cpus && !desc->events[divisor].has_own_cpus;
	return all[event].modes == all[divisor].modes &&
	       streq(all[event].place, all[divisor].place);
}

/* Of several divisors, one in the event's own braces is best, and otherwise the first. */
static struct ratio ratio_by_rule(const struct description *desc, const struct identity *all,
				  size_t event, const struct ratio_rule *rule)
{
	const struct description_event *events = desc->events;
	struct ratio ratio = { .divisor = METRIC_ELAPSED, .variant = all[event].variant };
	uint64_t id = rule->divisor ? generic_id(rule->divisor) : 0;

	for (size_t i = 0; id && i < desc->nr_events; i++) {
		if (all[i].id == id && may_divide(desc, all, event, i) &&
		    (ratio.divisor == METRIC_ELAPSED || events[i].group == events[event].group))
			ratio.divisor = i;
	}
	if (id && ratio.divisor == METRIC_ELAPSED)
		return ratio;
	ratio.rule = rule;
	ratio.factor = kinds[rule->kind].factor * (id ? events[ratio.divisor].scale : 1) /
		       events[event].scale;
	return ratio;
}

/**
 * ratios_find() - the ratio that each event of @desc has
 *
 * Return: the array, or NULL with the failure recorded.
 */
struct ratio *ratios_find(struct context *ctx, const struct description *desc)
{
	struct identity *all = ctx_alloc(ctx, desc->nr_events * sizeof(*all));
	struct ratio *ratios = all ? ctx_alloc(ctx, desc->nr_events * sizeof(*ratios)) : NULL;

	for (size_t i = 0; ratios && i < desc->nr_events; i++)
		all[i] = identify(ctx, &desc->events[i]);
	for (const struct ratio_rule *rule = rules; ratios && rule < rules + ARRAY_SIZE(rules);
	     rule++) {
		uint64_t id = generic_id(rule->event);

		for (size_t i = 0; i < desc->nr_events; i++) {
			if (all[i].id == id)
				ratios[i] = ratio_by_rule(desc, all, i, rule);
		}
	}
	for (size_t i = 0; ratios && i < desc->nr_events; i++) {
		const struct description_event *event = &desc->events[i];

		if (!ratios[i].rule && !*event->unit && !event->level && !event->uncore)
			ratios[i] = ratio_by_rule(desc, all, i, &any_rate);
	}
	return ratios;
}

/**
 * ratios_add_metrics() - add the ratios that the events of @desc have to @metrics
 * @only: the name of the one rule that is wanted, or NULL for all
 * @name: what to call that one's metric. Only if there are several does each get its variant too.
 */
void ratios_add_metrics(struct context *ctx, struct metrics *metrics,
			const struct description *desc, const char *only, const char *name)
{
	const struct ratio *ratios = ratios_find(ctx, desc);
	size_t first = metrics->nr;

	/* A name does not show the modifiers of braces, so it goes first to events without any. */
	for (size_t n = 0; ratios && n < 2 * desc->nr_events; n++) {
		size_t i = n % desc->nr_events;
		const struct ratio *ratio = &ratios[i];
		const char *full;

		if (!desc->events[i].brace_modes != (n == i))
			continue;
		if (!ratio->rule || !ratio->rule->name || strchr(ratio->variant, '=') ||
		    (only && (!streq(ratio->rule->name, only) || desc->events[i].absent)))
			continue;
		full = ctx_printf(ctx, "%s%s%s", name ?: ratio->rule->name,
				  strchr(":", *ratio->variant) ? "" : ":", ratio->variant);
		if (!metrics_find(metrics, full))
			metrics_add_quotient(ctx, metrics, desc,
					     (struct metric){ .name = full,
							      .unit = kinds[ratio->rule->kind].unit,
							      .is_per_time = ratio_is_per_time(
								      ratio->rule->kind) },
					     (struct quotient){ i, ratio->divisor, ratio->factor });
	}
	if (name && metrics->nr == first + 1)
		metrics->metric[first].name = name;
}

/* In perf's tables, a backslash keeps a '-' in a name from being a minus. */
static void add_table_name(struct strbuf *text, const char *name)
{
	for (; *name; name++)
		strbuf_printf(text, *name == '-' ? "\\%c" : "%c", *name);
}

/**
 * ratios_as_table() - the ratios as named metrics, in the form of perf's tables
 */
struct table ratios_as_table(struct context *ctx)
{
	struct table table = {};

	for (const struct ratio_rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++) {
		const char *divisor = rule->divisor ?: "duration_time",
			   *unit = kinds[rule->kind].unit;
		double factor = kinds[rule->kind].factor;
		bool is_percent = ratio_is_percent(rule->kind);
		struct strbuf text = STRBUF(ctx);
		struct table_entry entry = {
			.name = rule->name,
			.pmu = "",
			.description = ctx_printf(ctx, "%s / %s", rule->event, divisor),
			.scale_unit =
				*unit ? ctx_printf(ctx, "%g%s", is_percent ? factor : 1, unit) : "",
			.groups = rule->group,
			.constraint = "",
		};

		add_table_name(&text, entry.description);
		if (factor != 1 && !is_percent)
			strbuf_printf(&text, factor > 1 ? " * %g" : " / %g",
				      factor > 1 ? factor : 1 / factor);
		entry.definition = strbuf_finish(&text);
		PUSH(ctx, table.entry, table.nr, entry);
	}
	return table;
}
