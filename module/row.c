// SPDX-License-Identifier: GPL-2.0-only
/*
 * Making, switching and releasing perf events. Nothing here may run in a
 * hotplug callback or under cpus_read_lock(): software and tracepoint events
 * flip static keys, which take that lock.
 */
#include <linux/file.h>
#include <linux/slab.h>

#include "group.h"
#include "overflow.h"
#include "row.h"

static size_t row_cost(const struct pg_spec *spec)
{
	return sizeof(struct pg_row) +
	       spec->nr_events * (2 * sizeof(void *) + sizeof(struct perf_event));
}

struct pg_row *pg_row_alloc(struct pg_set *set, struct perfgroup_error *error)
{
	const struct pg_spec *spec = &set->group->spec;
	struct pg_row *row;
	int ret;

	ret = pg_budget_take_memory(&set->group->budget, row_cost(spec), error);
	if (ret)
		return ERR_PTR(ret);
	row = kzalloc(struct_size(row, events, 2 * spec->nr_events), GFP_KERNEL_ACCOUNT);
	if (!row) {
		pg_budget_give_memory(&set->group->budget, row_cost(spec));
		return ERR_PTR(-ENOMEM);
	}
	row->files = (void *)(row->events + spec->nr_events);
	return row;
}

void pg_row_free(struct pg_set *set, struct pg_row *row)
{
	const struct pg_spec *spec = &set->group->spec;

	for (unsigned int i = 0; i < spec->nr_events; i++) {
		if (row->files[i])
			fput(row->files[i]);
		else if (row->events[i])
			perf_event_release_kernel(row->events[i]);
	}
	pg_budget_give_memory(&set->group->budget, row_cost(spec));
	kfree(row);
}

static void blame(struct perfgroup_error *error, struct pg_set *set, unsigned int index)
{
	if (error && index < set->group->spec.nr_members) {
		error->member = index;
		error->cpu = set->cpu;
	}
}

int pg_row_create_event(struct pg_set *set, struct pg_row *row, unsigned int index,
			struct task_struct *task, struct perfgroup_error *error)
{
	struct perf_event_attr attr;
	struct perf_event *event;

	pg_spec_attr(&set->group->spec, index, &attr);
	event = perf_event_create_kernel_counter(&attr, set->cpu, task,
						 attr.sample_period ? pg_overflow : NULL, set);
	if (IS_ERR(event)) {
		blame(error, set, index);
		return pg_refuse(error, PTR_ERR(event), "perf refused the event");
	}
	row->events[index] = event;
	return 0;
}

static int check_event(struct pg_set *set, struct pg_row *row, unsigned int index,
		       struct pg_traits *first, struct perfgroup_error *error)
{
	const struct pg_spec *spec = &set->group->spec;
	struct pg_traits traits;
	int ret = pg_snapshot_traits(row->events[index], &traits);

	if (ret)
		return ret;
	if (!first->pmu)
		*first = traits;
	if (traits.probe && !row->files[index])
		return pg_refuse(error, -EOPNOTSUPP, "kprobes and uprobes need a named tracepoint");
	if (traits.uncore != (set->group->has_events ? set->group->uncore : first->uncore))
		return pg_refuse(error, -EXDEV, "uncore events cannot share a group with others");
	if (traits.uncore && (spec->split || pg_spec_period(spec)))
		return pg_refuse(error, -EXDEV, "uncore events cannot be split or sampled");
	if (traits.uncore && spec->interval && spec->interval < PERFGROUP_MIN_SLEEPING_INTERVAL_NS)
		return pg_refuse(error, -ERANGE, "uncore events need an interval of 1 ms or more");
	/* Another PMU's driver may be in the middle of anything when the overflow comes. */
	if (pg_spec_period(spec) && !traits.software && traits.pmu != first->pmu)
		return pg_refuse(
			error, -EXDEV,
			"an overflow can read only software events and those of its own PMU");
	return 0;
}

/* Checks a finished row and, if it passes, gives it to the set. */
int pg_row_add(struct pg_set *set, struct pg_row *row, struct perfgroup_error *error)
{
	struct pg_group *group = set->group;
	struct pg_traits first = {};
	int ret;

	for (unsigned int i = 0; i < group->spec.nr_members; i++) {
		ret = row->events[i] ? check_event(set, row, i, &first, error) : 0;
		if (ret) {
			blame(error, set, i);
			return ret;
		}
	}
	ret = pg_set_alloc_ring(set, error);
	if (ret)
		return ret;
	if (first.pmu && !group->has_events) {
		group->has_events = true;
		group->uncore = first.uncore;
	}
	list_add_tail(&row->node, &set->rows);
	if (group->spec.per_cpu ? !first.uncore : pg_spec_is_one_thread(&group->spec)) {
		raw_spin_lock_irq(&set->lock);
		set->events = row->events;
		raw_spin_unlock_irq(&set->lock);
	}
	return 0;
}

/* Makes the set's CPU's events, or @task's apart from those in @skip. */
struct pg_row *pg_row_create(struct pg_set *set, struct task_struct *task,
			     const unsigned long *skip, struct perfgroup_error *error)
{
	const struct pg_spec *spec = &set->group->spec;
	struct pg_row *row = pg_row_alloc(set, error);
	int ret = 0;

	if (IS_ERR(row))
		return row;
	for (unsigned int i = 0; i < spec->nr_events && !ret; i++) {
		if (pg_spec_is_on_cpu(spec, i, set->cpu) && !(skip && test_bit(i, skip)))
			ret = pg_row_create_event(set, row, i, task, error);
	}
	ret = ret ?: pg_row_add(set, row, error);
	if (!ret)
		return row;
	pg_row_free(set, row);
	return ERR_PTR(ret);
}

void pg_rows_release(struct pg_set *set)
{
	struct pg_row *row, *next;

	raw_spin_lock_irq(&set->lock);
	set->events = NULL;
	WRITE_ONCE(set->counting, false);
	raw_spin_unlock_irq(&set->lock);
	list_for_each_entry_safe(row, next, &set->rows, node)
		pg_row_free(set, row);
	INIT_LIST_HEAD(&set->rows);
}

void pg_rows_enable(struct pg_set *set)
{
	const struct pg_spec *spec = &set->group->spec;
	struct pg_row *row;

	if (!pg_spec_is_switchable(spec) || set->failed)
		return;
	list_for_each_entry(row, &set->rows, node) {
		/* Backwards, so that triggers and leaders follow members. The witness is last. */
		for (unsigned int n = 0; n < spec->nr_events; n++) {
			unsigned int i = n < spec->nr_members ? spec->nr_members - 1 - n : n;

			if (row->events[i])
				perf_event_enable(row->events[i]);
		}
	}
}

void pg_rows_disable(struct pg_set *set)
{
	struct pg_row *row;

	if (!pg_spec_is_switchable(&set->group->spec))
		return;
	list_for_each_entry(row, &set->rows, node) {
		/* The witness is first. Members of a real group follow their leader. */
		for (unsigned int i = set->group->spec.nr_events; i--;) {
			struct perf_event *event = row->events[i];

			if (event && READ_ONCE(event->group_leader) == event)
				perf_event_disable(event);
		}
	}
}

static void add_reading(struct pg_reading *sum, struct perf_event *event)
{
	struct pg_reading one;

	pg_snapshot_sleeping(event, &one);
	pg_count_add(&sum->raw, &one.raw);
	if (sum->state != PG_EVENT_ERROR)
		sum->state = one.state;
}

/* The sleeping read: an IPI for each event that is running. */
void pg_rows_read(struct pg_set *set, struct pg_reading *sum)
{
	const struct pg_spec *spec = &set->group->spec;
	struct pg_row *row;

	for (unsigned int i = 0; i < spec->nr_events; i++)
		sum[i] = (struct pg_reading){ .state = PG_EVENT_NONE };
	list_for_each_entry(row, &set->rows, node) {
		/* The witness is first, so that it cannot get ahead. */
		for (unsigned int n = 0; n < spec->nr_events; n++) {
			unsigned int i = (spec->nr_members + n) % spec->nr_events;

			if (row->events[i])
				add_reading(&sum[i], row->events[i]);
		}
		cond_resched();
	}
}
