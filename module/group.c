// SPDX-License-Identifier: GPL-2.0-only
/* The life of a group. */
#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "account.h"
#include "attach.h"
#include "cgroups.h"
#include "hotplug.h"
#include "overflow.h"
#include "row.h"
#include "stream.h"
#include "subscriber.h"
#include "tasks.h"

static void set_exhausted(struct pg_group *group, bool exhausted)
{
	struct pg_owner *owner = group->owner;

	if (group->exhausted == exhausted)
		return;
	group->exhausted = exhausted;
	if (!owner)
		return;
	atomic_add(exhausted ? 1 : -1, &owner->exhausted);
	if (exhausted) {
		wake_up_interruptible(&owner->wait);
		kill_fasync(&owner->fasync, SIGIO, POLL_IN);
	}
}

static void flush(struct pg_group *group)
{
	pg_worker_accept(&group->worker, PG_FLUSH);
	pg_worker_accept(&group->worker, PG_FLUSH_NOW);
	/* A tick that passes unseen while its CPU is being closed would be sent too late. */
	pg_hotplug_catch_up(group);
	pg_stream_flush(group);
}

static void service(struct pg_group *group)
{
	pg_worker_accept(&group->worker, PG_SERVICE);
	pg_subscribers_prune(group);
	pg_hotplug_catch_up(group);
	pg_attach_stragglers(group);
	if (group->spec.sample_limit && atomic_read(&group->samples_left) <= 0) {
		pg_group_disable(group);
		set_exhausted(group, true);
	}
	if (group->cgroups && READ_ONCE(group->cgroups->moved)) {
		WRITE_ONCE(group->cgroups->moved, false);
		pg_set_visit_all(group, PG_VISIT_READ);
		pg_worker_request(&group->worker, PG_FLUSH);
	}
	pg_stream_update_ticks(group);
	pg_stream_take_due_ticks(group);
	if (test_and_clear_bit(PG_FLUSH_DEFERRED, &group->worker.requests))
		flush(group);
}

static void work_and_unlock(struct pg_group *group, void (*job)(struct pg_group *))
{
	if (!group->dead) {
		struct mem_cgroup *memcg = set_active_memcg(group->memcg);
		const struct cred *cred = override_creds(group->cred);
		u64 start = ktime_get_ns();

		job(group);
		group->busy_ns += ktime_get_ns() - start;
		revert_creds(cred);
		set_active_memcg(memcg);
	}
	mutex_unlock(&group->lock);
}

static void service_work(struct work_struct *work)
{
	struct pg_group *group = container_of(work, struct pg_group, worker.service);

	mutex_lock(&group->lock);
	work_and_unlock(group, service);
}

/* The lock's holder may be asleep in perf for as long as the group's target likes. */
static void flush_work_fn(struct work_struct *work)
{
	struct pg_group *group = container_of(work, struct pg_group, worker.flush.work);

	if (mutex_trylock(&group->lock))
		work_and_unlock(group, flush);
	else
		pg_worker_defer_flush(&group->worker);
}

int pg_group_enable(struct pg_group *group, u64 origin, bool origin_now)
{
	const struct pg_spec *spec = &group->spec;
	bool exec_enables = !group->started && !spec->per_cpu &&
			    spec->flags & PERFGROUP_CREATE_ON_EXEC;
	struct pg_set *set;

	lockdep_assert_held(&group->lock);
	if (group->exhausted)
		return -EBUSY;
	if (!group->has_events)
		return -ENODATA;
	if (group->enabled)
		return 0;
	pg_hotplug_catch_up(group);
	pg_for_each_set(set, group) {
		if (exec_enables)
			break;
		/* Members that joined a running leader may not run until it is scheduled anew. */
		if (!group->started && spec->flags & PERFGROUP_CREATE_ADOPT)
			pg_rows_disable(set);
		pg_rows_enable(set);
	}
	/* Members start one by one. A baseline after the last gives them one window. */
	pg_set_visit_all(group, PG_VISIT_START);
	if (!group->started)
		group->origin = origin_now ? ktime_get_ns() : origin;
	group->started = true;
	group->enabled = true;
	pg_stream_update_ticks(group);
	pg_for_each_set(set, group) {
		if (set->failed)
			pg_rows_disable(set);
	}
	return 0;
}

/* On return, the subscribers' sockets have all that they are going to get. */
void pg_group_disable(struct pg_group *group)
{
	struct pg_set *set;

	lockdep_assert_held(&group->lock);
	if (!group->enabled)
		return;
	group->enabled = false;
	pg_stream_update_ticks(group);
	/* Makes room in the rings for the last charges. */
	if (group->accounts)
		pg_stream_flush(group);
	pg_set_visit_all(group, PG_VISIT_STOP);
	pg_for_each_set(set, group)
		pg_rows_disable(set);
	pg_stream_flush(group);
}

int pg_group_refresh(struct pg_group *group, u32 samples)
{
	lockdep_assert_held(&group->lock);
	if (!group->spec.sample_limit || !samples)
		return -EINVAL;
	if (samples > INT_MAX - atomic_read(&group->samples_left))
		return -ERANGE;
	atomic_add(samples, &group->samples_left);
	if (!group->exhausted)
		return 0;
	set_exhausted(group, false);
	return pg_group_enable(group, 0, false);
}

/* Even a disabled group's CPUs may hold charges that their rings had no room for. */
static size_t settle_accounts(struct pg_group *group)
{
	struct mem_cgroup *memcg = set_active_memcg(group->memcg);

	pg_stream_flush(group);
	pg_set_visit_all(group, PG_VISIT_READ);
	pg_stream_flush(group);
	set_active_memcg(memcg);
	return pg_accounts_read(group, NULL);
}

/* Brings the totals up to date, and returns the bytes that pg_group_read_end() writes. */
size_t pg_group_read_begin(struct pg_group *group)
{
	struct pg_set *set;
	size_t size = 0;

	lockdep_assert_held(&group->lock);
	if (group->accounts)
		size = settle_accounts(group);
	else if (group->enabled)
		pg_set_visit_all(group, PG_VISIT_READ);
	pg_for_each_set(set, group) {
		if (pg_set_was_used(set))
			size += pg_sample_size(group->spec.nr_members);
	}
	return size;
}

void pg_group_read_end(struct pg_group *group, void *buffer)
{
	struct pg_set *set;

	pg_for_each_set(set, group) {
		if (pg_set_was_used(set)) {
			pg_set_read(set, buffer);
			buffer += pg_sample_size(group->spec.nr_members);
		}
	}
	if (group->accounts)
		pg_accounts_read(group, buffer);
}

void pg_group_status(struct pg_group *group, struct perfgroup_status *status)
{
	struct pg_set *set;

	lockdep_assert_held(&group->lock);
	*status = (struct perfgroup_status){
		.size = status->size,
		.id = group->id,
		.subscribers = group->nr_subscribers,
		.interval_ns = group->spec.interval,
		.origin_ns = group->origin,
		.lost = group->undelivered,
		.busy_ns = group->busy_ns,
	};
	if (group->enabled)
		status->flags |= PERFGROUP_STATUS_ENABLED;
	if (group->exhausted)
		status->flags |= PERFGROUP_STATUS_EXHAUSTED;
	if (pg_tasks_flags(group) & PERFGROUP_SAMPLE_GONE)
		status->flags |= PERFGROUP_STATUS_GONE;
	pg_for_each_set(set, group) {
		unsigned int dropped;

		status->busy_ns += pg_tick_state(&set->tick).busy_ns;
		raw_spin_lock_irq(&set->lock);
		dropped = atomic_read(&set->dropped);
		status->samples += set->seq + dropped;
		status->lost += set->lost + dropped;
		status->missed += set->missed;
		raw_spin_unlock_irq(&set->lock);
	}
}

static int add_set(struct pg_group *group, int cpu, struct pg_set ***link,
		   struct perfgroup_error *error)
{
	struct pg_set *set = pg_set_alloc(group, cpu, error);

	if (IS_ERR(set))
		return PTR_ERR(set);
	if (cpu >= 0)
		group->set_of_cpu[cpu] = set;
	**link = set;
	*link = &set->next;
	return 0;
}

static int alloc_sets(struct pg_group *group, struct perfgroup_error *error)
{
	struct pg_set **link = &group->sets;
	int cpu, ret;

	group->readings =
		kcalloc(group->spec.nr_events, sizeof(*group->readings), GFP_KERNEL_ACCOUNT);
	if (!group->readings)
		return -ENOMEM;
	if (!group->spec.per_cpu)
		return add_set(group, -1, &link, error);
	group->set_of_cpu = kcalloc(nr_cpu_ids, sizeof(*group->set_of_cpu), GFP_KERNEL_ACCOUNT);
	if (!group->set_of_cpu)
		return -ENOMEM;
	for_each_cpu(cpu, group->spec.cpus) {
		ret = add_set(group, cpu, &link, error);
		if (ret)
			return ret;
	}
	return 0;
}

static int reserve_rate(struct pg_group *group, struct perfgroup_error *error)
{
	const struct pg_spec *spec = &group->spec;
	u64 interval = spec->interval ?: pg_overflow_interval(spec);
	u64 cpus = spec->per_cpu ? cpumask_weight_and(spec->cpus, cpu_present_mask) : 1;

	if (!interval)
		return 0;
	if (interval < PERFGROUP_MIN_INTERVAL_NS)
		return pg_refuse(error, -ERANGE, "a clock's period must be %d ns or more",
				 PERFGROUP_MIN_INTERVAL_NS);
	return pg_budget_take_rate(&group->budget, cpus * div64_u64(NSEC_PER_SEC, interval), error);
}

static int build(struct pg_group *group, struct perfgroup_create *request)
{
	struct perfgroup_error *error = &request->error;
	const struct pg_spec *spec = &group->spec;
	int ret = pg_spec_init(&group->spec, request);

	if (ret)
		return ret;
	if (spec->split && !IS_ENABLED(CONFIG_TRACEPOINTS))
		return pg_refuse(error, -EOPNOTSUPP,
				 "splits need a kernel with CONFIG_TRACEPOINTS");
	atomic_set(&group->samples_left, spec->sample_limit);
	ret = reserve_rate(group, error) ?: alloc_sets(group, error);
	if (!ret && spec->per_cpu && !(spec->flags & PERFGROUP_CREATE_ADOPT))
		ret = pg_hotplug_open(group, error);
	if (!ret && spec->nr_pids)
		ret = pg_tasks_init(group, error);
	if (!ret && spec->split)
		ret = pg_accounts_init(group, request);
	return ret;
}

/* The group comes with one reference, which pg_group_destroy() drops. */
struct pg_group *pg_group_create(struct perfgroup_create *request, struct pg_owner *owner)
{
	struct pg_group *group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!group)
		return ERR_PTR(-ENOMEM);
	mutex_init(&group->lock);
	refcount_set(&group->refs, 1);
	INIT_LIST_HEAD(&group->subscribers);
	pg_worker_setup(&group->worker, request->interval_ns, service_work, flush_work_fn);
	group->id = request->id;
	group->owner = owner;
	group->readers = INVALID_GID;
	group->cred = get_current_cred();
	group->memcg = get_mem_cgroup_from_mm(current->mm);

	mutex_lock(&group->lock);
	ret = build(group, request);
	group->dead = ret;
	mutex_unlock(&group->lock);
	if (!ret)
		return group;
	pg_group_destroy(group);
	return ERR_PTR(ret);
}

void pg_group_disown(struct pg_group *group)
{
	lockdep_assert_held(&group->lock);
	if (group->owner && group->exhausted)
		atomic_dec(&group->owner->exhausted);
	WRITE_ONCE(group->owner, NULL);
}

/* Others may still hold references, but will find it dead. Perf holds none on this module. */
void pg_group_destroy(struct pg_group *group)
{
	struct pg_set *set, *next;

	mutex_lock(&group->lock);
	group->dead = true;
	set_exhausted(group, false);
	pg_subscribers_prune(group);
	mutex_unlock(&group->lock);

	pg_for_each_set(set, group)
		pg_tick_stop(&set->tick);
	pg_accounts_stop(group);
	pg_tasks_stop(group);
	pg_for_each_set(set, group)
		pg_rows_release(set);
	if (group->sets && pg_spec_period(&group->spec))
		synchronize_rcu();
	pg_worker_cancel(&group->worker);

	pg_accounts_free(group);
	pg_tasks_free(group);
	for (set = group->sets; set; set = next) {
		next = set->next;
		pg_set_free(set);
	}
	kfree(group->set_of_cpu);
	kfree(group->readings);
	pg_spec_free(&group->spec);
	pg_budget_release(&group->budget);
	mem_cgroup_put(group->memcg);
	put_cred(group->cred);
	pg_group_put(group);
}

void pg_group_put(struct pg_group *group)
{
	if (refcount_dec_and_test(&group->refs))
		kfree_rcu(group, rcu);
}

int pg_group_lock(struct pg_group *group)
{
	if (mutex_lock_killable(&group->lock))
		return -EINTR;
	if (!group->dead)
		return 0;
	mutex_unlock(&group->lock);
	return -ENOENT;
}
