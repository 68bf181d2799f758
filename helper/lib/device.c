// SPDX-License-Identifier: LGPL-2.1-or-later
/* Requests to /dev/perfgroup. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/context_private.h"
#include "lib/device.h"
#include "lib/diagnose.h"
#include "lib/netlink.h"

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
 * device_has() - whether the loaded module has @extension; false after a failure
 */
bool device_has(struct context *ctx, enum perfgroup_extension extension)
{
	struct perfgroup_features features = { .size = sizeof(features) };

	return !device_call(ctx, PERFGROUP_IOC_FEATURES, &features) &&
	       features.extensions & extension;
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
 * device_disable() - pause a group
 *
 * Return: 0 or a negative errno.
 */
int device_disable(struct context *ctx, uint32_t id)
{
	return device_stop(ctx, PERFGROUP_IOC_DISABLE, id);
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

/**
 * device_enable() - start or resume a group; see struct perfgroup_enable
 *
 * Return: 0 or a negative errno.
 */
int device_enable(struct context *ctx, uint32_t id, uint32_t flags, uint64_t origin)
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
 *
 * Return: 0 or a negative errno.
 */
int device_read(struct context *ctx, uint32_t id, struct strbuf *samples)
{
	struct perfgroup_read request = { .size = sizeof(request), .id = id, .buffer_size = 16384 };
	int ret;

	do {
		if (!strbuf_grow(samples, request.buffer_size))
			return ctx_error(ctx);
		request.buffer = (uintptr_t)(samples->data + samples->length);
		request.buffer_size = samples->capacity - samples->length - 1;
		ret = device_call(ctx, PERFGROUP_IOC_READ, &request);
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
	device_read(ctx, id, &samples);
	ctx_forgive(ctx);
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
