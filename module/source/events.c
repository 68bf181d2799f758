// SPDX-License-Identifier: GPL-2.0-only
/*
 * Making, switching and releasing perf events. Nothing here may run in a
 * hotplug callback or under cpus_read_lock(): software and tracepoint events
 * flip static keys, which take that lock.
 */
#include <linux/file.h>
#include <linux/slab.h>
#include <linux/topology.h>

#include "base/ipi.h"
#include "base/perf_removal.h"
#include "source/events.h"
#include "source/overflow.h"
#include "source/revoke.h"

/* With the events and the files come the finals. */
static size_t array_size_for(const struct pg_spec *spec)
{
	return sizeof(struct pg_event_array) + 2 * spec->nr_events * sizeof(void *) +
	       spec->nr_members * sizeof(struct pg_count);
}

static size_t array_cost(const struct pg_spec *spec)
{
	return kmalloc_size_roundup(array_size_for(spec)) +
	       spec->nr_events * sizeof(struct perf_event);
}

/**
 * pg_event_array_alloc() - make an empty event array
 * @source: the source that it is for
 * @refusal: says why not, or is NULL
 *
 * Return: the array, or an ERR_PTR().
 */
struct pg_event_array *pg_event_array_alloc(struct pg_source *source, struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &source->common->spec;
	struct pg_event_array *array;
	int ret;

	ret = pg_budget_take(&source->common->budget, PG_MEMORY, array_cost(spec), refusal);
	if (ret)
		return ERR_PTR(ret);
	array = kzalloc(array_size_for(spec), PG_GFP);
	if (!array) {
		pg_budget_give(&source->common->budget, PG_MEMORY, array_cost(spec));
		return ERR_PTR(-ENOMEM);
	}
	array->files = (void *)(array->events + spec->nr_events);
	array->finals = (void *)(array->files + spec->nr_events);
	array->nr_members = spec->nr_members;
	/* Two lock classes: only a CPU's is taken under the hotplug lock, which a task's can wait for. */
	if (spec->per_cpu) {
		mutex_init(&array->lock);
		pg_revocable_add(array);
	} else {
		mutex_init(&array->lock);
	}
	return array;
}

/**
 * pg_event_array_free() - release the events of an array that no source has
 * @source: the source that it was for
 * @array: the array
 */
void pg_event_array_free(struct pg_source *source, struct pg_event_array *array)
{
	const struct pg_spec *spec = &source->common->spec;

	if (spec->per_cpu)
		pg_revocable_remove(array);
	for (unsigned int i = 0; i < spec->nr_events; i++) {
		if (array->files[i])
			fput(array->files[i]);
		else if (array->events[i])
			perf_event_release_kernel(array->events[i]);
	}
	pg_budget_give(&source->common->budget, PG_MEMORY, array_cost(spec));
	mutex_destroy(&array->lock);
	kfree(array);
}

static void array_blame(struct pg_refusal *refusal, struct pg_source *source, unsigned int index)
{
	if (index < source->common->spec.nr_members)
		pg_refusal_blame(refusal, index, source->cpu);
}

/**
 * pg_event_array_open() - make one event of an array
 * @source: the source that it is for
 * @array: the array
 * @index: the member, or a time reference
 * @task: the thread to count, or NULL for the source's CPU
 * @refusal: says why not, or is NULL
 *
 * Return: 0, or perf's negative errno.
 */
int pg_event_array_open(struct pg_source *source, struct pg_event_array *array, unsigned int index,
			struct task_struct *task, struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &source->common->spec;
	int cpu = source->cpu;
	struct perf_event_attr attr;
	struct perf_event *event;

	if (spec->hybrid && index >= spec->nr_members)
		cpu = index - spec->nr_members;
	pg_spec_attr(spec, index, &attr);
	mutex_lock(&array->lock);
	array->opening = attr.type;
	mutex_unlock(&array->lock);
	event = perf_event_create_kernel_counter(&attr, cpu, task,
						 attr.sample_period ? pg_overflow : NULL, source);
	if (!IS_ERR(event))
		pg_perf_start_period(event);
	mutex_lock(&array->lock);
	array->opening = 0;
	array->events[index] = IS_ERR(event) ? NULL : event;
	mutex_unlock(&array->lock);
	if (!IS_ERR(event))
		return 0;
	array_blame(refusal, source, index);
	return pg_refuse(refusal, PTR_ERR(event), PERF, "perf refused the event");
}

static int array_check_event(struct pg_source *source, struct pg_event_array *array,
			     unsigned int index, struct pg_traits *first,
			     struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &source->common->spec;
	struct pg_traits traits;

	if (!array->events[index] && !test_bit(index, array->revoked))
		return 0;
	if (!array->events[index] || pg_perf_traits(array->events[index], &traits))
		return pg_refuse(refusal, -ENODEV, MEMBER, "its PMU has just been removed");
	if (!first->pmu)
		*first = traits;
	/* A PMU that has been revoked leaves its number to the next that is registered. */
	if (spec->members[index].user.type >= PERF_TYPE_MAX && spec->per_cpu) {
		u32 *name = &source->sources->pmu_names[index];

		*name = *name ?: traits.name_hash;
		if (*name != traits.name_hash)
			return pg_refuse(refusal, -ENODEV, MEMBER, "its type is now another PMU's");
	}
	if (traits.probe && !array->files[index])
		return pg_refuse(refusal, -EOPNOTSUPP, MEMBER,
				 "kprobes and uprobes need a named tracepoint");
	/* Perf itself reads the copies that tasks inherit, so those reads cannot be taken back. */
	if (traits.recounts && !traits.uncore)
		return pg_refuse(refusal, -EXDEV, MEMBER,
				 "its driver adds the whole count again at each read");
	if (traits.uncore !=
	    (source->sources->has_events ? source->sources->uncore : first->uncore))
		return pg_refuse(refusal, -EXDEV, MEMBER,
				 "uncore events cannot share a group with others");
	if (traits.uncore && (spec->split || pg_spec_period(spec)))
		return pg_refuse(refusal, -EXDEV, MEMBER,
				 "uncore events cannot be split or sampled");
	if (traits.uncore && spec->interval && spec->interval < PERFGROUP_MIN_SLEEPING_INTERVAL_NS)
		return pg_refuse(refusal, -ERANGE, MEMBER,
				 "uncore events need an interval of 1 ms or more");
	if (!index && pg_spec_period(spec) && !traits.can_interrupt)
		return pg_refuse(refusal, -EOPNOTSUPP, MEMBER,
				 "its PMU has no overflow interrupt, so it cannot have a period");
	/* Another PMU's driver may be in the middle of anything when the overflow comes. */
	if (pg_spec_period(spec) && !traits.software && traits.pmu != first->pmu)
		return pg_refuse(
			refusal, -EXDEV, MEMBER,
			"an overflow can read only software events and those of its own PMU");
	return 0;
}

static int array_use_uncore_pmus(struct pg_event_array *array)
{
	struct pg_traits traits;
	int ret = 0;

	for (unsigned int i = 0; i < array->nr_members && !ret; i++) {
		if (array->events[i] && !pg_perf_traits(array->events[i], &traits))
			ret = pg_perf_use_pmu(traits.pmu);
	}
	return ret;
}

/* For an array that has been accepted. */
static void array_note_traits(struct pg_source *source, struct pg_event_array *array)
{
	for (unsigned int i = 0; i < source->nr_members; i++) {
		struct pg_traits traits;

		if (!array->events[i] || pg_perf_traits(array->events[i], &traits))
			continue;
		WRITE_ONCE(source->counters[i].pmu, traits.pmu);
		if (array->files[i] && !traits.plain)
			__set_bit(i, source->sources->needs_opener);
		if (traits.recounts)
			__set_bit(i, array->recounting);
		if (traits.topdown)
			__set_bit(i, source->sources->topdown);
	}
}

/* Under the array's lock. */
static int array_check(struct pg_source *source, struct pg_event_array *array,
		       struct pg_traits *first, struct pg_refusal *refusal)
{
	for (unsigned int i = 0; i < source->nr_members; i++) {
		int ret = array_check_event(source, array, i, first, refusal);

		if (ret) {
			array_blame(refusal, source, i);
			return ret;
		}
	}
	if (first->uncore && source->common->spec.per_cpu && array_use_uncore_pmus(array))
		return -ENOMEM;
	array_note_traits(source, array);
	array->uncore = first->uncore;
	source->knows_absent = true;
	for (unsigned int i = 0; source->cpu >= 0 && i < source->nr_members; i++)
		__assign_bit(i, source->absent, !array->events[i]);
	return 0;
}

/**
 * pg_event_array_add() - check a finished array, and give it to its source
 * @source: the source
 * @array: stays the caller's on failure
 * @refusal: says why not, or is NULL
 *
 * Return: 0 or a negative errno.
 */
int pg_event_array_add(struct pg_source *source, struct pg_event_array *array,
		       struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &source->common->spec;
	struct pg_sources *sources = source->sources;
	struct pg_traits first = {};
	int ret;

	mutex_lock(&array->lock);
	ret = array_check(source, array, &first, refusal);
	mutex_unlock(&array->lock);
	if (ret)
		return ret;
	pg_source_use(source);
	if (source->cpu >= 0)
		source->package = topology_physical_package_id(source->cpu);
	if (first.pmu && !sources->has_events) {
		sources->has_events = true;
		sources->uncore = first.uncore;
	}
	list_add_tail(&array->node, &source->arrays);
	/* Perf moves uncore events from CPU to CPU, so only a sleeping read finds them. */
	if (first.uncore)
		source->last_cpu = -1;
	if (spec->per_cpu ? !first.uncore : pg_spec_is_one_thread(spec)) {
		raw_spin_lock_irq(&source->lock);
		source->events = array->events;
		raw_spin_unlock_irq(&source->lock);
	}
	return 0;
}

/*
 * Nobody can tell the type of a core that is offline, so it may be in the mask of
 * every type's member. The drivers of the other types then refuse it with ENOENT.
 */
static bool member_may_be_absent(struct pg_source *source, unsigned int index)
{
	const struct pg_spec *spec = &source->common->spec;

	return source->came_later && spec->members[index].cpus &&
	       (!source->knows_absent || test_bit(index, source->absent));
}

/*
 * An event that only its opener can make fails the array. A topdown event is first offered to the
 * driver, only to see whether that says ENOENT: a CPU of another type needs no such event.
 */
static int array_open_member(struct pg_source *source, struct pg_event_array *array,
			     unsigned int index, struct task_struct *task,
			     struct pg_refusal *refusal)
{
	bool is_member = index < source->nr_members;
	bool needs_opener = is_member && test_bit(index, source->sources->needs_opener);
	bool may_be_absent = is_member && member_may_be_absent(source, index);
	int ret = 0;

	if (!needs_opener || (may_be_absent && test_bit(index, source->sources->topdown)))
		ret = pg_event_array_open(source, array, index, task, refusal);
	if (ret == -ENOENT && may_be_absent)
		return 0;
	return needs_opener ? -ENODEV : ret;
}

/* An event that has a member for each type of core must have got one of them. */
static bool array_lacks_hybrid_event(struct pg_source *source, struct pg_event_array *array)
{
	const struct pg_spec *spec = &source->common->spec;

	for (unsigned int first = 0, end; first < spec->nr_members; first = end) {
		bool wanted = false, found = false;

		end = pg_spec_event_end(spec, first);
		for (unsigned int i = first; i < end; i++) {
			wanted |= pg_spec_is_on_cpu(spec, i, source->cpu);
			found |= !!array->events[i];
		}
		if (end > first + 1 && wanted && !found)
			return true;
	}
	return false;
}

/**
 * pg_event_array_create() - make a CPU's or a thread's events, and add them
 * @source: the source
 * @task: the thread, or NULL for the source's CPU
 * @skip: a bitmap of the events that the thread has already, or NULL
 * @refusal: says why not, or is NULL
 *
 * Return: the array, which is now the source's, or an ERR_PTR().
 */
struct pg_event_array *pg_event_array_create(struct pg_source *source, struct task_struct *task,
					     const unsigned long *skip, struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &source->common->spec;
	struct pg_event_array *array = pg_event_array_alloc(source, refusal);
	int ret = 0;

	if (IS_ERR(array))
		return array;
	for (unsigned int i = 0; i < spec->nr_events && !ret; i++) {
		if (pg_spec_is_on_cpu(spec, i, source->cpu) && !(skip && test_bit(i, skip)))
			ret = array_open_member(source, array, i, task, refusal);
	}
	if (!ret && source->cpu >= 0 && array_lacks_hybrid_event(source, array))
		ret = -ENOENT;
	ret = ret ?: pg_event_array_add(source, array, refusal);
	if (!ret)
		return array;
	pg_event_array_free(source, array);
	return ERR_PTR(ret);
}

/**
 * pg_events_any() - whether any of a source's events passes a test
 * @source: the source
 * @test: the test
 *
 * Return: true if one does.
 */
bool pg_events_any(struct pg_source *source, bool (*test)(const struct perf_event *))
{
	struct pg_event_array *array;
	bool any = false;

	list_for_each_entry(array, &source->arrays, node) {
		mutex_lock(&array->lock);
		for (unsigned int i = 0; i < source->nr_members && !any; i++)
			any = array->events[i] && test(array->events[i]);
		mutex_unlock(&array->lock);
	}
	return any;
}

/**
 * pg_events_are_revoked() - whether any of a source's events has lost its PMU
 * @source: the source
 *
 * Return: true if perf or source/revoke.c has revoked one.
 */
bool pg_events_are_revoked(struct pg_source *source)
{
	struct pg_event_array *array;

	list_for_each_entry(array, &source->arrays, node) {
		if (!bitmap_empty(array->revoked, PERFGROUP_MAX_MEMBERS))
			return true;
	}
	return pg_events_any(source, pg_perf_is_revoked);
}

/**
 * pg_events_release() - release all of a source's events; its totals stay
 * @source: the source
 */
void pg_events_release(struct pg_source *source)
{
	struct pg_event_array *array, *next;

	raw_spin_lock_irq(&source->lock);
	source->events = NULL;
	source->clock = 0;
	WRITE_ONCE(source->counting, false);
	raw_spin_unlock_irq(&source->lock);
	list_for_each_entry_safe(array, next, &source->arrays, node)
		pg_event_array_free(source, array);
	INIT_LIST_HEAD(&source->arrays);
}

/**
 * pg_events_enable() - switch a source's events on, if they can be switched
 * @source: the source
 */
void pg_events_enable(struct pg_source *source)
{
	const struct pg_spec *spec = &source->common->spec;
	struct pg_event_array *array;

	if (!pg_spec_is_switchable(spec) || source->failed)
		return;
	list_for_each_entry(array, &source->arrays, node) {
		mutex_lock(&array->lock);
		/* Backwards, so that triggers and leaders follow members; time references last. */
		for (unsigned int n = 0; n < spec->nr_events; n++) {
			unsigned int i = n < spec->nr_members ? spec->nr_members - 1 - n : n;

			if (array->events[i])
				perf_event_enable(array->events[i]);
		}
		mutex_unlock(&array->lock);
	}
}

/**
 * pg_events_disable() - switch a source's events off, if they can be switched
 * @source: the source
 */
void pg_events_disable(struct pg_source *source)
{
	struct pg_event_array *array;

	if (!pg_spec_is_switchable(&source->common->spec))
		return;
	list_for_each_entry(array, &source->arrays, node) {
		mutex_lock(&array->lock);
		/* Time references go first. Members of a perf group follow their leader. */
		for (unsigned int i = source->common->spec.nr_events; i--;) {
			struct perf_event *event = array->events[i];

			if (event && READ_ONCE(event->group_leader) == event)
				perf_event_disable(event);
		}
		mutex_unlock(&array->lock);
	}
}

struct peek {
	struct perf_event *event;
	struct pg_reading *out;
	int cpu; /* where to try next, or -1 for this one */
	bool done;
};

static void peek_here(void *data)
{
	struct peek *peek = data;

	peek->done = !pg_perf_peek(peek->event, peek->out, &peek->cpu);
}

/* Only hotplug moves an uncore event, so the chase is short. */
static void peek_wherever(struct pg_common *common, struct perf_event *event,
			  struct pg_reading *out)
{
	struct peek peek = { .event = event, .out = out, .cpu = -1 };

	while (!peek.done) {
		if (pg_ipi_call(common, peek.cpu, peek_here, &peek))
			peek.cpu = -1;
	}
}

/* Under the array's lock. */
static void add_reading(struct pg_reading *sum, struct pg_source *source,
			struct pg_event_array *array, unsigned int index)
{
	bool is_member = index < array->nr_members;
	struct pg_reading one = {};

	if (is_member && test_bit(index, array->revoked))
		one = (struct pg_reading){ .raw = array->finals[index], .state = PG_EVENT_REVOKED };
	else if (is_member && test_bit(index, array->recounting))
		peek_wherever(source->common, array->events[index], &one);
	else if (array->events[index])
		pg_perf_read_sleeping(array->events[index], &one);
	else
		return;
	pg_count_add(&sum->raw, &one.raw);
	sum->disabled = one.disabled;
	sum->may_be_short |= one.may_be_short;
	if (sum->state != PG_EVENT_ERROR)
		sum->state = one.state;
}

static void add_readings(struct pg_reading *sum, struct pg_source *source, unsigned int first,
			 unsigned int end)
{
	struct pg_event_array *array;

	list_for_each_entry(array, &source->arrays, node) {
		mutex_lock(&array->lock);
		for (unsigned int i = first; i < end; i++)
			add_reading(&sum[i], source, array, i);
		mutex_unlock(&array->lock);
		cond_resched();
	}
}

/**
 * pg_events_read_sleeping() - read a source's events one by one, wherever they are
 * @source: the source
 * @sum: for each member, the sum over the source's arrays
 *
 * Context: sleeps for as long as a counted task holds its perf context.
 */
void pg_events_read_sleeping(struct pg_source *source, struct pg_reading *sum)
{
	const struct pg_spec *spec = &source->common->spec;

	for (unsigned int i = 0; i < spec->nr_events; i++)
		sum[i] = (struct pg_reading){ .state = PG_EVENT_NONE };
	/*
	 * Every array's time references are read before any member, so that none seems to lag. A thread
	 * born during the attach can inherit its members, and get its references in another array.
	 */
	if (spec->nr_events > spec->nr_members)
		add_readings(sum, source, spec->nr_members, spec->nr_events);
	add_readings(sum, source, 0, spec->nr_members);
}
