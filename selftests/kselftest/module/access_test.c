// SPDX-License-Identifier: GPL-2.0-only
/* Who may do what. The harness runs each test in a process of its own. */
#include <linux/capability.h>

#include "fixture.h"
#include "history.h"

#define READERS 4242

static struct stream stream;
static struct link subscriber;

/* Runs the rest of the test in a child, so that the teardown still has its rights. */
static void continue_in_child(void)
{
	pid_t child = fork();

	if (child) {
		int status;

		waitpid(child, &status, 0);
		pg_delete(pg_open(), "selftest");
		_exit(!WIFEXITED(status));
	}
}

static void expect_no_rights(struct __test_metadata *_metadata, int fd, int id, struct spec *spec)
{
	EXPECT_EQ(-EPERM, pg_create(fd, spec));
	EXPECT_EQ(-EPERM, pg_enable(fd, id));
	EXPECT_EQ(-EPERM, pg_disable(fd, id));
	EXPECT_EQ(-EPERM, pg_refresh(fd, id, 1));
	EXPECT_EQ(-EPERM, pg_adopt(fd, id, 0, NULL));
	EXPECT_EQ(-EPERM, pg_destroy(fd, id));
	EXPECT_EQ(-EPERM, pg_keep(fd, id, "stolen", -1));
	EXPECT_EQ(-EPERM, pg_delete(fd, "selftest"));
}

static void expect_no_reading(struct __test_metadata *_metadata, int fd, int id)
{
	struct perfgroup_history request = { .id = id };

	EXPECT_EQ(-EPERM, pg_read(fd, id, &totals));
	EXPECT_EQ(-EPERM, history_next(fd, &request, &totals, &stream));
	EXPECT_EQ(0, pg_status(fd, id).size);
	EXPECT_EQ(-EPERM, link_subscribe(&subscriber, id));
	EXPECT_STRNE("", subscriber.refusal);
}

static int keep_for_readers(int fd, struct spec *spec)
{
	int id;

	spec->create.interval_ns = MS;
	id = pg_start(fd, spec);
	return pg_keep(fd, id, "selftest", READERS) ?: id;
}

TEST_F(device, a_passed_descriptor_carries_no_rights)
{
	int id = pg_start(self->fd, &self->spec);

	ASSERT_EQ(0, link_open(&subscriber, 0));
	ASSERT_EQ(0, load_become(65534, 65534));
	expect_no_rights(_metadata, self->fd, id, &self->spec);
	expect_no_reading(_metadata, self->fd, id);
}

TEST_F(device, a_user_namespaces_root_has_none)
{
	int id = pg_start(self->fd, &self->spec);

	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	ASSERT_EQ(0, link_open(&subscriber, 0));
	expect_no_rights(_metadata, pg_open(), id, &self->spec);
	expect_no_reading(_metadata, self->fd, id);
}

TEST_F(device, cap_perfmon_is_enough)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2] = {};

	data[1].effective = CAP_TO_MASK(CAP_PERFMON);
	data[1].permitted = CAP_TO_MASK(CAP_PERFMON);
	ASSERT_EQ(0, syscall(SYS_capset, &header, data));
	self->spec.create.interval_ns = MS;
	ASSERT_EQ(0, link_open(&subscriber, 0));
	ASSERT_EQ(0, link_subscribe(&subscriber, pg_start(self->fd, &self->spec)));
	EXPECT_TRUE(stream_await(&stream, &subscriber, 1));
}

TEST_F(device, other_network_namespaces_have_the_same_rights)
{
	int id;

	self->spec.create.interval_ns = MS;
	id = pg_start(self->fd, &self->spec);
	continue_in_child();
	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	ASSERT_EQ(0, link_open(&subscriber, 0));
	ASSERT_EQ(0, link_subscribe(&subscriber, id));
	EXPECT_TRUE(stream_await(&stream, &subscriber, 1));
	ASSERT_EQ(0, load_become(65534, 65534));
	ASSERT_EQ(0, link_open(&subscriber, 0));
	EXPECT_EQ(-EPERM, link_subscribe(&subscriber, id));
}

TEST_F(device, readers_may_read_that_group_and_nothing_else)
{
	int id = keep_for_readers(self->fd, &self->spec), private = pg_start(self->fd, &self->spec);

	continue_in_child();
	ASSERT_EQ(0, load_become(65534, READERS));
	ASSERT_EQ(0, link_open(&subscriber, 0));
	expect_no_rights(_metadata, pg_open(), id, &self->spec);
	expect_no_reading(_metadata, self->fd, private);
	EXPECT_EQ(0, link_get(&subscriber, NULL));
	EXPECT_EQ(1, subscriber.replies);
	EXPECT_EQ(0, link_get(&subscriber, "selftest"));
	EXPECT_EQ(0, pg_read(pg_open(), id, &totals));
	EXPECT_EQ(0, link_subscribe(&subscriber, id));
	EXPECT_TRUE(stream_await(&stream, &subscriber, 1));
}

TEST_F(device, outsiders_can_neither_read_nor_list)
{
	int id = keep_for_readers(self->fd, &self->spec);

	continue_in_child();
	ASSERT_EQ(0, load_become(65534, READERS + 1));
	ASSERT_EQ(0, link_open(&subscriber, 0));
	expect_no_reading(_metadata, pg_open(), id);
	EXPECT_EQ(0, link_get(&subscriber, NULL));
	EXPECT_EQ(0, subscriber.replies);
	EXPECT_EQ(-EPERM, link_get(&subscriber, "selftest"));
	EXPECT_EQ(-EPERM, link_get(&subscriber, "absent"));
}

/* Whoever has CAP_SETGID in a container can take any gid. */
static void expect_to_need_the_device(struct __test_metadata *_metadata, int id)
{
	ASSERT_EQ(0, load_become(65534, READERS));
	ASSERT_EQ(0, link_open(&subscriber, 0));
	EXPECT_EQ(0, link_get(&subscriber, NULL));
	EXPECT_EQ(0, subscriber.replies);
	EXPECT_EQ(-EPERM, link_get(&subscriber, "selftest"));
	EXPECT_EQ(-EPERM, link_subscribe(&subscriber, id));
	EXPECT_TRUE(!!strstr(subscriber.refusal, PERFGROUP_DEVICE));
	ASSERT_GE(pg_open(), 0);
	EXPECT_EQ(0, link_get(&subscriber, NULL));
	EXPECT_EQ(1, subscriber.replies);
	EXPECT_EQ(0, link_subscribe(&subscriber, id));
	EXPECT_TRUE(stream_await(&stream, &subscriber, 1));
}

TEST_F(device, a_reader_in_another_network_namespace_needs_the_device)
{
	int id = keep_for_readers(self->fd, &self->spec);

	close(self->fd);
	continue_in_child();
	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	expect_to_need_the_device(_metadata, id);
}

TEST_F(device, a_reader_in_another_pid_namespace_needs_the_device)
{
	int id = keep_for_readers(self->fd, &self->spec);

	close(self->fd);
	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	continue_in_child();
	expect_to_need_the_device(_metadata, id);
}

TEST_F(device, a_reader_on_the_host_needs_no_descriptor)
{
	int id = keep_for_readers(self->fd, &self->spec);

	close(self->fd);
	continue_in_child();
	ASSERT_EQ(0, load_become(65534, READERS));
	ASSERT_EQ(0, link_open(&subscriber, 0));
	EXPECT_EQ(0, link_get(&subscriber, "selftest"));
	EXPECT_EQ(0, link_subscribe(&subscriber, id));
}

TEST_F(device, readers_get_no_kernel_addresses)
{
	spec_sample_faults(&self->spec, 100, 0);
	EXPECT_EQ(-EINVAL,
		  pg_keep(self->fd, pg_create(self->fd, &self->spec), "selftest", READERS));
	self->spec.members[0].flags = PERFGROUP_MEMBER_EXCLUDE_KERNEL;
	EXPECT_EQ(0, pg_keep(self->fd, pg_create(self->fd, &self->spec), "selftest", READERS));
}

TEST_HARNESS_MAIN
