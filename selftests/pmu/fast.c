// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fast path of a source's totals, held against the slow one. Two sources have the
 * same events and baseline. With IRQs off, the reference is updated by the slow path,
 * the subject as the module would, and the reference again. The subject must lie between.
 */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

/* The module does not export it, so this is its own source, compiled again. */
#include "source/references.c"
#include "source/totals.c"

#include "inside.h"
#include "pmu.h"

#define NR_MEMBERS 2
#define NR_RIVALS 2
#define ROUNDS 60 /* before a trial's upset, and again after it */
#define BURST 5

struct trial {
	struct pg_common common;
	struct pg_source *subject, *reference;
	struct perf_event *events[NR_MEMBERS + NR_RIVALS];
	struct pg_count sink[NR_MEMBERS];
	unsigned int taken, left, wrong;
};

struct scenario {
	const char *name;
	bool on_box; /* otherwise software events */
	bool on_task;
	bool rivals; /* more events than the box has counters */
	int (*upset)(struct trial *trial);
};

/* For totals.c, which then leaves it to the module's hotplug code to flag a CPU. */
unsigned int pg_tick_cpu_epoch(unsigned int cpu)
{
	return 1;
}

static void update_slowly(struct trial *trial, struct pg_source *source, struct pg_source *twin)
{
	struct pg_reading readings[NR_MEMBERS];
	int elsewhere;

	if (pg_perf_snapshot(trial->events, NR_MEMBERS, readings, &elsewhere)) {
		trial->wrong++;
		return;
	}
	pg_totals_update(source, readings);
	if (twin)
		pg_totals_update(twin, readings);
}

static void take_baseline(void *data)
{
	struct trial *trial = data;

	update_slowly(trial, trial->subject, trial->reference);
	trial->subject->counting = true;
	trial->reference->counting = true;
}

static void compare_paths(void *data)
{
	struct trial *trial = data;
	struct pg_counter *subject = trial->subject->counters;
	struct pg_counter *reference = trial->reference->counters;
	struct pg_count before[NR_MEMBERS];
	bool armed = trial->subject->clock;

	update_slowly(trial, trial->reference, NULL);
	for (int i = 0; i < NR_MEMBERS; i++)
		before[i] = reference[i].value.total;
	if (pg_totals_update_fast(trial->subject, false)) {
		trial->taken++;
	} else {
		trial->left += armed;
		update_slowly(trial, trial->subject, NULL);
	}
	update_slowly(trial, trial->reference, NULL);
	for (int i = 0; i < NR_MEMBERS; i++) {
		const struct pg_count *total = &subject[i].value.total;

		trial->wrong += !inside_is_ordered(&before[i], total) ||
				!inside_is_ordered(total, &reference[i].value.total) ||
				memcmp(total, &trial->sink[i], sizeof(*total)) ||
				subject[i].value.error_state != reference[i].value.error_state;
	}
}

/* Where the events are now, with IRQs off. */
static void trial_call(struct trial *trial, smp_call_func_t function)
{
	int here = get_cpu(), cpu = READ_ONCE(trial->events[0]->cpu);

	trial->wrong += !!smp_call_function_single(cpu < 0 ? here : cpu, function, trial, 1);
	put_cpu();
}

/* The sleeps take every length from one to four jiffies, and so fall across rotations. */
static void trial_run(struct trial *trial)
{
	for (int round = 0; round < ROUNDS; round++) {
		trial_call(trial, compare_paths);
		if (round % BURST == BURST - 1)
			schedule_timeout_uninterruptible(1 + round / BURST % 4);
	}
}

static int upset_hotplug(struct trial *trial)
{
	int cpu = trial->events[0]->cpu;

	return remove_cpu(cpu) ?: add_cpu(cpu);
}

/* Only the last member, so that the fast path gives up halfway. */
static int upset_pause(struct trial *trial)
{
	perf_event_disable(trial->events[NR_MEMBERS - 1]);
	msleep(20);
	perf_event_enable(trial->events[NR_MEMBERS - 1]);
	return 0;
}

static int trial_open(struct trial *trial, const struct scenario *scenario)
{
	int cpu = scenario->on_task ? -1 : cpumask_last(cpu_online_mask);

	for (int i = 0; i < NR_MEMBERS + (scenario->rivals ? NR_RIVALS : 0); i++) {
		struct perf_event_attr attr = {
			.size = sizeof(attr),
			.type = PERF_TYPE_SOFTWARE,
			.config = i ? PERF_COUNT_SW_CONTEXT_SWITCHES : PERF_COUNT_SW_CPU_CLOCK,
		};
		struct perf_event *event;

		/* With rivals, the members are on different boxes, and only the last rotates. */
		if (scenario->on_box) {
			attr.type = pgtest_box_type(i > 0);
			attr.config = 1;
			attr.config1 = 1000;
		}
		event = perf_event_create_kernel_counter(&attr, cpu, cpu < 0 ? current : NULL, NULL,
							 NULL);
		if (IS_ERR(event))
			return PTR_ERR(event);
		trial->events[i] = event;
	}
	return 0;
}

static struct pg_source *trial_source(struct trial *trial)
{
	struct pg_source *source = kzalloc(struct_size(source, counters, NR_MEMBERS), GFP_KERNEL);

	if (source) {
		source->common = &trial->common;
		source->events = trial->events;
		source->nr_members = NR_MEMBERS;
		source->cpu = trial->events[0]->cpu;
	}
	return source;
}

static int trial_show(struct seq_file *file, struct trial *trial, const struct scenario *scenario)
{
	unsigned int taken_before;
	int ret = trial_open(trial, scenario);

	if (ret)
		return ret;
	trial->common.spec.nr_members = NR_MEMBERS;
	trial->common.spec.nr_events = NR_MEMBERS;
	trial->subject = trial_source(trial);
	trial->reference = trial_source(trial);
	if (!trial->subject || !trial->reference)
		return -ENOMEM;
	trial->subject->sink = trial->sink;
	trial_call(trial, take_baseline);
	trial_run(trial);
	taken_before = trial->taken;
	ret = scenario->upset ? scenario->upset(trial) : 0;
	trial_run(trial);
	seq_printf(file, "%s taken %u then %u left %u wrong %u\n", scenario->name, taken_before,
		   trial->taken - taken_before, trial->left, trial->wrong);
	return ret;
}

/* The boxes must be on a CPU that can go offline, as they are when the module is new. */
int inside_fast_show(struct seq_file *file, void *data)
{
	static const struct scenario scenarios[] = {
		{ "steady" },
		{ "pause", .upset = upset_pause },
		{ "task", .on_task = true },
		{ "rotation", .on_box = true, .rivals = true },
		{ "migration", .on_box = true, .upset = upset_hotplug },
		{ "hotplug", .upset = upset_hotplug },
	};
	int ret = 0;

	for (int i = 0; i < ARRAY_SIZE(scenarios) && !ret; i++) {
		struct trial *trial = kzalloc(sizeof(*trial), GFP_KERNEL);

		if (!trial)
			return -ENOMEM;
		ret = trial_show(file, trial, &scenarios[i]);
		for (int n = 0; n < ARRAY_SIZE(trial->events) && trial->events[n]; n++)
			perf_event_release_kernel(trial->events[n]);
		kfree(trial->subject);
		kfree(trial->reference);
		kfree(trial);
	}
	return ret;
}
