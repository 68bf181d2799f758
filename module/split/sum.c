// SPDX-License-Identifier: GPL-2.0-only
/* One account for all the target's tasks: a process can then tick without sleeping reads. */
#include <linux/mm_types.h>
#include <trace/events/sched.h>

#include "split/report.h"
#include "split/slices.h"

#define KEY_TARGET 1

static u64 sum_key_of(struct pg_split *split, struct task_struct *task)
{
	return pg_split_follows(split, task) ? KEY_TARGET : PG_KEY_NOBODY;
}

/* The sched_switch probe: under the runqueue lock, IRQs off. */
static void sum_on_switch(void *data, pg_switch_parameters(prev, next))
{
	pg_slices_switch(data, next, sum_key_of(data, next));
}

static void sum_resolve(struct pg_split *split, struct task_struct *task, int cpu,
			struct pg_charge *charge)
{
	charge->account = split->sum;
}

/* The account stays, since children may live on. So each flush says that the target is gone. */
static void sum_on_flush(struct pg_split *split, struct pg_flush *flush)
{
	if (split->sources->ticking &&
	    pg_sources_task_flags(split->sources) & PERFGROUP_SAMPLE_GONE)
		pg_account_send_last(split, split->sum, flush);
}

static int sum_init(struct pg_split *split, struct pg_refusal *refusal)
{
	struct pg_account_request request = { .source = PERFGROUP_SOURCE_TASKS, .cpu = -1 };
	struct pg_account *sum = pg_account_open(split, &request, PG_OPEN_SLEEPING);

	if (IS_ERR(sum))
		return PTR_ERR(sum);
	split->sum = sum;
	return pg_probe_attach(&split->probes, sched_switch, sum_on_switch, split);
}

const struct pg_split_ops pg_split_sum = {
	.init = sum_init,
	.key_of = sum_key_of,
	.resolve = sum_resolve,
	.on_flush = sum_on_flush,
};
