// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linked into the helper in place of /dev/perfgroup, so that the tests neither
 * depend on this machine's module nor make its kernel load one. FAKE_DEVICE is
 * unset for no device, or one of: denied, ancient, old, unprivileged, working.
 */
#include <fcntl.h>
#include <stdarg.h>

#include "fake_device.h"

static int device = -1;

static bool device_is(const char *state)
{
	return streq(getenv("FAKE_DEVICE"), state);
}

static int fail(int error)
{
	errno = error;
	return -1;
}

int __wrap_open64(const char *path, int flags, ...)
{
	va_list args;
	mode_t mode;

	va_start(args, flags);
	mode = flags & O_CREAT ? va_arg(args, mode_t) : 0;
	va_end(args);
	if (!streq(path, PERFGROUP_DEVICE))
		return __real_open64(path, flags, mode);
	if (device_is(NULL) || device_is("denied"))
		return fail(device_is(NULL) ? ENOENT : EACCES);
	device = __real_open64("/dev/null", flags);
	return device;
}

int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
	struct perfgroup_features *features = argument;

	if (fd != device)
		return __real_ioctl(fd, request, argument);
	if (device_is("ancient"))
		return fail(ENOTTY);
	if (request != PERFGROUP_IOC_FEATURES)
		return fail(device_is("unprivileged") ? EPERM : ENOENT);
	features->abi = PERFGROUP_ABI - device_is("old");
	return 0;
}

bool __wrap_netlink_family_exists(void)
{
	return !device_is(NULL);
}
