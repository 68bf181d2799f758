// SPDX-License-Identifier: GPL-2.0-only
/* The table of a split group: adds up the CPUs' charges, under the group's lock. */
#include <linux/binfmts.h>
#include <linux/cgroup.h>
#include <linux/hash.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>
#include <trace/events/sched.h>

#include "account.h"
#include "batch.h"
#include "cgroups.h"
#include "charge.h"
#include "tasks.h"

#define BUCKET_BITS 13
#define BUCKETS_BYTES (sizeof(struct hlist_head) << BUCKET_BITS)

static char *name_of(const struct pg_group *group, struct pg_account *account)
{
	return (char *)&account->values[group->spec.nr_members];
}

static size_t account_size(const struct pg_group *group, size_t name_size)
{
	return sizeof(struct pg_account) + group->spec.nr_members * sizeof(struct pg_value) +
	       name_size;
}

static struct hlist_head *bucket(struct pg_group *group, u64 key)
{
	return &group->accounts->buckets[hash_64(key, BUCKET_BITS)];
}

struct pg_account *pg_account_find(struct pg_group *group, u64 key)
{
	struct pg_account *account;

	hlist_for_each_entry(account, bucket(group, key), hash) {
		if (account->key == key)
			return account;
	}
	return NULL;
}

/* NULL if a limit or memory is in the way; its charges then go to "other". */
struct pg_account *pg_account_open(struct pg_group *group, u16 source, u64 key, const char *name)
{
	bool thread = source == PERFGROUP_SOURCE_THREAD;
	size_t name_size = name ? ALIGN(thread ? TASK_COMM_LEN : strlen(name) + 1, 8) : 0;
	struct pg_accounts *accounts = group->accounts;
	size_t size = account_size(group, name_size);
	struct pg_account *account;

	if (name &&
	    accounts->nr >= (thread ? READ_ONCE(pg_max_threads) : READ_ONCE(pg_max_cgroups)))
		return NULL;
	if (pg_budget_take_memory(&group->budget, size, NULL))
		return NULL;
	account = kzalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!account) {
		pg_budget_give_memory(&group->budget, size);
		return NULL;
	}
	account->source = source;
	account->key = key;
	account->name_size = name_size;
	if (name) {
		strscpy(name_of(group, account), name, name_size);
		accounts->nr++;
	}
	INIT_LIST_HEAD(&account->changed);
	list_add_tail(&account->node, &accounts->all);
	hlist_add_head(&account->hash, bucket(group, key));
	return account;
}

static void account_free(struct pg_group *group, struct pg_account *account)
{
	hlist_del(&account->hash);
	list_del(&account->node);
	list_del(&account->changed);
	if (account->cgroup)
		cgroup_put(account->cgroup);
	group->accounts->nr -= !!account->name_size;
	pg_budget_give_memory(&group->budget, account_size(group, account->name_size));
	kfree(account);
}

/* A member that fails on any CPU leaves a hole in every account. */
static void gather_faults(struct pg_group *group)
{
	struct pg_set *set;

	pg_for_each_set(set, group) {
		for (unsigned int i = 0; i < group->spec.nr_members; i++) {
			u32 fault = READ_ONCE(set->values[i].fault);

			if (fault >= PERFGROUP_STATE_UNSUPPORTED)
				group->accounts->faults[i] = fault;
		}
	}
}

static size_t sample_size(const struct pg_group *group, const struct pg_account *account)
{
	return pg_sample_size(group->spec.nr_members) + account->name_size;
}

static void fill(struct pg_group *group, struct pg_account *account,
		 struct perfgroup_sample *sample, u64 now)
{
	unsigned int nr = group->spec.nr_members;
	bool whole;

	*sample = (struct perfgroup_sample){
		.size = sample_size(group, account),
		.source = account->source,
		.nr_values = nr,
		.flags = account->gone ? PERFGROUP_SAMPLE_GONE : 0,
		.cpu = -1,
		.time_ns = now,
		.seq = account->seq,
		.key = account->name_size ? account->key : 0,
		.tid = account->tid,
	};
	for (unsigned int i = 0; i < nr; i++) {
		account->values[i].fault = group->accounts->faults[i];
		account->values[i].id = group->spec.members[i].user.id;
	}
	whole = pg_values_fill(sample->values, account->values, nr);
	memcpy(&sample->values[nr], name_of(group, account), account->name_size);
	if (whole || group->real)
		sample->flags |= PERFGROUP_SAMPLE_TOGETHER;
	if (account == group->accounts->sum || account == group->accounts->exited)
		sample->flags |= pg_tasks_flags(group);
}

/* Only its very last sample says that an account is gone. */
static void send(struct pg_batch *batch, struct pg_account *account, u64 tick, bool last)
{
	struct pg_group *group = batch->group;
	struct perfgroup_sample *sample = group->accounts->scratch;

	if (!group->nr_subscribers)
		return;
	if (!batch->has_faults)
		gather_faults(group);
	batch->has_faults = true;
	account->seq++;
	fill(group, account, sample, batch->now);
	if (!last)
		sample->flags &= ~PERFGROUP_SAMPLE_GONE;
	if (group->spec.interval)
		sample->tick = max(tick, group->passed + 1);
	pg_batch_add(batch, sample, false);
}

void pg_accounts_send_changed(struct pg_batch *batch, u64 tick)
{
	struct pg_accounts *accounts = batch->group->accounts;
	struct pg_account *account, *next;

	list_for_each_entry_safe(account, next, &accounts->changed, changed) {
		list_del_init(&account->changed);
		send(batch, account, tick, false);
	}
}

static void add(struct pg_group *group, struct pg_account *account,
		const struct perfgroup_sample *charge)
{
	for (unsigned int i = 0; i < group->spec.nr_members; i++) {
		struct pg_count *total = &account->values[i].total;

		total->count += charge->values[i].count;
		total->enabled += charge->values[i].enabled_ns;
		total->running += charge->values[i].running_ns;
	}
	account->tick = max(account->tick, charge->tick);
	if (group->spec.interval && list_empty(&account->changed))
		list_add_tail(&account->changed, &group->accounts->changed);
}

static void mark_gone(struct pg_accounts *accounts, struct pg_account *account)
{
	if (!account->gone)
		list_move_tail(&account->node, &accounts->gone);
	account->gone = true;
}

static struct pg_account *thread_account(struct pg_group *group,
					 const struct perfgroup_sample *charge)
{
	const char *comm = (const char *)&charge->values[group->spec.nr_members];
	struct pg_account *account = pg_account_find(group, charge->key);
	bool idle = !(charge->key & GENMASK_ULL(PG_KEY_PID_BITS - 1, 0));

	/* A thread without a tid is outside the maker's pid namespace. */
	if (!account && (charge->tid || idle))
		account = pg_account_open(group, PERFGROUP_SOURCE_THREAD, charge->key, "swapper");
	/* It gave up its tid before its last turn, and its earlier turns may be yet to come. */
	if (!account && charge->flags & PERFGROUP_SAMPLE_GONE)
		WRITE_ONCE(group->accounts->sweep, true);
	if (!account || account->source != PERFGROUP_SOURCE_THREAD)
		return account;
	/* CPUs are drained in turn, so this may not be its latest name. A last one is. */
	if (!idle && *comm && !account->gone && charge->tick >= account->tick)
		strscpy_pad(name_of(group, account), comm, TASK_COMM_LEN);
	account->tid = charge->tid ?: account->tid;
	if (charge->flags & PERFGROUP_SAMPLE_GONE)
		mark_gone(group->accounts, account);
	return account;
}

void pg_accounts_charge(struct pg_batch *batch, const struct perfgroup_sample *charge)
{
	struct pg_group *group = batch->group;
	struct pg_accounts *accounts = group->accounts;
	struct pg_account *account;
	struct cgroup *cgroup;

	if (group->spec.split == PERFGROUP_SPLIT_THREADS)
		account = thread_account(group, charge);
	else
		account = pg_account_find(group, charge->key);
	if (!account && group->cgroups) {
		pg_cgroups_update(group);
		account = pg_account_find(group, charge->key);
	}
	account = account ?: accounts->other;
	add(group, account, charge);

	for (cgroup = account->cgroup; cgroup && cgroup != group->cgroups->root;) {
		cgroup = cgroup_parent(cgroup);
		account = pg_account_find(group, cgroup_id(cgroup));
		if (account)
			add(group, account, charge);
	}
}

static bool has_vanished(const struct pg_account *account)
{
	pid_t nr = account->key & GENMASK_ULL(PG_KEY_PID_BITS - 1, 0);
	struct task_struct *task;
	bool vanished;

	if (account->cgroup)
		return !pg_cgroup_is_online(account->cgroup);
	if (account->source != PERFGROUP_SOURCE_THREAD || !nr)
		return false;
	rcu_read_lock();
	task = pid_task(find_pid_ns(nr, &init_pid_ns), PIDTYPE_PID);
	vanished = !task || pg_thread_key(task) != account->key ||
		   READ_ONCE(task->__state) == TASK_DEAD;
	rcu_read_unlock();
	return vanished;
}

/* Other CPUs may still hold charges for these: flush and drain before closing them. */
void pg_accounts_take_gone(struct pg_group *group, struct list_head *gone)
{
	struct pg_accounts *accounts = group->accounts;
	struct pg_account *account, *next;

	if (group->cgroups)
		pg_cgroups_update(group);
	if (accounts->sum && group->ticking && pg_tasks_flags(group) & PERFGROUP_SAMPLE_GONE)
		mark_gone(accounts, accounts->sum);
	if (READ_ONCE(accounts->sweep)) {
		/* Pairs with pg_worker_request(): a later removal asks for another sweep. */
		smp_store_mb(accounts->sweep, false);
		list_for_each_entry_safe(account, next, &accounts->all, node) {
			if (has_vanished(account))
				mark_gone(accounts, account);
		}
	}
	list_splice_init(&accounts->gone, gone);
}

void pg_accounts_close(struct pg_batch *batch, struct list_head *gone)
{
	struct pg_group *group = batch->group;
	struct pg_account *exited = group->accounts->exited;
	struct pg_account *account, *next;

	list_for_each_entry_safe(account, next, gone, node) {
		send(batch, account, account->tick, true);
		/* Reads still show it, and children may live on. */
		if (account == group->accounts->sum) {
			list_move_tail(&account->node, &group->accounts->all);
			continue;
		}
		/* A cgroup lives on in its parent. */
		for (unsigned int i = 0; exited && i < group->spec.nr_members; i++)
			pg_count_add(&exited->values[i].total, &account->values[i].total);
		account_free(group, account);
		cond_resched();
	}
}

/* Returns the size of every account's sample, and writes them unless @buffer is NULL. */
size_t pg_accounts_read(struct pg_group *group, void *buffer)
{
	struct list_head *lists[] = { &group->accounts->all, &group->accounts->gone };
	struct pg_account *account;
	u64 now = ktime_get_ns();
	size_t size = 0;

	gather_faults(group);
	for (unsigned int i = 0; i < ARRAY_SIZE(lists); i++) {
		list_for_each_entry(account, lists[i], node) {
			if (buffer)
				fill(group, account, buffer + size, now);
			size += sample_size(group, account);
			cond_resched();
		}
	}
	return size;
}

/* Atomic. A thread that execs takes over its leader's identity, and its own just ends. */
static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	if (old_pid != task->pid) {
		pg_charge_current(data);
		pg_accounts_request_sweep(data);
	}
}

int pg_accounts_init(struct pg_group *group, struct perfgroup_create *request)
{
	size_t scratch = pg_sample_size(group->spec.nr_members) + PATH_MAX;
	struct pg_accounts *accounts;
	int ret;

	ret = pg_budget_take_split_members(&group->budget, group->spec.nr_members, &request->error);
	if (!ret)
		ret = pg_budget_take_memory(&group->budget, BUCKETS_BYTES + scratch,
					    &request->error);
	if (ret)
		return ret;
	accounts = kzalloc(sizeof(*accounts), GFP_KERNEL_ACCOUNT);
	if (!accounts)
		return -ENOMEM;
	group->accounts = accounts;
	INIT_LIST_HEAD(&accounts->all);
	INIT_LIST_HEAD(&accounts->gone);
	INIT_LIST_HEAD(&accounts->changed);
	accounts->buckets = kvzalloc(BUCKETS_BYTES, GFP_KERNEL_ACCOUNT);
	accounts->scratch = kvmalloc(scratch, GFP_KERNEL_ACCOUNT);
	if (!accounts->buckets || !accounts->scratch)
		return -ENOMEM;
	accounts->other = pg_account_open(group, PERFGROUP_SOURCE_OTHER, PG_KEY_OTHER, NULL);
	if (!accounts->other)
		return -ENOMEM;

	if (group->spec.split == PERFGROUP_SPLIT_CGROUPS) {
		ret = pg_cgroups_init(group, request);
	} else if (group->spec.split == PERFGROUP_SPLIT_SUM) {
		accounts->sum = pg_account_open(group, PERFGROUP_SOURCE_TASKS, PG_KEY_SUM, NULL);
		ret = accounts->sum ? 0 : -ENOMEM;
	} else {
		accounts->exited =
			pg_account_open(group, PERFGROUP_SOURCE_EXITED, PG_KEY_SUM, NULL);
		if (!accounts->exited)
			return -ENOMEM;
		ret = pg_probe_attach(&accounts->probes, sched_process_exec, on_exec, group);
	}
	return ret ?: pg_probe_attach(&accounts->probes, sched_switch, pg_charge_switch, group);
}

void pg_accounts_stop(struct pg_group *group)
{
	if (group->accounts)
		pg_probes_detach(&group->accounts->probes);
}

void pg_accounts_free(struct pg_group *group)
{
	struct pg_accounts *accounts = group->accounts;
	struct pg_account *account, *next;

	if (!accounts)
		return;
	list_splice(&accounts->gone, &accounts->all);
	list_for_each_entry_safe(account, next, &accounts->all, node) {
		account_free(group, account);
		cond_resched();
	}
	pg_cgroups_free(group);
	kvfree(accounts->scratch);
	kvfree(accounts->buckets);
	kfree(accounts);
}
