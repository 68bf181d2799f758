// SPDX-License-Identifier: LGPL-2.1-or-later
/* The names that perf knows without asking sysfs, and the module's own. */
#include <linux/perf_event.h>
#include <strings.h>

#include "event/builtin.h"
#include "event/resctrl.h"

/* Each is a list of spellings, of which the first is the usual one, at its config's index. */
static const char *const hardware[] = {
	"cycles|cpu-cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches|branch-instructions",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend|idle-cycles-frontend",
	"stalled-cycles-backend|idle-cycles-backend",
	"ref-cycles",
};

static const char *const software[] = {
	"cpu-clock",
	"task-clock",
	"page-faults|faults",
	"context-switches|cs",
	"cpu-migrations|migrations",
	"minor-faults",
	"major-faults",
	"alignment-faults",
	"emulation-faults",
	"dummy",
	"bpf-output",
	"cgroup-switches",
};

/* In the order of enum event_tool. */
static const char *const tools[] = { "duration_time", "user_time", "system_time" };

static const char *const caches[] = {
	"L1-dcache|l1-d|l1d|L1-data",
	"L1-icache|l1-i|l1i|L1-instruction",
	"LLC|L2",
	"dTLB|d-tlb|Data-TLB",
	"iTLB|i-tlb|Instruction-TLB",
	"branch|branches|bpu|btb|bpc",
	"node",
};

static const char *const operations[] = {
	"load|loads|read",
	"store|stores|write",
	"prefetch|prefetches|speculative-read|speculative-load",
};

static const char *const results[] = { "refs|Reference|ops|access", "misses|miss" };

/* Takes a spelling that ends at '-' or the end off *@name, and returns its index or -1. */
static int take_spelling(const char **name, const char *const *table, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		for (const char *spelling = table[i]; *spelling; spelling += *spelling == '|') {
			size_t length = strcspn(spelling, "|");

			if (!strncasecmp(*name, spelling, length) && strchr("-", (*name)[length])) {
				*name += length + ((*name)[length] && (*name)[length + 1]);
				return (int)i;
			}
			spelling += length;
		}
	}
	return -1;
}

static bool find_whole(const char *name, const char *const *table, size_t nr, uint64_t *config)
{
	int index = take_spelling(&name, table, nr);

	*config = index;
	return index >= 0 && !*name;
}

/* Nothing stores to instruction caches, and nothing prefetches branches or the iTLB. */
static bool cache_exists(size_t cache, size_t operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

static bool find_cache(const char *name, uint64_t *config)
{
	int cache = take_spelling(&name, caches, ARRAY_SIZE(caches));
	int operation = take_spelling(&name, operations, ARRAY_SIZE(operations));
	int result = take_spelling(&name, results, ARRAY_SIZE(results));

	if (operation < 0)
		operation = take_spelling(&name, operations, ARRAY_SIZE(operations));
	operation = operation < 0 ? 0 : operation;
	*config = cache | operation << 8 | (result > 0) << 16;
	return cache >= 0 && !*name && cache_exists(cache, operation);
}

/**
 * builtin_counter() - a counter of one of perf's fixed types
 */
struct counter builtin_counter(uint32_t type, uint64_t config)
{
	struct counter counter = { .pmu = "cpu", .type = type, .config = { config }, .scale = 1 };

	if (type == PERF_TYPE_SOFTWARE)
		counter.pmu = "software";
	if (type == PERF_TYPE_SOFTWARE &&
	    (config <= PERF_COUNT_SW_TASK_CLOCK || config == PERFGROUP_WAIT_TIME)) {
		counter.scale = 1e-6;
		counter.unit = "msec";
	}
	return counter;
}

/**
 * builtin_find() - encode one of perf's generic names, or a raw code such as r1a8
 *
 * Return: false if @name is neither.
 */
bool builtin_find(const char *name, struct counter *counter)
{
	uint64_t config;
	uint32_t type;

	if (streq(name, "wait-clock")) {
		*counter = builtin_counter(PERF_TYPE_SOFTWARE, PERFGROUP_WAIT_TIME);
		return true;
	}
	if (find_whole(name, software, ARRAY_SIZE(software), &config))
		type = PERF_TYPE_SOFTWARE;
	else if (find_whole(name, hardware, ARRAY_SIZE(hardware), &config))
		type = PERF_TYPE_HARDWARE;
	else if (find_cache(name, &config))
		type = PERF_TYPE_HW_CACHE;
	else if (name[0] == 'r' && parse_u64(name + 1, 16, &config))
		type = PERF_TYPE_RAW;
	else
		return false;
	*counter = builtin_counter(type, config);
	return true;
}

/**
 * builtin_find_tool() - the time or resctrl's event that @name stands for, or TOOL_NONE
 */
enum event_tool builtin_find_tool(const char *name)
{
	uint64_t index;

	for (enum event_tool tool = TOOL_LLC_OCCUPANCY; tool_is_resctrl(tool); tool++) {
		if (streq(name, resctrl_file(tool)))
			return tool;
	}
	return find_whole(name, tools, ARRAY_SIZE(tools), &index) ? TOOL_DURATION_TIME + index :
								    TOOL_NONE;
}

static void list_spellings(struct context *ctx, struct strvec *names, const char *const *table,
			   size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		char *rest = ctx_strdup(ctx, table[i]);

		while (rest)
			strvec_add(ctx, names, strsep(&rest, "|"));
	}
}

/**
 * builtin_list_tools() - append the names that builtin_find_tool() knows
 */
void builtin_list_tools(struct context *ctx, struct strvec *names)
{
	list_spellings(ctx, names, tools, ARRAY_SIZE(tools));
}

/**
 * builtin_list() - append the generic names
 */
void builtin_list(struct context *ctx, struct strvec *names)
{
	list_spellings(ctx, names, hardware, ARRAY_SIZE(hardware));
	list_spellings(ctx, names, software, ARRAY_SIZE(software));
	strvec_add(ctx, names, "wait-clock");
	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (size_t op = 0; op < ARRAY_SIZE(operations); op++) {
			char *stem = ctx_printf(ctx, "%.*s-%.*s", (int)strcspn(caches[cache], "|"),
						caches[cache], (int)strcspn(operations[op], "|"),
						operations[op]);

			if (!cache_exists(cache, op))
				continue;
			strvec_add(ctx, names,
				   ctx_printf(ctx,
					      op == PERF_COUNT_HW_CACHE_OP_PREFETCH ? "%ses" :
										      "%ss",
					      stem));
			strvec_add(ctx, names, ctx_printf(ctx, "%s-misses", stem));
		}
	}
}
