// SPDX-License-Identifier: GPL-2.0-only
/* What it takes to hear of a PMU that is being unregistered, and to leave it. */
#include <linux/delay.h>

#include "base/compat.h"
#include "base/perf_removal.h"
#include "base/perf_rotation.h"

/**
 * pg_perf_software_device() - find the device of perf's software PMU
 *
 * It stays for ever, and is on the bus of all PMUs, which is not exported.
 *
 * Return: the device, or an ERR_PTR().
 */
struct device *pg_perf_software_device(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = true,
	};
	struct perf_event *event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	struct device *device;

	if (IS_ERR(event))
		return ERR_CAST(event);
	device = event->pmu->dev;
	perf_event_release_kernel(event);
	return device ?: ERR_PTR(-ENODEV);
}

/* Root can set a PMU's rotation interval to anything. */
#define MAX_INTERVAL_MS 100

static DEFINE_PER_CPU(int, spare_disable_count);

/**
 * pg_perf_leave_pmu() - have events released from within perf_pmu_unregister()
 * @pmu: an uncore PMU whose device is being deleted; one at a time
 * @release: releases the module's events on it, and returns whether there were any
 *
 * Perf may have freed the PMU's count of perf_pmu_disable() already, which stopping an event
 * needs. It is about to free the rotation timers, and does not cancel them.
 */
void pg_perf_leave_pmu(struct pmu *pmu, bool (*release)(const struct pmu *))
{
	int __percpu *count = &spare_disable_count;
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(spare_disable_count, cpu) = 0;
	pg_pmu_swap_disable_count(pmu, count);
	if (release(pmu)) {
		for_each_possible_cpu(cpu)
			pg_perf_cancel_rotation(pmu, cpu);
	} else {
		/*
		 * Its registration may have failed before it had timers, so they cannot be cancelled.
		 * But a group that has just ended may have left one due, two intervals away at most.
		 */
		msleep(2 * min(pmu->hrtimer_interval_ms, MAX_INTERVAL_MS) + 1);
	}
	pg_pmu_swap_disable_count(pmu, count);
}
