// SPDX-License-Identifier: GPL-2.0-only
/* The module's only way to other CPUs. Each call is counted, and checked for deadlock. */
#include <linux/delay.h>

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

static void kick_run(void *data)
{
	struct pg_kick *kick = data;

	kick->function(kick);
	/* Pairs with pg_kick_wait(). */
	atomic_dec_return_release(&kick->pending);
}

/**
 * pg_kick_setup() - initialise a kick
 * @kick: zeroed
 * @function: what it runs, with IRQs off
 */
void pg_kick_setup(struct pg_kick *kick, void (*function)(struct pg_kick *))
{
	INIT_CSD(&kick->csd, kick_run, kick);
	kick->function = function;
}

/**
 * pg_kick_send() - have a CPU run a kick's function soon, unless it is about to
 * @kick: always sent to the same CPU, by one caller at a time
 * @common: the group
 * @cpu: the CPU; nothing happens if it is offline
 *
 * Context: atomic; IRQs may be off.
 */
void pg_kick_send(struct pg_kick *kick, struct pg_common *common, int cpu)
{
	atomic_inc(&kick->pending);
	if (smp_call_function_single_async(cpu, &kick->csd))
		atomic_dec(&kick->pending);
	else if (cpu != smp_processor_id())
		atomic_inc(&common->ipis);
}

/**
 * pg_kick_wait() - wait until a kick's function has run
 * @kick: one that is not sent any more
 */
void pg_kick_wait(struct pg_kick *kick)
{
	while (atomic_read_acquire(&kick->pending))
		usleep_range(50, 500);
}
