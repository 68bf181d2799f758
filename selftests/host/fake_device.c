// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linked into the helper in place of /dev/perfgroup and perf_event_open(2), so that the
 * tests neither depend on this machine's module nor make its kernel load one.
 *
 * FAKE_DEVICE: unset for no device, or denied, ancient, old (its ABI), unprivileged,
 *	working, or released (it lacks the latest extension)
 * FAKE_REFUSE: "TYPE CONFIG ERRNO REASON FLAGS UNLESS": refuse members of this type and config,
 *	if they have all of FLAGS and none of UNLESS. A TYPE of -1 refuses the group and blames no member.
 * FAKE_MAX_RATE: if set, max_rate has no room for rotations
 * FAKE_CANNOT_ROTATE: if set, groups that want to rotate have that status
 * FAKE_COUNTERS: "ALL HELD": each PMU has so many counters, and others hold some for good
 * FAKE_UNSEEN_WAIT: the id of a group that seems to have got its counters at once
 * FAKE_OPEN_FAILS: "ERRNO TASKS": perf_event_open(2) fails; if TASKS is 1, only on tasks
 * FAKE_LOG: a file that gets a line of JSON for each request that succeeds
 * FAKE_NO_MEMORY: the number of the one allocation that fails
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../library/no_memory.h"
#include "fake_device.h"

int fake_device = -1;
static uint32_t last_id;

/* By id. */
static struct group {
	bool rotates, adopts, enabled;
	size_t nr;
	struct perfgroup_member members[PERFGROUP_MAX_MEMBERS];
} groups[1024];

static bool device_is(const char *state)
{
	return streq(getenv("FAKE_DEVICE"), state);
}

static int fail(int error)
{
	errno = error;
	return -1;
}

static __printf(1, 2) int log_text(const char *format, ...)
{
	FILE *log = fopen(getenv("FAKE_LOG") ?: "/dev/null", "a");
	va_list args;

	va_start(args, format);
	vfprintf(log, format, args);
	va_end(args);
	return fclose(log);
}

/* The text is the same for every reason, so that the helper cannot go by it. */
static int refuse(struct perfgroup_create *request, const struct perfgroup_member *members)
{
	char *rule = getenv("FAKE_REFUSE");
	long type, config, error, reason, flags, unless;

	if (!rule)
		return 0;
	type = strtol(rule, &rule, 0);
	config = strtol(rule, &rule, 0);
	error = strtol(rule, &rule, 0);
	reason = strtol(rule, &rule, 0);
	flags = strtol(rule, &rule, 0);
	unless = strtol(rule, &rule, 0);
	for (int i = 0; i < (int)request->nr_members; i++) {
		if (type >= 0 &&
		    (members[i].type != (uint32_t)type || members[i].config != (uint64_t)config ||
		     (members[i].flags & (flags | unless)) != flags))
			continue;
		request->error =
			(struct perfgroup_error){ type < 0 ? -1 : i, -1, "the module's words" };
		request->reason = reason;
		return fail((int)error);
	}
	return 0;
}

static int create_group(struct perfgroup_create *request)
{
	const struct perfgroup_member *members = (void *)(uintptr_t)request->members;
	const uint32_t *cpus = (void *)(uintptr_t)request->cpus;
	const char *cgroups = (void *)(uintptr_t)request->cgroups;

	if (getenv("FAKE_MAX_RATE") && request->rotate_ns) {
		request->error = (struct perfgroup_error){ -1, -1, "the module's words" };
		request->reason = PERFGROUP_REASON_MAX_RATE;
		return fail(EDQUOT);
	}
	if (refuse(request, members))
		return -1;
	request->id = ++last_id;
	groups[last_id].rotates = request->rotate_ns;
	groups[last_id].adopts = request->flags & PERFGROUP_CREATE_ADOPT;
	groups[last_id].nr = request->nr_members;
	memcpy(groups[last_id].members, members, request->nr_members * sizeof(*members));
	log_text("{\"call\":\"create\",\"id\":%u,\"flags\":%u,\"target\":%u,\"split\":%u,",
		 request->id, request->flags, request->target, request->split);
	log_text("\"history\":%llu,", request->history_ns);
	log_text("\"rotate\":%u,\"thrifty\":%d,\"options\":%u,\"cgroups\":[", request->rotate_ns,
		 !!(request->options & PERFGROUP_OPTION_ROTATE_THRIFTILY),
		 request->options & ~PERFGROUP_OPTION_ROTATE_THRIFTILY);
	for (size_t at = 0; at < request->cgroups_size; at += strlen(cgroups + at) + 1)
		log_text("%s\"%s\"", at ? "," : "", cgroups + at);
	log_text("],\"cpus\":%u,\"members\":[", cpus ? *cpus : 0);
	for (size_t i = 0; i < request->nr_members; i++)
		log_text("%s[%u,%llu]", i ? "," : "", members[i].type, members[i].config);
	log_text("],\"details\":[");
	for (size_t i = 0; i < request->nr_members; i++)
		log_text("%s{\"flags\":%u,\"cpus\":%u}", i ? "," : "", members[i].flags,
			 members[i].cpus ? *(uint32_t *)(uintptr_t)members[i].cpus : 0);
	return log_text("]}\n");
}

/* The @index'th number in a variable of the environment, or 0. */
static long setting(const char *name, int index)
{
	char *text = getenv(name);
	long number = 0;

	for (int i = 0; text && i <= index; i++)
		number = strtol(text, &text, 0);
	return number;
}

/* How many of a group's first @nr members take a counter of the PMU @type. */
static long counters_taken(const struct group *group, size_t nr, uint32_t type)
{
	long taken = 0;

	for (size_t i = 0; group->enabled && i < nr; i++)
		taken += group->members[i].type == type && type != PERF_TYPE_SOFTWARE;
	return taken;
}

/* Counters go to the enabled groups by age, and never rotate. */
static int read_group(const struct perfgroup_read *request)
{
	struct perfgroup_sample *sample = (void *)(uintptr_t)request->buffer;
	const struct group *group = &groups[request->id];

	*sample = (struct perfgroup_sample){
		.size = sizeof(*sample) + group->nr * sizeof(*sample->values),
		.nr_values = group->nr,
	};
	for (size_t i = 0; i < group->nr; i++) {
		uint32_t type = group->members[i].type;
		long taken = counters_taken(group, group->adopts ? group->nr : i + 1, type);
		struct perfgroup_value *value = &sample->values[i];

		for (const struct group *older = groups; taken && older < group; older++)
			taken += counters_taken(older, older->nr, type);
		*value = (struct perfgroup_value){ .id = group->members[i].id };
		if (taken > setting("FAKE_COUNTERS", 0) - setting("FAKE_COUNTERS", 1) &&
		    group - groups != setting("FAKE_UNSEEN_WAIT", 0))
			value->state = PERFGROUP_STATE_NOT_COUNTED;
	}
	return (int)sample->size;
}

int __wrap_open64(const char *path, int flags, ...)
{
	va_list args;
	mode_t mode;

	va_start(args, flags);
	mode = flags & O_CREAT ? va_arg(args, mode_t) : 0;
	va_end(args);
	if (fake_module_is_on() && starts_with(path, "/proc/sys/"))
		return fail(ENOENT);
	if (!streq(path, PERFGROUP_DEVICE))
		return __real_open64(path, flags, mode);
	if (device_is(NULL) || device_is("denied"))
		return fail(device_is(NULL) ? ENOENT : EACCES);
	fake_device = __real_open64("/dev/null", flags);
	return fake_device;
}

int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
	struct perfgroup_features *features = argument;
	const struct perfgroup_ref *ref = argument;

	if (fd != fake_device)
		return __real_ioctl(fd, request, argument);
	if (fake_module_is_on())
		return fake_module_ioctl(request, argument);
	if (device_is("ancient"))
		return fail(ENOTTY);
	if (request == PERFGROUP_IOC_FEATURES) {
		features->abi = PERFGROUP_ABI - device_is("old");
		features->extensions = device_is("released") ? PERFGROUP_EXTENSION_COMPACT - 1 :
							       UINT32_MAX;
		return 0;
	}
	if (device_is("unprivileged"))
		return fail(EPERM);
	if (request == PERFGROUP_IOC_CREATE)
		return create_group(argument);
	if (request == PERFGROUP_IOC_LOCK)
		return 0;
	if (request == PERFGROUP_IOC_KEEP)
		return log_text("{\"call\":\"keep\"}\n");
	/* The other requests start as a struct perfgroup_ref does. Most reads find no samples. */
	if (!ref->id || ref->id > last_id)
		return fail(ENOENT);
	if (request == PERFGROUP_IOC_STATUS && groups[ref->id].rotates &&
	    getenv("FAKE_CANNOT_ROTATE"))
		((struct perfgroup_status *)argument)->flags = PERFGROUP_STATUS_CANNOT_ROTATE;
	if (request == PERFGROUP_IOC_READ && getenv("FAKE_COUNTERS"))
		return read_group(argument);
	if (request == PERFGROUP_IOC_ENABLE || request == PERFGROUP_IOC_DISABLE ||
	    request == PERFGROUP_IOC_DESTROY)
		groups[ref->id].enabled = request == PERFGROUP_IOC_ENABLE;
	if (request == PERFGROUP_IOC_DESTROY)
		return log_text("{\"call\":\"destroy\",\"id\":%u}\n", ref->id);
	return 0;
}

/* The helper makes no other system call this way. */
long __wrap_syscall(long number, const struct perf_event_attr *attr, int pid, int cpu, int leader)
{
	static long in_group;
	int fd;

	/* No file is a mount point. Its arguments are not those above, so it sets no attribute. */
	if (number == SYS_statx)
		return 0;
	if (number != SYS_perf_event_open)
		abort();
	if (!attr)
		return fail(EFAULT);
	if (getenv("FAKE_OPEN_FAILS") && (cpu < 0 || !setting("FAKE_OPEN_FAILS", 1)))
		return fail((int)setting("FAKE_OPEN_FAILS", 0));
	in_group = (leader < 0 ? 0 : in_group) + (attr->type != PERF_TYPE_SOFTWARE);
	if (getenv("FAKE_COUNTERS") && in_group > setting("FAKE_COUNTERS", 0))
		return fail(EINVAL);
	fd = __real_open64("/dev/null", O_RDONLY);
	log_text("{\"call\":\"open\",\"config\":%llu,\"cpu\":%d,\"leads\":%d,", attr->config, cpu,
		 leader < 0);
	log_text("\"fd\":%d,\"leader\":%d,", fd, leader < 0 ? fd : leader);
	log_text("\"pinned\":%d,\"exclude_user\":%d,", attr->pinned, attr->exclude_user);
	log_text("\"disabled\":%d,\"exclude_kernel\":%d}\n", attr->disabled, attr->exclude_kernel);
	return fd;
}

bool __wrap_netlink_family_exists(struct context *ctx)
{
	return fake_module_is_on() ? __real_netlink_family_exists(ctx) : !device_is(NULL);
}

static __attribute__((__constructor__)) void choose_failing_allocation(void)
{
	allocations_left = strtol(getenv("FAKE_NO_MEMORY") ?: "0", NULL, 10);
}
