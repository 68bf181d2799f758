// SPDX-License-Identifier: GPL-2.0-only
/* What it takes to hear of a PMU that is being unregistered, and to leave it. */
#include <linux/xarray.h>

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

/*
 * The uncore PMUs that have had the module's events, by address. Only those are known to have
 * rotation timers: perf also deletes the device of one whose registration fails before it has any.
 */
static DEFINE_XARRAY(used_pmus);

static DEFINE_PER_CPU(int, spare_disable_count);

/**
 * pg_perf_use_pmu() - note that events are about to run on an uncore PMU
 * @pmu: one with an event that pg_perf_leave_pmu() has yet to release
 *
 * Return: 0, or -ENOMEM.
 */
int pg_perf_use_pmu(const struct pmu *pmu)
{
	return xa_err(xa_store(&used_pmus, (unsigned long)pmu, xa_mk_value(1), GFP_KERNEL));
}

/**
 * pg_perf_leave_pmu() - have events released from within perf_pmu_unregister()
 * @pmu: an uncore PMU whose device is being deleted; one at a time
 * @release: releases the module's events on it
 *
 * Perf may have freed the PMU's count of perf_pmu_disable() already, which stopping an event
 * needs. It is about to free the rotation timers, and does not cancel them. One can be due
 * although the group that started it has ended.
 */
void pg_perf_leave_pmu(struct pmu *pmu, void (*release)(const struct pmu *))
{
	int __percpu *count = &spare_disable_count;
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(spare_disable_count, cpu) = 0;
	pg_pmu_swap_disable_count(pmu, count);
	release(pmu);
	if (xa_erase(&used_pmus, (unsigned long)pmu)) {
		for_each_possible_cpu(cpu)
			pg_perf_cancel_rotation(pmu, cpu);
	}
	pg_pmu_swap_disable_count(pmu, count);
}

/**
 * pg_perf_forget_pmus() - undo every pg_perf_use_pmu(), as the module is unloaded
 */
void pg_perf_forget_pmus(void)
{
	xa_destroy(&used_pmus);
}
