// SPDX-License-Identifier: LGPL-2.1-or-later
/* Requests to /dev/perfgroup. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "kernel/device.h"
#include "kernel/diagnose.h"
#include "kernel/netlink.h"

#define NEEDED_EXTENSIONS (2 * PERFGROUP_EXTENSION_REMOVED - 1)

/**
 * device_try_open() - open the device and ask for its features, recording no failure
 *
 * Return: 0 or a negative errno.
 */
int device_try_open(struct context *ctx, struct perfgroup_features *features)
{
	if (ctx->device_fd < 0)
		ctx->device_fd = open(PERFGROUP_DEVICE, O_RDWR | O_CLOEXEC);
	if (ctx->device_fd < 0)
		return -errno;
	*features = (struct perfgroup_features){ .size = sizeof(*features) };
	return ioctl(ctx->device_fd, PERFGROUP_IOC_FEATURES, features) ? -errno : 0;
}

/**
 * device_open() - open the device, loading the module if need be, unless it is open
 *
 * Return: the descriptor, which stays the handle's, or a negative errno.
 */
int device_open(struct context *ctx)
{
	struct perfgroup_features features = {};
	const char *problem;
	int error;

	if (ctx_error(ctx))
		return ctx_error(ctx);
	if (ctx->device_fd >= 0)
		return ctx->device_fd;
	error = device_try_open(ctx, &features);
	/* Asking for the family makes the kernel load the module, if it is installed. */
	if (error == -ENOENT && netlink_family_exists(ctx))
		error = device_try_open(ctx, &features);
	problem = diagnose_module(ctx, error, &features);
	if (!problem)
		return ctx->device_fd;
	if (ctx->device_fd >= 0)
		close(ctx->device_fd);
	ctx->device_fd = -1;
	return ctx_fail(ctx, error ?: -ENOTTY, "%s", problem);
}

/**
 * device_call() - make an ioctl, opening the device first if need be
 *
 * A refusal is not recorded: the caller knows what it means, or calls device_fail().
 *
 * Return: the ioctl's result, or a negative errno.
 */
int device_call(struct context *ctx, unsigned int request, void *argument)
{
	int ret = device_open(ctx);

	if (ret < 0)
		return ret;
	ret = ioctl(ret, request, argument);
	return ret < 0 ? -errno : ret;
}

/**
 * device_is_current() - whether the loaded module has all that making and streaming groups uses
 *
 * An earlier one can still list, read and delete its groups, so that it can be replaced.
 */
bool device_is_current(struct context *ctx)
{
	struct perfgroup_features features = { .size = sizeof(features) };

	return !device_call(ctx, PERFGROUP_IOC_FEATURES, &features) &&
	       (features.extensions & NEEDED_EXTENSIONS) == NEEDED_EXTENSIONS;
}

/**
 * device_require_current() - fail, with the steps of an upgrade, unless device_is_current()
 *
 * Return: 0 or a negative errno.
 */
int device_require_current(struct context *ctx)
{
	return device_is_current(ctx) ? 0 : ctx_fail(ctx, -EOPNOTSUPP, MODULE_IS_OLD);
}

/**
 * device_fail() - record a refusal, in words that fit any request
 * @doing: completes "cannot"
 *
 * Return: a negative errno.
 */
int device_fail(struct context *ctx, int error, const char *doing)
{
	if (error == -EPERM)
		return ctx_fail(
			ctx, error,
			"cannot %s: it needs CAP_PERFMON or CAP_SYS_ADMIN outside any user namespace; run as root",
			doing);
	if (error == -ENOENT)
		return ctx_fail(ctx, error, "cannot %s: it has been deleted", doing);
	if (error == -EXDEV)
		return ctx_fail(
			ctx, error,
			"cannot %s: its thread ids are those of another pid namespace; read it from there",
			doing);
	return ctx_fail(ctx, error, "cannot %s: %s", doing, strerror(-error));
}

static int device_stop(struct context *ctx, unsigned int request, uint32_t id)
{
	struct perfgroup_ref ref = { .size = sizeof(ref), .id = id };
	int error = device_call(ctx, request, &ref);

	return error ? device_fail(ctx, error, "stop the group") : 0;
}

/**
 * device_destroy() - destroy a group that is not kept
 *
 * Return: 0 or a negative errno.
 */
int device_destroy(struct context *ctx, uint32_t id)
{
	return device_stop(ctx, PERFGROUP_IOC_DESTROY, id);
}

static int device_enable(struct context *ctx, uint32_t id, uint32_t flags, uint64_t origin)
{
	struct perfgroup_enable enable = {
		.size = sizeof(enable),
		.id = id,
		.flags = flags,
		.origin_ns = origin,
	};
	int error = device_call(ctx, PERFGROUP_IOC_ENABLE, &enable);

	if (error == -EBUSY)
		return ctx_fail_as(ctx, error, MSG_SAMPLES_TAKEN,
				   "cannot enable the group: it has reached its sample limit");
	return error ? device_fail(ctx, error, "enable the group") : 0;
}

/*
 * Pinned events go on first and off last. Another group would otherwise have their counters for a
 * moment, and if that were its only turn, its whole count would be estimated from microseconds.
 */
static void sort_for_switch(struct context *ctx, uint32_t *ids, size_t nr, bool on)
{
	for (size_t i = 0, nr_early = 0; nr > 1 && i < nr; i++) {
		struct perfgroup_status status;
		uint32_t id = ids[i];

		device_status(ctx, id, &status);
		if (!!(status.flags & PERFGROUP_STATUS_PINNED) != on)
			continue;
		memmove(&ids[nr_early + 1], &ids[nr_early], (i - nr_early) * sizeof(*ids));
		ids[nr_early++] = id;
	}
}

/**
 * device_switch() - start, resume or pause groups that count together
 * @ids: gets another order
 *
 * Return: 0 or a negative errno.
 */
int device_switch(struct context *ctx, uint32_t *ids, size_t nr, enum device_switch to)
{
	struct perfgroup_status first = {};

	sort_for_switch(ctx, ids, nr, to != SWITCH_OFF);
	for (size_t i = 0; i < nr; i++) {
		if (to == SWITCH_OFF)
			device_stop(ctx, PERFGROUP_IOC_DISABLE, ids[i]);
		else if (to == SWITCH_ON || i)
			device_enable(ctx, ids[i], 0, first.origin_ns);
		else if (!device_enable(ctx, ids[i], PERFGROUP_ENABLE_ORIGIN_NOW, 0) && nr > 1)
			device_status(ctx, ids[i], &first);
	}
	return ctx_error(ctx);
}

/**
 * device_switch_all() - device_switch() for the groups of @desc
 *
 * Return: 0 or a negative errno.
 */
int device_switch_all(struct context *ctx, const struct description *desc, enum device_switch to)
{
	uint32_t *ids = description_ids(ctx, desc);

	if (ids)
		device_switch(ctx, ids, desc->nr_groups, to);
	ctx_release(ids);
	return ctx_error(ctx);
}

/**
 * device_status() - ask about a group
 *
 * Return: false if it has been deleted, or after a failure.
 */
bool device_status(struct context *ctx, uint32_t id, struct perfgroup_status *status)
{
	int error;

	*status = (struct perfgroup_status){ .size = sizeof(*status), .id = id };
	error = device_call(ctx, PERFGROUP_IOC_STATUS, status);
	/* Without CAP_PERFMON, asking about a deleted group gives EPERM, not ENOENT. */
	if (error && error != -ENOENT && error != -EPERM)
		device_fail(ctx, error, "ask about the group");
	return !error;
}

/**
 * device_read() - append a group's totals to @samples
 * @with_removed: also the sums of cgroups' removed children
 *
 * Return: 0 or a negative errno.
 */
int device_read(struct context *ctx, uint32_t id, bool with_removed, struct strbuf *samples)
{
	struct perfgroup_read request = { .size = sizeof(request), .id = id, .buffer_size = 16384 };
	int ret;

	do {
		if (!strbuf_grow(samples, request.buffer_size))
			return ctx_error(ctx);
		request.buffer = (uintptr_t)(samples->data + samples->length);
		request.buffer_size = samples->capacity - samples->length - 1;
		ret = device_call(
			ctx, with_removed ? PERFGROUP_IOC_READ_WITH_REMOVED : PERFGROUP_IOC_READ,
			&request);
	} while (ret == -ENOSPC);
	if (ret < 0)
		return device_fail(ctx, ret, "read the group");
	samples->length += ret;
	return ctx_error(ctx);
}

/**
 * device_read_history() - take the next piece of a group's history
 * @request: zeroed but for its id, or as the last call left it
 * @piece: the result, in place of what it held
 *
 * Return: 0; -ESTALE, which is not recorded, if the piece has been dropped; or another errno.
 */
int device_read_history(struct context *ctx, struct perfgroup_history *request,
			struct strbuf *piece)
{
	int ret;

	request->size = sizeof(*request);
	request->accepts = PERFGROUP_FORM_COMPACT;
	if (device_require_current(ctx))
		return ctx_error(ctx);
	do {
		if (!strbuf_reserve(strbuf_reset(piece), request->buffer_size))
			return ctx_error(ctx);
		request->buffer = (uintptr_t)piece->data;
		ret = device_call(ctx, PERFGROUP_IOC_HISTORY, request);
	} while (ret == -ENOSPC);
	if (ret < 0)
		return ret == -ESTALE ? ret : device_fail(ctx, ret, "read the history");
	piece->length = ret;
	return 0;
}

/**
 * device_read_states() - the states that a group's members are in, over all its sources
 * @members: NULL, or PERFGROUP_MAX_MEMBERS masks, to which each member's states are added
 *
 * A group that cannot be read has no states, and that is not recorded as a failure.
 *
 * Return: a mask, with a bit for each enum perfgroup_state.
 */
uint32_t device_read_states(struct context *ctx, uint32_t id, uint32_t *members)
{
	struct strbuf samples = STRBUF(ctx);
	const struct perfgroup_sample *sample;
	uint32_t all = 0;

	if (ctx_error(ctx))
		return 0;
	device_read(ctx, id, false, &samples);
	ctx_clear_unless_oom(ctx);
	for (size_t at = 0; at < samples.length; at += sample->size) {
		sample = (const void *)(samples.data + at);
		for (size_t i = 0; i < sample->nr_values; i++) {
			uint32_t state = 1U << sample->values[i].state % 32;

			all |= state;
			if (members)
				members[i] |= state;
		}
	}
	strbuf_release(&samples);
	return all;
}
