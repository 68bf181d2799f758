// SPDX-License-Identifier: LGPL-2.1-or-later
/* Groups that stay in the kernel under a name. */
#include "kernel/device.h"
#include "kernel/kept.h"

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
