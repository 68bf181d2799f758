// SPDX-License-Identifier: GPL-2.0-only
/* Checks that can only be made from inside the kernel. Reading a debugfs file runs one. */
#include <linux/debugfs.h>
#include <linux/seq_file.h>

/* The module does not export them, so these are its own sources, compiled again. */
#include "base/perf.c"
#include "base/perf_children.c"
#include "base/perf_rotation.c"
#include "base/topdown.c"

#include "inside.h"

#define ROUNDS 1000
#define NR_EVENTS 4

struct trial {
	struct perf_event *events[NR_EVENTS];
	struct pg_reading readings[NR_EVENTS];
	int ret;
};

static void take_snapshot(void *data)
{
	struct trial *trial = data;
	int elsewhere;

	trial->ret = pg_perf_snapshot(trial->events, NR_EVENTS, trial->readings, &elsewhere);
}

static void read_values(struct trial *trial, struct pg_count *counts)
{
	for (int i = 0; i < NR_EVENTS; i++) {
		counts[i] = (struct pg_count){};
		if (trial->events[i])
			counts[i].count = perf_event_read_value(
				trial->events[i], &counts[i].enabled, &counts[i].running);
	}
}

/* On @cpu, or with -1 on this task. Hardware events are left out where there are none. */
static void sandwich(struct seq_file *file, int cpu)
{
	static const struct perf_event_attr attrs[NR_EVENTS] = {
		{ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK },
		{ .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES },
		{ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK },
		{ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES },
	};
	struct pg_count before[NR_EVENTS], after[NR_EVENTS];
	unsigned int checked = 0, wrong = 0;
	struct trial trial;

	for (int i = 0; i < NR_EVENTS; i++) {
		struct perf_event_attr attr = attrs[i];
		struct perf_event *event;

		attr.size = sizeof(attr);
		event = perf_event_create_kernel_counter(&attr, cpu, cpu < 0 ? current : NULL, NULL,
							 NULL);
		trial.events[i] = IS_ERR(event) ? NULL : event;
	}
	for (int round = 0; round < ROUNDS; round++) {
		read_values(&trial, before);
		smp_call_function_single(cpu < 0 ? get_cpu() : cpu, take_snapshot, &trial, 1);
		if (cpu < 0)
			put_cpu();
		read_values(&trial, after);
		for (int i = 0; i < NR_EVENTS; i++) {
			const struct pg_count *middle = &trial.readings[i].raw;

			checked += !!middle->enabled;
			wrong += trial.ret || !inside_is_ordered(&before[i], middle) ||
				 !inside_is_ordered(middle, &after[i]);
		}
		if (round % 100 == 0)
			schedule_timeout_uninterruptible(1);
	}
	for (int i = 0; i < NR_EVENTS; i++) {
		if (trial.events[i])
			perf_event_release_kernel(trial.events[i]);
	}
	seq_printf(file, "cpu %d checked %u wrong %u\n", cpu, checked, wrong);
}

static int sandwich_show(struct seq_file *file, void *data)
{
	int cpu;

	sandwich(file, -1);
	for_each_online_cpu(cpu)
		sandwich(file, cpu);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(sandwich);

/* With this architecture's own 128-bit arithmetic. */
static int scale_show(struct seq_file *file, void *data)
{
	static const struct pg_count totals[] = {
		{ 10000000000ULL, 10000000000ULL, 5000000000ULL },
		{ 1ULL << 62, 1ULL << 62, 1 },
	};

	for (int i = 0; i < ARRAY_SIZE(totals); i++) {
		struct pg_scale scale = {};

		seq_printf(file, "%llu\n", pg_scale_update(&scale, &totals[i]));
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(scale);
DEFINE_SHOW_ATTRIBUTE(inside_fast);

struct dentry *inside_create_files(void)
{
	struct dentry *directory = debugfs_create_dir(KBUILD_MODNAME, NULL);

	debugfs_create_file("sandwich", 0400, directory, NULL, &sandwich_fops);
	debugfs_create_file("scale", 0400, directory, NULL, &scale_fops);
	debugfs_create_file("fast", 0400, directory, NULL, &inside_fast_fops);
	return directory;
}
