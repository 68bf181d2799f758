/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef READERS_H
#define READERS_H

/* A kept group's readers, for a test that stays root itself. */

#include "fixture.h"
#include "socket.h"

#define READERS 4242

/* Until act_as_root(), the process is this user, has the readers' gid, and has no capability. */
static inline int act_as_reader(uid_t uid)
{
	return seteuid(0) || setgroups(1, &(gid_t){ READERS }) || setresuid(uid, uid, 0);
}

static inline int act_as_root(void)
{
	return setresuid(0, 0, 0) || setgroups(0, NULL);
}

/* Returns the id. */
static inline int start_for_readers(int fd, struct spec *spec)
{
	int id = pg_start(fd, spec);

	return id < 0 ? id : pg_keep(fd, id, "selftest", READERS) ?: id;
}

/* Subscribes up to @most sockets, which stay open and unread. Returns their number. */
static inline int subscribe_many(struct link *link, int id, uint32_t every, int most)
{
	int nr = 0, small = 4096;

	for (; nr < most && !link_open(link, 0); nr++) {
		setsockopt(mnl_socket_get_fd(link->socket), SOL_SOCKET, SO_RCVBUF, &small,
			   sizeof(small));
		if (link_subscribe_every(link, id, every))
			break;
	}
	return nr;
}

/* The error of the next acknowledgement that waits, or -ETIME. */
static inline int link_take_ack(struct link *link, uint32_t *seq)
{
	struct nlmsghdr *header = (void *)link->buffer;

	do {
		if (recv(mnl_socket_get_fd(link->socket), header, sizeof(link->buffer),
			 MSG_DONTWAIT) <= 0)
			return -ETIME;
	} while (header->nlmsg_type != NLMSG_ERROR);
	*seq = header->nlmsg_seq;
	return *(int *)mnl_nlmsg_get_payload(header);
}

#endif
