// SPDX-License-Identifier: GPL-2.0-only
/* The module's only way to other CPUs. Each call is counted, and checked for deadlock. */
#include "base/ipi.h"

struct broadcast {
	struct pg_common *common;
	smp_cond_func_t is_wanted;
	smp_call_func_t function;
	void *data;
};

/* Handlers take only spinlocks, so a caller that holds none cannot be what they wait for. */
static void ipi_assert_may_wait(struct pg_common *common)
{
	might_sleep();
	lockdep_assert_irqs_enabled();
	lockdep_assert_held(&common->lock);
}

/**
 * pg_ipi_call() - run a function on a CPU with IRQs off, and wait for it
 * @common: the group, locked
 * @cpu: the CPU, or -1 for this one
 * @function: what to run
 * @data: its argument
 *
 * Return: 0, or -ENXIO if @cpu is offline.
 */
int pg_ipi_call(struct pg_common *common, int cpu, smp_call_func_t function, void *data)
{
	int here, ret;

	ipi_assert_may_wait(common);
	here = get_cpu();
	ret = smp_call_function_single(cpu < 0 ? here : cpu, function, data, true);
	put_cpu();
	if (!ret && cpu >= 0 && cpu != here)
		atomic_inc(&common->ipis);
	return ret;
}

static bool broadcast_select(int cpu, void *data)
{
	struct broadcast *broadcast = data;

	if (!broadcast->is_wanted(cpu, broadcast->data))
		return false;
	if (cpu != smp_processor_id())
		atomic_inc(&broadcast->common->ipis);
	return true;
}

static void broadcast_run(void *data)
{
	struct broadcast *broadcast = data;

	broadcast->function(broadcast->data);
}

/**
 * pg_ipi_call_many() - the same on several of a group's CPUs, all at once
 * @common: the group, locked
 * @is_wanted: chooses among its online CPUs; must not sleep
 * @function: what to run
 * @data: the argument of both
 */
void pg_ipi_call_many(struct pg_common *common, smp_cond_func_t is_wanted, smp_call_func_t function,
		      void *data)
{
	struct broadcast broadcast = { common, is_wanted, function, data };

	ipi_assert_may_wait(common);
	on_each_cpu_cond_mask(broadcast_select, broadcast_run, &broadcast, true, common->spec.cpus);
}
