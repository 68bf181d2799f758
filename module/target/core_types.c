// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which type of core a CPU is, for a group on tasks. Nobody can tell while the CPU is offline, so
 * it may be in the mask of every type's member. Time on it would then pass for multiplexing.
 */
#include "target/tasks.h"

/* The driver of one type of core refuses a CPU of another with ENOENT. */
static bool member_is_refused_on(const struct pg_spec *spec, unsigned int index, int cpu)
{
	struct perf_event_attr attr;
	struct perf_event *event;

	pg_spec_attr(spec, index, &attr);
	attr.disabled = true;
	attr.sample_period = 0;
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	if (!IS_ERR(event))
		perf_event_release_kernel(event);
	return PTR_ERR_OR_ZERO(event) == -ENOENT;
}

/**
 * pg_core_types_init() - note which CPUs are offline as a group is made
 * @tasks: the target
 *
 * Return: 0, or -ENOMEM.
 */
int pg_core_types_init(struct pg_tasks *tasks)
{
	if (!tasks->spec->hybrid)
		return 0;
	if (!zalloc_cpumask_var(&tasks->untried, PG_GFP))
		return -ENOMEM;
	cpumask_andnot(tasks->untried, cpu_present_mask, cpu_online_mask);
	return 0;
}

/**
 * pg_core_types_learn() - take each CPU that has come online out of the other types' masks
 * @tasks: the target
 */
void pg_core_types_learn(struct pg_tasks *tasks)
{
	const struct pg_spec *spec = tasks->spec;
	int cpu;

	if (!spec->hybrid)
		return;
	for_each_cpu(cpu, tasks->untried) {
		unsigned int epoch = pg_tick_cpu_epoch(cpu);
		bool has_member = false;

		if (!pg_epoch_is_online(epoch))
			continue;
		for (unsigned int i = 0; i < spec->nr_members; i++) {
			struct cpumask *cpus = spec->members[i].cpus;

			/* x86 also refuses a CPU of the right type that has just left. */
			if (cpus && cpumask_test_cpu(cpu, cpus) &&
			    member_is_refused_on(spec, i, cpu) && epoch == pg_tick_cpu_epoch(cpu))
				cpumask_clear_cpu(cpu, cpus);
			has_member |= cpus && cpumask_test_cpu(cpu, cpus);
		}
		if (epoch != pg_tick_cpu_epoch(cpu))
			continue;
		cpumask_clear_cpu(cpu, tasks->untried);
		if (!has_member && spec->options & PERFGROUP_OPTION_NOTE_CORE_TYPE)
			WRITE_ONCE(tasks->sources->growth_flag, PERFGROUP_SAMPLE_PARTIAL);
	}
}
