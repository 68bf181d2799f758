// SPDX-License-Identifier: GPL-2.0-only
/* Groups across hibernation. The kernel's test mode spins for five seconds, so not under icount. */
#include "outage.h"

/* Everything but writing the image: tasks freeze, CPUs go offline, and syscore resumes. */
static bool hibernate(void)
{
	bool done = load_write("/sys/power/pm_test", "core") &&
		    load_write("/sys/power/state", "disk");

	return load_write("/sys/power/pm_test", "none") && done;
}

TEST_F_TIMEOUT(pmus, groups_outlast_hibernation, 120)
{
	check_outage(_metadata, self->fd, lots[0], hibernate, true);
}

/* To open this device calls the notifiers as for a restore, while tasks still run. */
TEST_F(pmus, a_group_made_after_the_notifier_counts)
{
	struct subject subject = { "late" };
	int fd = open("/dev/snapshot", O_WRONLY);

	ASSERT_GE(fd, 0);
	ASSERT_EQ(0, subject_start(self->fd, &subject));
	close(fd);
	EXPECT_TRUE(subject_counts(self->fd, &subject, 0));
	EXPECT_TRUE(subject_counts(self->fd, &subject, last_cpu));
}

TEST_HARNESS_MAIN
