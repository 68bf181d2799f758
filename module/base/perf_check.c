// SPDX-License-Identifier: GPL-2.0-only
/*
 * base/perf.c reads fields that are private to perf, and a backport can move them or change their
 * meaning. So at load, a clock on the loading task is read both that way and by perf's own call.
 * Every comparison is exact: one figure lies between two others, however long any step takes.
 */
#include <linux/delay.h>
#include <linux/sched/clock.h>
#include <linux/uaccess.h>

#include "base/perf.h"
#include "base/perf_check.h"

#define SPIN_US 100

static struct pg_count perfs_own_read(struct perf_event *event)
{
	struct pg_count result;

	result.count = perf_event_read_value(event, &result.enabled, &result.running);
	return result;
}

static bool has_risen(const struct pg_count *from, const struct pg_count *to, u64 least)
{
	return to->count >= from->count + least && to->enabled >= from->enabled + least &&
	       to->running >= from->running + least;
}

static void clear_if_found(struct perf_event *event, void *data)
{
	struct perf_event **wanted = data;

	if (*wanted == event)
		*wanted = NULL;
}

/* Each of these checks returns what is wrong, or NULL. This one makes the others safe. */
static const char *__init check_layout(struct perf_event *event)
{
	struct perf_event *wanted = event;
	struct task_struct *task;

	if (event->group_leader != event || event->hw.target != current || event->cpu != -1)
		return "an event's layout";
	if (get_kernel_nofault(task, &event->ctx->task) || task != current)
		return "a context's layout";
	pg_perf_walk_task(current, clear_if_found, &wanted);
	return wanted || !pg_perf_is_attached(event) ? "a task's list of events" : NULL;
}

static const char *__init check_running(struct perf_event *event, struct pg_reading *last)
{
	struct pg_count before = perfs_own_read(event), after;
	struct pg_reading first;
	u64 spun, count = 0;
	bool is_here;
	int cpu;

	local_irq_disable();
	is_here = !pg_perf_snapshot(&event, 1, &first, &cpu);
	spun = local_clock();
	udelay(SPIN_US);
	spun = local_clock() - spun;
	is_here = is_here &&
		  pg_perf_count_running(event, first.tstamp, smp_processor_id(), false, &count) &&
		  !pg_perf_snapshot(&event, 1, last, &cpu);
	local_irq_enable();
	after = perfs_own_read(event);

	if (!is_here || first.state != PG_EVENT_ON || last->state != PG_EVENT_ON)
		return "a running event's state";
	if (!has_risen(&before, &first.raw, 0) || !has_risen(&first.raw, &last->raw, spun) ||
	    !has_risen(&last->raw, &after, 0) || count < first.raw.count + spun)
		return "a running event's count and times";
	return NULL;
}

/* @running is a reading from before. */
static const char *__init check_paused(struct perf_event *event, const struct pg_reading *running)
{
	struct pg_reading reading;
	struct pg_count own;
	int cpu, ret;

	pg_perf_read_sleeping(event, &reading);
	if (reading.disabled != running->disabled)
		return "a running event's stamp";
	perf_event_disable(event);
	own = perfs_own_read(event);
	udelay(SPIN_US);
	local_irq_disable();
	ret = pg_perf_snapshot(&event, 1, &reading, &cpu);
	local_irq_enable();
	if (ret || reading.state != PG_EVENT_OFF)
		return "a disabled event's state";
	return memcmp(&reading.raw, &own, sizeof(own)) ? "a disabled event's count and times" :
							 NULL;
}

/**
 * pg_perf_check() - find out whether this kernel's perf is as the module was built to expect
 *
 * Return: 0; or a negative errno, after a message.
 */
int __init pg_perf_check(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
	};
	struct perf_event *event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	struct pg_reading running;
	const char *wrong;

	if (IS_ERR(event)) {
		pr_err("cannot make a perf event: %pe\n", event);
		return PTR_ERR(event);
	}
	wrong = check_layout(event);
	wrong = wrong ?: check_running(event, &running);
	wrong = wrong ?: check_paused(event, &running);
	perf_event_release_kernel(event);
	if (!wrong)
		return 0;
	pr_err("not loaded, as it would count wrongly: this kernel's perf differs in %s. Build it against this kernel's own headers; if it was, this kernel is not supported\n",
	       wrong);
	return -EPROTO;
}
