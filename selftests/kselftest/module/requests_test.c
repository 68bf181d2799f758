// SPDX-License-Identifier: GPL-2.0-only
/* When netlink requests are answered, and how many subscriptions a user may have. */
#include "kinds.h"
#include "readers.h"

#define PLACES 256

static struct link subscriber;

static struct nlmsghdr *put_request(void *where, int command, uint32_t id, int flags, uint32_t seq)
{
	struct nlmsghdr *header = link_begin(&subscriber, subscriber.family, command, 0);

	header->nlmsg_flags = NLM_F_REQUEST | flags;
	header->nlmsg_seq = seq;
	mnl_attr_put_u32(header, PERFGROUP_A_ID, id);
	return memcpy(where, header, header->nlmsg_len);
}

TEST_F(device, requests_are_done_in_order_when_the_send_returns)
{
	static const struct {
		int command, flags, error;
	} steps[] = {
		{ PERFGROUP_CMD_UNSUBSCRIBE, 0, -ENOTCONN },
		{ PERFGROUP_CMD_SUBSCRIBE, NLM_F_ACK, 0 },
		{ PERFGROUP_CMD_SUBSCRIBE, NLM_F_ACK, -EEXIST },
		{ PERFGROUP_CMD_UNSUBSCRIBE, NLM_F_ACK, 0 },
		{ PERFGROUP_CMD_SUBSCRIBE, 0, -ETIME },
	};
	int id = pg_start(self->fd, &self->spec);
	uint32_t batch[64], seq;
	size_t size = 0;

	ASSERT_EQ(0, link_open(&subscriber, 0));
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		size += put_request((char *)batch + size, steps[i].command, id, steps[i].flags, i)
				->nlmsg_len;
	ASSERT_EQ(size, mnl_socket_sendto(subscriber.socket, batch, size));
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		seq = i;
		EXPECT_EQ(steps[i].error, link_take_ack(&subscriber, &seq));
		EXPECT_EQ(i, seq);
	}
	EXPECT_EQ(1, pg_status(self->fd, id).subscribers);
}

/* Sends a request 1,024 times in one call, in datagrams of @size. Returns the first error. */
static int send_many(int id, size_t size)
{
	static struct mmsghdr messages[1024];
	static uint32_t datagram[4096];
	struct iovec part = { datagram, size };
	uint32_t seq;

	if (link_open(&subscriber, 0))
		return 0;
	put_request(datagram, PERFGROUP_CMD_SUBSCRIBE, id, 0, 0);
	for (size_t i = 0; i < ARRAY_SIZE(messages); i++)
		messages[i].msg_hdr = (struct msghdr){ .msg_iov = &part, .msg_iovlen = 1 };
	mnl_socket_setsockopt(subscriber.socket, NETLINK_NO_ENOBUFS, &(int){ 1 }, sizeof(int));
	sendmmsg(mnl_socket_get_fd(subscriber.socket), messages, ARRAY_SIZE(messages), 0);
	return link_take_ack(&subscriber, &seq);
}

TEST_F(device, a_users_waiting_requests_are_bounded)
{
	int id = start_for_readers(self->fd, &self->spec);

	ASSERT_EQ(0, act_as_reader(1000));
	EXPECT_EQ(-ENOBUFS, send_many(id, 16384));
	EXPECT_EQ(-EEXIST, send_many(id, 32));
	act_as_root();
}

TEST_F(device, one_call_has_only_so_many_requests)
{
	static char batch[1025 * 32];
	int id = start_for_readers(self->fd, &self->spec);
	size_t size = 0;
	uint32_t seq;

	ASSERT_EQ(0, act_as_reader(1000));
	ASSERT_EQ(0, link_open(&subscriber, 0));
	for (int i = 0; i < 1025; i++)
		size += put_request(batch + size, PERFGROUP_CMD_SUBSCRIBE, id, 0, i)->nlmsg_len;
	mnl_socket_setsockopt(subscriber.socket, NETLINK_NO_ENOBUFS, &(int){ 1 }, sizeof(int));
	ASSERT_EQ(size, mnl_socket_sendto(subscriber.socket, batch, size));
	EXPECT_EQ(-ENOBUFS, link_take_ack(&subscriber, &seq));
	EXPECT_EQ(1024, seq);
	act_as_root();
}

TEST_F(device, readers_leave_places_to_each_other_and_to_root)
{
	int id = start_for_readers(self->fd, &self->spec), taken = 0;

	for (uid_t uid = 1000; uid < 1020; uid++) {
		int nr;

		ASSERT_EQ(0, act_as_reader(uid));
		nr = subscribe_many(&subscriber, id, 1, PLACES);
		EXPECT_TRUE(!!strstr(subscriber.refusal, "max_subscribers"));
		EXPECT_GE(nr, uid < 1004 ? 10 : 0);
		taken += nr;
	}
	act_as_root();
	EXPECT_EQ(PLACES * 7 / 8, taken);
	EXPECT_EQ(PLACES / 8, subscribe_many(&subscriber, id, 1, PLACES));
}

TEST_F(device, a_user_namespaces_ids_are_one_user)
{
	int id = start_for_readers(self->fd, &self->spec), status;
	char path[64];
	pid_t child = fork();

	if (!child) {
		act_as_reader(1000);
		subscribe_many(&subscriber, id, 1, PLACES);
		unshare(CLONE_NEWUSER);
		raise(SIGSTOP);
		_exit(setuid(1) || subscribe_many(&subscriber, id, 1, 1) ||
		      !strstr(subscriber.refusal, "share of max_subscribers"));
	}
	waitpid(child, NULL, WUNTRACED);
	snprintf(path, sizeof(path), "/proc/%d/uid_map", child);
	EXPECT_TRUE(load_write(path, "0 100000 10"));
	kill(child, SIGCONT);
	waitpid(child, &status, 0);
	EXPECT_EQ(0, status);
}

TEST_F(device, slow_subscriptions_to_a_split_take_more_places)
{
	int id;

	spec_of_kind(&self->spec, BY_CGROUP, 0, 1000 * MS);
	id = start_for_readers(self->fd, &self->spec);
	ASSERT_EQ(0, act_as_reader(1000));
	EXPECT_EQ(28, subscribe_many(&subscriber, id, 2, PLACES));
	act_as_root();
}

TEST_F(device, a_close_in_another_namespace_makes_no_work)
{
	int id = pg_start(self->fd, &self->spec);
	static struct link stranger;
	uint64_t busy;

	ASSERT_EQ(0, link_open(&subscriber, 0));
	ASSERT_EQ(0, link_subscribe(&subscriber, id));
	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	usleep(100000);
	busy = pg_status(self->fd, id).busy_ns;
	for (int i = 0; i < 10; i++) {
		ASSERT_EQ(0, link_open(&stranger, mnl_socket_get_portid(subscriber.socket)));
		mnl_socket_close(stranger.socket);
		usleep(10000);
	}
	EXPECT_EQ(busy, pg_status(self->fd, id).busy_ns);
	mnl_socket_close(subscriber.socket);
	EXPECT_TRUE(eventually(!pg_status(self->fd, id).subscribers));
}

TEST_HARNESS_MAIN
