// SPDX-License-Identifier: GPL-2.0-only
/* A thread measures itself: one ioctl a read, and no IPI. Build with: cc self_read.c */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <linux/perfgroup.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>

int main(void)
{
	struct perfgroup_member members[] = {
		{ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK },
		{ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS },
	};
	int32_t self = 0;
	struct perfgroup_create create = {
		.size = sizeof(create),
		.target = PERFGROUP_TARGET_THREADS,
		.pids = (uintptr_t)&self,
		.nr_pids = 1,
		.members = (uintptr_t)members,
		.nr_members = 2,
		.member_size = sizeof(*members),
	};
	uint64_t buffer[64];
	const struct perfgroup_sample *sample = (void *)buffer;
	struct perfgroup_enable enable = { .size = sizeof(enable) };
	struct perfgroup_read read = {
		.size = sizeof(read),
		.buffer = (uintptr_t)buffer,
		.buffer_size = sizeof(buffer),
	};
	static char pages[20][65536];
	int fd = open(PERFGROUP_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd < 0 || ioctl(fd, PERFGROUP_IOC_CREATE, &create))
		err(1, "create %s", create.error.text);
	enable.id = create.id;
	read.id = create.id;
	if (ioctl(fd, PERFGROUP_IOC_ENABLE, &enable))
		err(1, "enable");

	/* The work to be measured. */
	for (int i = 0; i < 20; i++)
		snprintf(pages[i], sizeof(pages[i]), "%d", i);

	if (ioctl(fd, PERFGROUP_IOC_READ, &read) < 0)
		err(1, "read");
	if (sample->values[1].state > PERFGROUP_STATE_SCALED)
		errx(1, "page faults were not counted");
	printf("%llu faults in %llu ns\n", (unsigned long long)sample->values[1].scaled,
	       (unsigned long long)sample->values[0].scaled);
	return 0;
}
