// SPDX-License-Identifier: GPL-2.0-only
/* /dev/perfgroup */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "lib/device.h"
#include "lib/diagnose.h"
#include "lib/netlink.h"

static int device = -1;

/* Returns 0 or a negative errno. */
int device_try_open(struct perfgroup_features *features)
{
	if (device < 0)
		device = open(PERFGROUP_DEVICE, O_RDWR | O_CLOEXEC);
	if (device < 0)
		return -errno;
	*features = (struct perfgroup_features){ .size = sizeof(*features) };
	return ioctl(device, PERFGROUP_IOC_FEATURES, features) ? -errno : 0;
}

int device_fd(void)
{
	struct perfgroup_features features = {};
	const char *problem;
	int error;

	if (device >= 0)
		return device;
	error = device_try_open(&features);
	/* Asking for the family makes the kernel load the module, if it is installed. */
	if (error == -ENOENT && netlink_family_exists())
		error = device_try_open(&features);
	problem = diagnose_module(error, &features);
	if (problem)
		die("%s", problem);
	return device;
}

/* Returns the ioctl's result, or a negative errno. */
int device_call(unsigned long request, void *argument)
{
	int ret = ioctl(device_fd(), request, argument);

	return ret < 0 ? -errno : ret;
}

void device_die(int error, const char *doing)
{
	if (error == -EPERM)
		die("cannot %s: it needs CAP_PERFMON or CAP_SYS_ADMIN outside any user namespace; run as root",
		    doing);
	if (error == -ENOENT)
		die("cannot %s: it has been deleted", doing);
	if (error == -EXDEV)
		die("cannot %s: its thread ids are those of another pid namespace; read it from there",
		    doing);
	die("cannot %s: %s", doing, strerror(-error));
}

void device_change(unsigned long request, uint32_t id)
{
	struct perfgroup_ref ref = { .size = sizeof(ref), .id = id };
	int error = device_call(request, &ref);

	if (error)
		device_die(error, "stop the group");
}

void device_enable(uint32_t id, uint32_t flags, uint64_t origin)
{
	struct perfgroup_enable enable = {
		.size = sizeof(enable),
		.id = id,
		.flags = flags,
		.origin_ns = origin,
	};
	int error = device_call(PERFGROUP_IOC_ENABLE, &enable);

	if (error == -EBUSY)
		die("cannot enable the group: it has taken its --samples; delete it and create it again");
	if (error)
		device_die(error, "enable the group");
}

/* Returns false if the group has been deleted. */
bool device_status(uint32_t id, struct perfgroup_status *status)
{
	int error;

	*status = (struct perfgroup_status){ .size = sizeof(*status), .id = id };
	error = device_call(PERFGROUP_IOC_STATUS, status);
	/* To a mere reader, a group that is not there is one that it may not see. */
	if (error && error != -ENOENT && error != -EPERM)
		device_die(error, "ask about the group");
	return !error;
}

/* Appends the group's samples. */
void device_read(uint32_t id, struct text *samples)
{
	struct perfgroup_read request = { .size = sizeof(request), .id = id, .buffer_size = 16384 };
	int ret;

	do {
		text_grow(samples, request.buffer_size);
		request.buffer = (uintptr_t)(samples->data + samples->length);
		request.buffer_size = samples->capacity - samples->length - 1;
		ret = device_call(PERFGROUP_IOC_READ, &request);
	} while (ret == -ENOSPC);
	if (ret < 0)
		device_die(ret, "read the group");
	samples->length += ret;
}
