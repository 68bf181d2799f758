// SPDX-License-Identifier: LGPL-2.1-or-later
/* Groups that stay in the kernel under a name. */
#include "lib/clock.h"
#include "lib/device.h"
#include "lib/kept.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

static int kept_check_name(struct context *ctx, const char *name)
{
	size_t length = strspn(name, NAME_CHARACTERS);

	if (!length || name[length] || length >= PERFGROUP_NAME_SIZE || *name == '-')
		return ctx_fail(
			ctx, -EINVAL,
			"'%s' is not a name: use up to %d letters, digits, '_', '.' and '-', and no '-' first",
			name, PERFGROUP_NAME_SIZE - 1);
	return ctx_error(ctx);
}

/* An overflow sample holds an instruction pointer, which mere readers must not learn of the kernel. */
static int kept_check_readers(const struct plan *plan)
{
	for (size_t i = 0; i < plan->events.nr; i++) {
		const struct event *event = &plan->events.event[i];

		if (event->counters->period && !(event->flags & PERFGROUP_MEMBER_EXCLUDE_KERNEL))
			return ctx_fail_as(plan->ctx, -EPERM, MSG_READERS_SEE_KERNEL,
					   "would see kernel addresses: add :u to %s", event->name);
	}
	return 0;
}

static int kept_choose_history(struct plan *plan)
{
	struct context *ctx = plan->ctx;

	plan->request.history_ns = plan->spec.history;
	if (!plan->spec.history)
		return 0;
	if (!plan->request.interval_ns)
		return ctx_fail(ctx, -EINVAL,
				"a history is made of ticks, and a group with a period has none");
	if (plan->spec.history > PERFGROUP_MAX_HISTORY_NS)
		return ctx_fail(ctx, -ERANGE, "a history is of a week at most");
	if (!device_has(ctx, PERFGROUP_EXTENSION_HISTORY))
		return ctx_fail(ctx, -EOPNOTSUPP, "the loaded module keeps no history: upgrade it");
	return 0;
}

/**
 * kept_lock() - wait until no other handle is changing kept groups, and keep it so until ctx_free()
 *
 * Return: 0 or a negative errno.
 */
int kept_lock(struct context *ctx)
{
	struct perfgroup_lock request = { .size = sizeof(request) };
	int error = device_call(ctx, PERFGROUP_IOC_LOCK, &request);

	/* The first module has no lock. Without the right to it, every change is refused anyway. */
	if (error && error != -ENOTTY && error != -EPERM)
		device_fail(ctx, error, "wait for other changes to the kept groups");
	return ctx_error(ctx);
}

/**
 * kept_prepare() - make the groups for @spec->name, but do not name them yet
 * @readers: the gid that may read them, or NULL
 *
 * This does nearly all that can fail, and changes nothing that outlives the handle.
 *
 * Return: 0 or a negative errno.
 */
int kept_prepare(struct context *ctx, struct candidate *candidate, const struct plan_spec *spec,
		 const uint32_t *readers)
{
	struct perfgroup_keep *request = &candidate->request;
	struct plan *plan = &candidate->plan;
	struct description *desc = &plan->desc;
	struct strbuf text = STRBUF(ctx);
	uint32_t *ids;

	if (kept_check_name(ctx, spec->name) || plan_init(ctx, plan, spec) ||
	    (readers && kept_check_readers(plan)) || kept_choose_history(plan) || kept_lock(ctx) ||
	    plan_create(plan))
		return ctx_error(ctx);
	desc->start = clock_host_ns(ctx);
	description_write_kept(desc, &text);
	if (text.length > PERFGROUP_MAX_DESCRIPTION || desc->nr_groups > PERFGROUP_MAX_KEPT_GROUPS)
		return ctx_fail(
			ctx, -E2BIG,
			"one name holds %d groups and %d bytes of events, metrics and cgroups: use several",
			PERFGROUP_MAX_KEPT_GROUPS, PERFGROUP_MAX_DESCRIPTION);
	ids = ctx_alloc(ctx, desc->nr_groups * sizeof(*ids));
	for (size_t i = 0; ids && i < desc->nr_groups; i++)
		ids[i] = desc->groups[i].id;
	*request = (struct perfgroup_keep){
		.size = sizeof(*request),
		.flags = readers ? PERFGROUP_KEEP_READERS : 0,
		.ids = (uintptr_t)ids,
		.nr_ids = desc->nr_groups,
		.readers = readers ? *readers : 0,
		.description = (uintptr_t)text.data,
		.description_size = text.length,
	};
	memcpy(request->name, spec->name, strlen(spec->name));
	return ctx_error(ctx);
}

/**
 * kept_commit() - give prepared groups their name
 * @replace: delete what has the name; that happens first, so its counters are free
 * @enable: start counting
 *
 * Return: 0 or a negative errno.
 */
int kept_commit(struct candidate *candidate, bool replace, bool enable)
{
	struct context *ctx = candidate->plan.ctx;
	struct perfgroup_keep *request = &candidate->request;
	const struct description *desc = &candidate->plan.desc;
	int error;

	request->flags |= replace ? PERFGROUP_KEEP_REPLACE : 0;
	error = device_call(ctx, PERFGROUP_IOC_KEEP, request);
	if (error == -EEXIST)
		return ctx_fail(ctx, error,
				"'%s' exists already: delete it first, or choose another name",
				request->name);
	if (error)
		return ctx_fail(ctx, error, "cannot keep '%s': %s", request->name,
				*request->error.text ? request->error.text : strerror(-error));
	for (size_t i = 0; i < desc->nr_groups && enable; i++)
		device_enable(ctx, desc->groups[i].id, 0, 0);
	return ctx_error(ctx);
}

/**
 * kept_is_ours() - whether the description is this library's, and not another program's
 */
bool kept_is_ours(const struct kept *kept)
{
	return kept->description && starts_with(kept->description, DESCRIPTION_MAGIC);
}

/**
 * kept_describe() - parse the description of kept groups
 *
 * Return: 0 or a negative errno.
 */
int kept_describe(struct context *ctx, const struct kept *kept, struct description *desc)
{
	const char *where = ctx_set_where(ctx, kept->name);

	description_parse(ctx, desc, kept->description, kept->description_size);
	desc->name = kept->name;
	ctx_set_where(ctx, where);
	return ctx_error(ctx);
}

/**
 * kept_switch() - enable or disable all of a name's groups
 *
 * Return: 0 or a negative errno.
 */
int kept_switch(struct context *ctx, const struct kept *kept, bool on)
{
	for (size_t i = 0; i < kept->nr_ids; i++) {
		if (on)
			device_enable(ctx, kept->ids[i], 0, 0);
		else
			device_disable(ctx, kept->ids[i]);
	}
	return ctx_error(ctx);
}

/**
 * kept_status() - the status of all of a name's groups, added up
 *
 * Its history is the time that all of them have.
 */
struct perfgroup_status kept_status(struct context *ctx, const struct kept *kept)
{
	struct perfgroup_status sum = {}, one;

	for (size_t i = 0; i < kept->nr_ids; i++) {
		if (!device_status(ctx, kept->ids[i], &one))
			continue;
		sum.flags |= one.flags;
		sum.subscribers = max_u64(sum.subscribers, one.subscribers);
		sum.interval_ns = one.interval_ns;
		sum.origin_ns = one.origin_ns;
		sum.samples += one.samples;
		sum.missed += one.missed;
		sum.lost += one.lost;
		sum.busy_ns += one.busy_ns;
		sum.history_ns = one.history_ns;
		sum.history_held_ns =
			min_u64(i ? sum.history_held_ns : UINT64_MAX, one.history_held_ns);
		sum.history_fits_ns =
			min_u64(i ? sum.history_fits_ns : UINT64_MAX, one.history_fits_ns);
		sum.history_bytes += one.history_bytes;
	}
	return sum;
}

/**
 * kept_restore() - make a name's groups count as they did before hotplug or suspend
 * @spec: what they were made from
 *
 * Return: 0 if they do, or a negative errno. Either way their totals stay.
 */
int kept_restore(struct context *ctx, const struct kept *kept, const struct plan_spec *spec)
{
	struct description made;
	struct plan plan;

	if (!(kept_status(ctx, kept).flags & STATUS_DEGRADED) || kept_describe(ctx, kept, &made) ||
	    plan_init(ctx, &plan, spec) || plan_restore(&plan, &made))
		return ctx_error(ctx);
	if (kept_status(ctx, kept).flags & STATUS_DEGRADED)
		ctx_fail(ctx, -ENODEV, "a CPU or PMU no longer takes its events");
	return ctx_error(ctx);
}

/**
 * kept_list_all() - the kept groups that the caller may see
 *
 * Return: 0 or a negative errno.
 */
int kept_list_all(struct context *ctx, struct kept_list *list)
{
	*list = (struct kept_list){};
	/* The device goes first, since it can explain a missing module and netlink cannot. */
	return device_open(ctx) < 0 ? ctx_error(ctx) : netlink_list(ctx, list);
}

/**
 * kept_find() - look up a name
 *
 * Return: 0 or a negative errno.
 */
int kept_find(struct context *ctx, const char *name, struct kept *kept)
{
	return device_open(ctx) < 0 ? ctx_error(ctx) : netlink_get(ctx, name, kept);
}

/**
 * kept_delete() - destroy a name's groups
 *
 * Return: 0 or a negative errno.
 */
int kept_delete(struct context *ctx, const struct kept *kept)
{
	struct perfgroup_delete request = { .size = sizeof(request) };
	int error;

	memcpy(request.name, kept->name, strnlen(kept->name, sizeof(request.name) - 1));
	error = kept_lock(ctx) ?: device_call(ctx, PERFGROUP_IOC_DELETE, &request);
	return error ? device_fail(ctx, error, "delete the group") : 0;
}
