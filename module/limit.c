// SPDX-License-Identifier: GPL-2.0-only
/* The module's parameters, all of them limits, and refusals that name their cause. */
#include <linux/cpumask.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>

#include "limit.h"
#include "uapi/perfgroup.h"

#define PG_LIMIT(name, text)                             \
	module_param_named(name, pg_##name, uint, 0644); \
	MODULE_PARM_DESC(name, text)

unsigned int pg_max_members = PERFGROUP_MAX_MEMBERS;
unsigned int pg_max_groups = 4096;
unsigned int pg_max_subscribers = 256;
unsigned int pg_max_threads = 65536;
unsigned int pg_max_cgroups = 16384;
unsigned int pg_max_overflow_rate = 100000;
static unsigned int pg_max_memory_mb;
static unsigned int pg_max_rate;
static unsigned int pg_max_split_members = 1024;

PG_LIMIT(max_members, "Members in a group, up to 64");
PG_LIMIT(max_groups, "Groups on the host");
PG_LIMIT(max_subscribers, "Subscribers of a group");
PG_LIMIT(max_threads, "Live threads that a group tells apart");
PG_LIMIT(max_cgroups, "Cgroups that a group tells apart");
PG_LIMIT(max_overflow_rate, "Overflow samples a second on a CPU");
PG_LIMIT(max_memory_mb, "MiB held by all groups (default: a quarter of RAM)");
PG_LIMIT(max_rate, "Ticks a second over all groups and CPUs (default: a million per CPU)");
PG_LIMIT(max_split_members, "Members that a task switch may have to read, over all groups");

static atomic64_t memory_used, rate_used, split_members_used;

void pg_limit_init(void)
{
	if (!pg_max_memory_mb)
		pg_max_memory_mb = totalram_pages() >> (22 - PAGE_SHIFT);
	if (!pg_max_rate)
		pg_max_rate = min(num_possible_cpus(), 4000U) * 1000000;
}

static bool take(atomic64_t *used, u64 *share, u64 amount, u64 limit)
{
	if (amount && atomic64_add_return(amount, used) > limit) {
		atomic64_sub(amount, used);
		return false;
	}
	*share += amount;
	return true;
}

int pg_budget_take_memory(struct pg_budget *budget, size_t bytes, struct perfgroup_error *error)
{
	unsigned int limit = READ_ONCE(pg_max_memory_mb);

	if (take(&memory_used, &budget->memory, bytes, (u64)limit << 20))
		return 0;
	return pg_refuse(error, -EDQUOT, "groups would hold more than max_memory_mb (%u)", limit);
}

void pg_budget_give_memory(struct pg_budget *budget, size_t bytes)
{
	atomic64_sub(bytes, &memory_used);
	budget->memory -= bytes;
}

int pg_budget_take_rate(struct pg_budget *budget, u64 rate, struct perfgroup_error *error)
{
	unsigned int limit = READ_ONCE(pg_max_rate);

	if (take(&rate_used, &budget->rate, rate, limit))
		return 0;
	return pg_refuse(error, -EDQUOT,
			 "groups would take more than max_rate (%u) samples a second", limit);
}

int pg_budget_take_split_members(struct pg_budget *budget, unsigned int nr,
				 struct perfgroup_error *error)
{
	unsigned int limit = READ_ONCE(pg_max_split_members);

	if (take(&split_members_used, &budget->split_members, nr, limit))
		return 0;
	return pg_refuse(error, -EDQUOT,
			 "task switches would read more than max_split_members (%u)", limit);
}

void pg_budget_release(struct pg_budget *budget)
{
	atomic64_sub(budget->split_members, &split_members_used);
	atomic64_sub(budget->memory, &memory_used);
	atomic64_sub(budget->rate, &rate_used);
}

void pg_explain(struct perfgroup_error *error, const char *format, ...)
{
	va_list args;

	if (!error)
		return;
	va_start(args, format);
	vscnprintf(error->text, sizeof(error->text), format, args);
	va_end(args);
}
