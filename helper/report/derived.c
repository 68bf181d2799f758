// SPDX-License-Identifier: LGPL-2.1-or-later
/* The usual ratios of generic events. They are also the metrics that need no tables. */
#include "lib/event/builtin.h"
#include "report/derived.h"

/*
 * Each is five words, ended by tabs: the metric's name, its event, the event that it is divided
 * by, the unit, and its group of metrics. "% " starts the unit of a percentage.
 */
#define RULE_WORDS 5
static const char rules[] =
	"CPUs_utilized\ttask-clock\tduration_time\tCPUs utilized\tDefault\t"
	"cs_per_second\tcontext-switches\ttask-clock\t/sec\tDefault\t"
	"migrations_per_second\tcpu-migrations\ttask-clock\t/sec\tDefault\t"
	"page_faults_per_second\tpage-faults\ttask-clock\t/sec\tDefault\t"
	"cycles_frequency\tcycles\ttask-clock\tGHz\tDefault\t"
	"insn_per_cycle\tinstructions\tcycles\tinsn per cycle\tDefault\t"
	"branch_miss_rate\tbranch-misses\tbranches\t% of all branches\tDefault\t"
	"frontend_cycles_idle\tstalled-cycles-frontend\tcycles\t% frontend cycles idle\tStalls\t"
	"backend_cycles_idle\tstalled-cycles-backend\tcycles\t% backend cycles idle\tStalls\t"
	"cache_miss_rate\tcache-misses\tcache-references\t% of all cache refs\tCaches\t"
	"l1d_miss_rate\tL1-dcache-load-misses\tL1-dcache-loads\t% of all L1-dcache accesses\tCaches\t"
	"l1i_miss_rate\tL1-icache-load-misses\tL1-icache-loads\t% of all L1-icache accesses\tCaches\t"
	"llc_miss_rate\tLLC-load-misses\tLLC-loads\t% of all LL-cache accesses\tCaches\t"
	"dtlb_miss_rate\tdTLB-load-misses\tdTLB-loads\t% of all dTLB cache accesses\tCaches\t"
	"itlb_miss_rate\tiTLB-load-misses\tiTLB-loads\t% of all iTLB cache accesses\tCaches\t";

enum {
	RULE_NAME,
	RULE_EVENT,
	RULE_DIVISOR,
	RULE_UNIT,
	RULE_GROUP
};

#define ELAPSED SIZE_MAX

struct derived_event {
	const char *unit; /* or NULL */
	const char *metric; /* the name of its rule, if it has one */
	size_t divisor; /* an event, or ELAPSED */
	size_t held; /* where its row is, if it has one */
	uint64_t id; /* of a generic event, whatever its spelling; otherwise 0 */
	const char *variant; /* its name without that event: the PMU and the modifiers */
};

/* Cuts the next rule off @rest, which is a copy of the rules. */
static bool rule_next(char **rest, char *words[RULE_WORDS])
{
	for (size_t i = 0; i < RULE_WORDS; i++)
		words[i] = strsep(rest, "\t");
	return *rest;
}

static uint64_t generic_id(const char *name)
{
	struct counter counter;

	if (!builtin_find(streq(name, "cpu-clock") ? "task-clock" : name, &counter))
		return 0;
	return (uint64_t)(counter.type + 1) << 32 | counter.config[0];
}

/* Takes "cycles:u", "cycles/period=1/" and "cpu_core/cycles/u". */
static void derived_identify(struct context *ctx, struct derived_event *event, const char *name)
{
	for (size_t start = 0, tries = 0; tries < 2 && !event->id; tries++) {
		size_t length = strcspn(name + start, ":/ ");

		event->id = generic_id(ctx_strndup(ctx, name + start, length));
		event->variant = ctx_printf(ctx, "%.*s%s", (int)start, name, name + start + length);
		start = name[length] == '/' ? length + 1 : 0;
	}
}

/*
 * Both events of a ratio have to count the same code. Names lack the modifiers of braces, so an
 * event in braces is only divided by one in the same braces, or by the clock.
 */
static void derived_choose_divisor(struct derived *derived, const struct description *desc,
				   size_t index, const char *name, const char *unit)
{
	struct derived_event *event = &derived->events[index];
	const struct description_event *own = &desc->events[index];
	uint64_t id = generic_id(name);
	bool is_clock = streq(name, "task-clock");

	event->unit = id ? NULL : unit;
	event->divisor = ELAPSED;
	for (size_t i = 0; id && i < desc->nr_events; i++) {
		bool is_mate = desc->events[i].group == own->group;

		if (derived->events[i].id != id || (event->unit && !is_mate))
			continue;
		if (is_clock || (streq(derived->events[i].variant, event->variant) &&
				 (is_mate || !(own->braced || desc->events[i].braced)))) {
			event->unit = unit;
			event->divisor = i;
		}
	}
}

/**
 * derived_init() - find the ratios that the events of @desc allow
 */
void derived_init(struct context *ctx, struct derived *derived, const struct description *desc)
{
	struct derived_event *events = ctx_alloc(ctx, desc->nr_events * sizeof(*events));
	char *rest = ctx_strdup(ctx, rules), *rule[RULE_WORDS];

	*derived = (struct derived){ .ctx = ctx, .name = STRBUF(ctx), .events = events };
	if (ctx_error(ctx))
		return;
	derived->nr_events = desc->nr_events;
	for (size_t i = 0; i < desc->nr_events; i++) {
		/* A device can have "cycles" too, and the CPUs' time is not its own. */
		if (!desc->events[i].uncore)
			derived_identify(ctx, &events[i], desc->events[i].name);
	}
	while (rule_next(&rest, rule)) {
		uint64_t id = generic_id(rule[RULE_EVENT]);

		for (size_t i = 0; i < desc->nr_events; i++) {
			if (events[i].id == id)
				derived_choose_divisor(derived, desc, i, rule[RULE_DIVISOR],
						       rule[RULE_UNIT]);
			if (events[i].id == id && events[i].unit)
				events[i].metric = rule[RULE_NAME];
		}
	}
	for (size_t i = 0; i < desc->nr_events; i++) {
		if (!events[i].unit && !*desc->events[i].unit && !desc->events[i].level &&
		    !desc->events[i].uncore)
			derived_choose_divisor(derived, desc, i, "task-clock", "/sec");
	}
}

/* Of the statistics over several runs, only the means have a ratio that means something. */
static bool row_can_divide(const struct row *row)
{
	return row->has_value && !(row->flags & (ROW_PARTIAL | ROW_INTERPOLATED)) &&
	       (!row->statistic || streq(row->statistic, "mean") ||
		streq(row->statistic, "summary"));
}

/**
 * derived_hold() - keep a copy of @row, which has the aggr_id and time of those that are held
 */
void derived_hold(struct derived *derived, const struct row *row)
{
	struct row *copy;

	if (derived->nr == derived->room)
		PUSH(derived->ctx, derived->rows, derived->room, *row);
	if (derived->nr == derived->room)
		return;
	if (!derived->nr) {
		strbuf_string(strbuf_reset(&derived->name), row->comm ?: row->cgroup ?: "");
		derived->aggr = *row->aggr;
		derived->aggr.name = strbuf_finish(&derived->name);
	}
	if (row->index < derived->nr_events && row_can_divide(row))
		derived->events[row->index].held = derived->nr;
	copy = &derived->rows[derived->nr++];
	*copy = *row;
	copy->aggr = &derived->aggr;
	copy->comm = row->comm ? derived->aggr.name : NULL;
	copy->cgroup = row->cgroup ? derived->aggr.name : NULL;
}

/**
 * derived_unit() - the unit of the ratio that event number @event can have, or NULL
 *
 * That of a percentage starts with "% ", and that of a rate has no prefix such as "K".
 */
const char *derived_unit(const struct derived *derived, size_t event)
{
	return event < derived->nr_events ? derived->events[event].unit : NULL;
}

/* In nanoseconds for a clock, whose unit is a millisecond or none. */
static double row_count(const struct row *row)
{
	return row->value / row->event->scale;
}

/**
 * derived_get() - the ratio for row number @held; it has none if a count is missing or short
 */
struct ratio derived_get(const struct derived *derived, size_t held)
{
	static const char rates[][6] = { "/sec", "K/sec", "M/sec", "G/sec" };
	const struct row *row = &derived->rows[held], *other;
	struct ratio ratio = { .unit = derived_unit(derived, row->index), .decimals = 3 };
	double divisor = (double)row->span_ns;
	size_t index;

	if (!ratio.unit || !row_can_divide(row))
		return (struct ratio){};
	index = derived->events[row->index].divisor;
	/* The time between two overflows need not be that of the counts. */
	if (index == ELAPSED && row->flags & ROW_OVERFLOW)
		return (struct ratio){};
	ratio.is_estimate = row->margin != 0;
	if (index != ELAPSED) {
		held = derived->events[index].held;
		other = &derived->rows[held];
		if (held >= derived->nr || other->index != index || !row_can_divide(other))
			return (struct ratio){};
		divisor = row_count(other);
		ratio.is_estimate |= other->margin != 0;
	}
	ratio.value = row_count(row) / divisor;
	if (!isfinite(ratio.value))
		return (struct ratio){};
	if (*ratio.unit == '/') {
		ratio.value *= 1e9;
		for (index = 0; index + 1 < ARRAY_SIZE(rates) && ratio.value >= 1000; index++)
			ratio.value /= 1000;
		ratio.unit = rates[index];
	} else if (*ratio.unit == '%') {
		ratio.value *= 100;
		ratio.unit += 2;
		ratio.is_percent = true;
	}
	if (ratio.is_percent || *ratio.unit == 'i')
		ratio.decimals = 2;
	return ratio;
}

/*
 * What follows the ratio of two counts in a definition, up to its end. A clock counts nanoseconds,
 * and duration_time is in seconds.
 */
static const char *definition_end(const char *unit)
{
	switch (*unit) {
	case '%':
		return ";100%";
	case '/':
		return " * 1e9;1/sec";
	case 'C':
		return " / 1e9;";
	default:
		return *unit == 'G' ? ";1GHz" : ";";
	}
}

/**
 * derived_add_metrics() - if there are no @metrics, make them of the ratios that @desc allows
 *
 * It is for an output of metrics only, so having none is recorded as a failure.
 */
void derived_add_metrics(struct context *ctx, struct metrics *metrics,
			 const struct description *desc)
{
	struct strvec definitions = {};
	struct derived derived;

	if (metrics->nr)
		return;
	derived_init(ctx, &derived, desc);
	for (size_t i = 0; i < derived.nr_events; i++) {
		const struct derived_event *event = &derived.events[i];
		const struct description_event *divisor =
			event->divisor == ELAPSED ?
				&(struct description_event){ .name = "duration_time", .scale = 1 } :
				&desc->events[event->divisor];
		const char *text;

		if (!event->unit || !event->metric || strchr(event->variant, '='))
			continue;
		text = ctx_printf(ctx, "%s%s%s=%s / %s * %.15g%s", event->metric,
				  strchr(":", *event->variant) ? "" : ":", event->variant,
				  desc->events[i].name, divisor->name,
				  divisor->scale / desc->events[i].scale,
				  definition_end(event->unit));
		if (!strvec_has(&definitions, text))
			strvec_add(ctx, &definitions, text);
	}
	if (!definitions.nr)
		ctx_fail(ctx, -EINVAL,
			 "--metric-only has nothing to show for these events: give -M or --metric");
	metrics_compile(ctx, metrics, &definitions, desc);
}

/**
 * derived_metrics() - the same ratios as named metrics, in the form of perf's tables
 */
struct table derived_metrics(struct context *ctx)
{
	char *rest = ctx_strdup(ctx, rules), *rule[RULE_WORDS];
	struct table table = {};

	while (!ctx_error(ctx) && rule_next(&rest, rule)) {
		struct table_entry *entry = APPEND(ctx, table.entry, table.nr);
		char *ratio = ctx_printf(ctx, "%s / %s", rule[RULE_EVENT], rule[RULE_DIVISOR]);
		const char *end = definition_end(rule[RULE_UNIT]), *scale = strchr(end, ';');
		struct strbuf text = STRBUF(ctx);

		for (const char *c = ratio; *c; c++)
			strbuf_printf(&text, *c == '-' ? "\\%c" : "%c", *c);
		strbuf_add(&text, end, scale - end);
		if (!entry)
			break;
		*entry = (struct table_entry){
			.name = rule[RULE_NAME],
			.definition = strbuf_finish(&text),
			.pmu = "",
			.description = ratio,
			.scale_unit = scale + 1,
			.groups = rule[RULE_GROUP],
			.constraint = "",
		};
	}
	return table;
}
