// SPDX-License-Identifier: GPL-2.0-only
/* The module's parameters, and each group's share of those that all groups draw on. */
#include <linux/cpumask.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>

#include "base/limits.h"

#define PG_LIMIT(name, text)                             \
	module_param_named(name, pg_##name, uint, 0644); \
	MODULE_PARM_DESC(name, text)

unsigned int pg_max_members = PERFGROUP_MAX_MEMBERS;
unsigned int pg_max_groups = 4096;
unsigned int pg_max_subscribers = 256;
unsigned int pg_max_threads = 65536;
unsigned int pg_max_cgroups = 16384;
unsigned int pg_max_overflow_rate = 100000;
unsigned int pg_max_history_mb;
static unsigned int pg_max_memory_mb;
static unsigned int pg_max_rate;
static unsigned int pg_max_split_members = 1024;

PG_LIMIT(max_members, "Members in a group, up to 64");
PG_LIMIT(max_groups, "Groups on the host");
PG_LIMIT(max_subscribers, "Subscribers of a group");
PG_LIMIT(max_threads, "Live threads that a group tells apart");
PG_LIMIT(max_cgroups, "Cgroups that a group tells apart");
PG_LIMIT(max_overflow_rate, "Overflow samples a second of a group on a CPU");
PG_LIMIT(max_memory_mb, "MiB held by all groups (default: a quarter of RAM)");
PG_LIMIT(max_history_mb, "MiB of a group's history (default: a quarter of max_memory_mb)");
PG_LIMIT(max_rate,
	 "Ticks and rotations a second over all groups and CPUs (default: a million per CPU)");
PG_LIMIT(max_split_members, "Members that a task switch may have to read, over all groups");

bool pg_allow_rotation = true;
module_param_named(allow_rotation, pg_allow_rotation, bool, 0644);
MODULE_PARM_DESC(allow_rotation, "Let groups have perf rotate multiplexed events at random times");

static const struct {
	const unsigned int *parameter;
	unsigned int shift; /* from the parameter's unit to the resource's */
	enum perfgroup_reason reason;
	const char *excess;
} resources[PG_NR_RESOURCES] = {
	[PG_MEMORY] = { &pg_max_memory_mb, 20, PERFGROUP_REASON_MAX_MEMORY,
			"groups would hold more than max_memory_mb" },
	[PG_RATE] = { &pg_max_rate, 0, PERFGROUP_REASON_MAX_RATE,
		      "groups would take more samples a second than max_rate" },
	[PG_SPLIT_MEMBERS] = { &pg_max_split_members, 0, PERFGROUP_REASON_MAX_SPLIT_MEMBERS,
			       "task switches would read more than max_split_members" },
};

static atomic64_t taken_by_all[PG_NR_RESOURCES];

/**
 * pg_limits_init() - give the limits that depend on the machine their defaults
 */
void pg_limits_init(void)
{
	if (!pg_max_memory_mb)
		pg_max_memory_mb = totalram_pages() >> (22 - PAGE_SHIFT);
	if (!pg_max_history_mb)
		pg_max_history_mb = DIV_ROUND_UP(pg_max_memory_mb, 4);
	if (!pg_max_rate)
		pg_max_rate = min(num_possible_cpus(), 4000U) * 1000000;
}

/**
 * pg_max_memory() - what all groups together may hold
 *
 * Return: max_memory_mb, in bytes.
 */
u64 pg_max_memory(void)
{
	return (u64)READ_ONCE(pg_max_memory_mb) * SZ_1M;
}

/**
 * pg_spare_memory() - how far all groups are from three quarters of max_memory_mb
 *
 * Return: bytes; negative if they are beyond it.
 */
s64 pg_spare_memory(void)
{
	return (s64)(pg_max_memory() / 4 * 3) - atomic64_read(&taken_by_all[PG_MEMORY]);
}

/**
 * pg_readers_memory() - the part of max_memory_mb that unprivileged subscribers may hold
 *
 * Return: bytes; half of the last quarter, so that no history has to give way to them.
 */
u64 pg_readers_memory(void)
{
	return pg_max_memory() / 8;
}

static bool memcg_is_high(struct mem_cgroup *memcg)
{
#ifdef CONFIG_MEMCG
	return page_counter_read(&memcg->memory) / 33 > READ_ONCE(memcg->memory.high) / 32 ||
	       page_counter_read(&memcg->swap) > READ_ONCE(memcg->swap.high);
#else
	return false;
#endif
}

static bool memcg_is_throttled(struct mem_cgroup *memcg)
{
	while (memcg && !memcg_is_high(memcg))
		memcg = parent_mem_cgroup(memcg);
	return memcg;
}

static bool current_is_throttled(void)
{
	struct mem_cgroup *own = get_mem_cgroup_from_mm(current->mm);
	bool throttled = memcg_is_throttled(own);

	mem_cgroup_put(own);
	return throttled;
}

/**
 * pg_payer_is_throttled() - whether a charge would be to a memory cgroup well above a high limit
 *
 * Context: a task.
 * Return: true if so. An allocation that may sleep then does so for seconds.
 */
bool pg_payer_is_throttled(void)
{
#ifdef CONFIG_MEMCG
	if (current->active_memcg)
		return memcg_is_throttled(current->active_memcg);
#endif
	return current_is_throttled();
}

/**
 * pg_gfp_unthrottled() - choose the flags of a charged allocation under a group's lock
 * @usual: those for when nobody is throttled
 *
 * A task that owes its own cgroup a sleep takes it at its next charge, whoever pays for that.
 *
 * Return: the flags.
 */
gfp_t pg_gfp_unthrottled(gfp_t usual)
{
	return pg_payer_is_throttled() || current_is_throttled() ? PG_GFP_NOWAIT : usual;
}

/**
 * pg_budget_take() - add to a group's share of a resource
 * @budget: the group's
 * @resource: which
 * @amount: how much
 * @refusal: names the limit, or is NULL
 *
 * Context: any.
 * Return: 0, or -EDQUOT.
 */
int pg_budget_take(struct pg_budget *budget, enum pg_resource resource, u64 amount,
		   struct pg_refusal *refusal)
{
	unsigned int parameter = READ_ONCE(*resources[resource].parameter);
	u64 limit = (u64)parameter << resources[resource].shift;

	if (amount && atomic64_add_return(amount, &taken_by_all[resource]) > limit) {
		atomic64_sub(amount, &taken_by_all[resource]);
		pg_refusal_set(refusal, resources[resource].reason, "%s (%u)",
			       resources[resource].excess, parameter);
		return -EDQUOT;
	}
	atomic64_add(amount, &budget->taken[resource]);
	return 0;
}

/**
 * pg_budget_give() - undo pg_budget_take()
 * @budget: the group's
 * @resource: which
 * @amount: how much
 */
void pg_budget_give(struct pg_budget *budget, enum pg_resource resource, u64 amount)
{
	atomic64_sub(amount, &taken_by_all[resource]);
	atomic64_sub(amount, &budget->taken[resource]);
}

/**
 * pg_budget_release() - give back all that a group still has of a resource
 * @budget: the group's
 * @resource: which
 */
void pg_budget_release(struct pg_budget *budget, enum pg_resource resource)
{
	pg_budget_give(budget, resource, atomic64_read(&budget->taken[resource]));
}
