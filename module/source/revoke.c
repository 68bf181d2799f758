// SPDX-License-Identifier: GPL-2.0-only
/*
 * Letting go of an uncore PMU that is being unregistered, as when its device is unbound. Before
 * Linux 6.16 perf leaves its events as they are, and frees what they point to. But first it deletes
 * the PMU's own device, and at that notice the events are released here. Later kernels have
 * revoked them by then, but they too leave the PMU's rotation timers running.
 *
 * The notice may come with the lock of the driver's device and perf's pmus_lock held, and hotplug
 * may be waiting for the latter. So it takes no group's lock, and waits for no task's events:
 *
 *   pmus_lock -> revocable_lock -> an event array's lock -> perf's mutex of a CPU's context
 *
 * Software events take pmus_lock, so they are never made or released under those two locks.
 */
#include <linux/delay.h>
#include <linux/device.h>
#include <linux/file.h>

#include "base/perf_removal.h"
#include "source/revoke.h"

struct closing {
	struct work_struct work;
	struct file *file;
};

static DEFINE_MUTEX(revocable_lock);
static LIST_HEAD(revocable); /* every CPU's event array, from before its first event */
static struct device *software_pmu;

static void close_work(struct work_struct *work)
{
	__fput_sync(container_of(work, struct closing, work)->file);
}

/* fput() would release the event later. Linux 6.1 allows __fput_sync() only to kernel threads. */
static void close_now(struct file *file)
{
	struct closing closing = { .file = file };

	INIT_WORK_ONSTACK(&closing.work, close_work);
	queue_work(system_long_wq, &closing.work);
	flush_work(&closing.work);
	destroy_work_on_stack(&closing.work);
}

static void array_release_event(struct pg_event_array *array, unsigned int index)
{
	lockdep_assert_held(&array->lock);
	if (array->files[index])
		close_now(array->files[index]);
	else
		perf_event_release_kernel(array->events[index]);
	array->files[index] = NULL;
	array->events[index] = NULL;
}

/* An event that perf has revoked no longer points to its PMU. */
static bool event_is_on_pmu(const struct pg_event_array *array, const struct perf_event *event,
			    const struct pmu *pmu)
{
	if (pg_perf_is_revoked(event))
		return array->uncore && event->attr.type == pmu->type;
	return READ_ONCE(event->pmu) == pmu;
}

static void array_revoke(struct pg_event_array *array, const struct pmu *pmu)
{
	mutex_lock(&array->lock);
	/* Perf finds the PMU no more, but may just have found it for this event. */
	while (array->opening == pmu->type) {
		mutex_unlock(&array->lock);
		usleep_range(1000, 2000);
		mutex_lock(&array->lock);
	}
	for (unsigned int i = 0; i < array->nr_members; i++) {
		struct perf_event *event = array->events[i];
		struct pg_reading last;

		if (!event || !event_is_on_pmu(array, event, pmu))
			continue;
		perf_event_disable(event);
		pg_perf_read_sleeping(event, &last);
		array->finals[i] = last.raw;
		set_bit(i, array->revoked);
		array_release_event(array, i);
	}
	mutex_unlock(&array->lock);
}

static void revoke_all(const struct pmu *pmu)
{
	struct pg_event_array *array;

	list_for_each_entry(array, &revocable, revocable) {
		array_revoke(array, pmu);
		cond_resched();
	}
}

static int revoke_on_notice(struct notifier_block *block, unsigned long action, void *device)
{
	struct pmu *pmu = dev_get_drvdata(device);

	if (action != BUS_NOTIFY_DEL_DEVICE || !pg_pmu_is_uncore(pmu))
		return NOTIFY_DONE;
	mutex_lock(&revocable_lock);
	pg_perf_leave_pmu(pmu, revoke_all);
	mutex_unlock(&revocable_lock);
	return NOTIFY_OK;
}

static struct notifier_block pmu_notifier = { .notifier_call = revoke_on_notice };

/**
 * pg_revocable_add() - have an array's uncore events released when their PMU goes
 * @array: a CPU's, without events so far
 */
void pg_revocable_add(struct pg_event_array *array)
{
	mutex_lock(&revocable_lock);
	list_add(&array->revocable, &revocable);
	mutex_unlock(&revocable_lock);
}

/**
 * pg_revocable_remove() - release an array's uncore events, and undo pg_revocable_add()
 * @array: one that is being freed
 */
void pg_revocable_remove(struct pg_event_array *array)
{
	mutex_lock(&array->lock);
	for (unsigned int i = 0; i < array->nr_members; i++) {
		struct pg_traits traits;

		if (array->events[i] && !pg_perf_traits(array->events[i], &traits) && traits.uncore)
			array_release_event(array, i);
	}
	mutex_unlock(&array->lock);
	mutex_lock(&revocable_lock);
	list_del(&array->revocable);
	mutex_unlock(&revocable_lock);
}

/**
 * pg_revoke_init() - start listening for PMUs that go
 *
 * Return: 0 or a negative errno.
 */
int pg_revoke_init(void)
{
	software_pmu = pg_perf_software_device();
	if (IS_ERR(software_pmu))
		return PTR_ERR(software_pmu);
	return bus_register_notifier(software_pmu->bus, &pmu_notifier);
}

/**
 * pg_revoke_exit() - undo pg_revoke_init()
 */
void pg_revoke_exit(void)
{
	bus_unregister_notifier(software_pmu->bus, &pmu_notifier);
	pg_perf_forget_pmus();
}
