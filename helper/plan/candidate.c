// SPDX-License-Identifier: LGPL-2.1-or-later
/* Making groups that are to be kept, giving them their name, and mending them later. */
#include "kernel/device.h"
#include "plan/candidate.h"
#include "plan/create.h"
#include "plan/init.h"
#include "plan/restore.h"
#include "record/clock.h"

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
	return 0;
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

	if (kept_check_name(ctx, spec->name) || plan_init(ctx, plan, spec) ||
	    (readers && kept_check_readers(plan)) || kept_choose_history(plan) || kept_lock(ctx) ||
	    plan_create(plan))
		return ctx_error(ctx);
	desc->start = clock_host_ns(ctx);
	description_write(desc, &text);
	if (text.length > PERFGROUP_MAX_LONG_DESCRIPTION ||
	    desc->nr_groups > PERFGROUP_MAX_KEPT_GROUPS)
		return ctx_fail(
			ctx, -E2BIG,
			"one name holds %d groups and %d bytes of events, metrics and cgroups: use several",
			PERFGROUP_MAX_KEPT_GROUPS, PERFGROUP_MAX_LONG_DESCRIPTION);
	*request = (struct perfgroup_keep){
		.size = sizeof(*request),
		.flags = readers ? PERFGROUP_KEEP_READERS : 0,
		.ids = (uintptr_t)description_ids(ctx, desc),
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
	return enable ? device_switch_all(ctx, desc, SWITCH_ON) : 0;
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
