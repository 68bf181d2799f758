/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOCKET_H
#define SOCKET_H

/* The netlink family, read independently of the helper. */

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <poll.h>

#include "client.h"

#define MAX_SOURCES 65

struct link {
	struct mnl_socket *socket;
	int family;
	char refusal[128];
	int replies;
	uint64_t request[64];
	uint64_t buffer[PERFGROUP_MAX_DATAGRAM / 8];
};

/* What a subscriber has seen of one group. Sources are by CPU; a task's is the last. */
struct stream {
	uint64_t last[MAX_SOURCES][(64 + 40 * PERFGROUP_MAX_MEMBERS) / 8];
	uint64_t samples, lost, accounts, passed;
	uint64_t overflow_steps; /* of @samples */
	unsigned int faults; /* totals that fell, or samples out of order */
	uint64_t longest_wait;
	bool is_compact;
};

static inline struct nlmsghdr *link_begin(struct link *link, int type, int command, int flags)
{
	struct nlmsghdr *header;

	memset(link->request, 0, sizeof(link->request));
	header = mnl_nlmsg_put_header(link->request);
	header->nlmsg_type = type;
	header->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
	((struct genlmsghdr *)mnl_nlmsg_put_extra_header(header, GENL_HDRLEN))->cmd = command;
	return header;
}

static inline void link_note(struct link *link, struct nlmsghdr *header, size_t offset)
{
	struct nlattr *attr;

	mnl_attr_for_each(attr, header, offset) {
		if (header->nlmsg_type == NLMSG_ERROR && attr->nla_type == NLMSGERR_ATTR_MSG)
			snprintf(link->refusal, sizeof(link->refusal), "%s",
				 mnl_attr_get_str(attr));
		if (header->nlmsg_type == GENL_ID_CTRL && attr->nla_type == CTRL_ATTR_FAMILY_ID)
			link->family = mnl_attr_get_u16(attr);
	}
}

/* Sends the request, counts its replies, and returns 0 or a negative errno. */
static inline int link_finish(struct link *link)
{
	struct nlmsghdr *header = (void *)link->request;
	int size = mnl_socket_sendto(link->socket, header, header->nlmsg_len);

	link->replies = 0;
	link->refusal[0] = '\0';
	while (size > 0) {
		struct pollfd wait = { mnl_socket_get_fd(link->socket), POLLIN };

		/* Without memory or room in the socket, there is no acknowledgement. */
		if (poll(&wait, 1, 1000) != 1)
			return -ETIME;
		size = mnl_socket_recvfrom(link->socket, link->buffer, sizeof(link->buffer));
		header = (void *)link->buffer;
		for (int left = size; mnl_nlmsg_ok(header, left);
		     header = mnl_nlmsg_next(header, &left)) {
			bool error = header->nlmsg_type == NLMSG_ERROR;

			link_note(link, header, error ? sizeof(struct nlmsgerr) : GENL_HDRLEN);
			if (error || header->nlmsg_type == NLMSG_DONE)
				return *(int *)mnl_nlmsg_get_payload(header);
			link->replies++;
		}
	}
	return -errno;
}

/* With @port 0, any. */
static inline int link_open(struct link *link, pid_t port)
{
	int on = 1;

	link->socket = mnl_socket_open(NETLINK_GENERIC);
	if (!link->socket || mnl_socket_bind(link->socket, 0, port))
		return -errno;
	mnl_socket_setsockopt(link->socket, NETLINK_EXT_ACK, &on, sizeof(on));
	mnl_socket_setsockopt(link->socket, NETLINK_CAP_ACK, &on, sizeof(on));
	mnl_attr_put_strz(link_begin(link, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, 0),
			  CTRL_ATTR_FAMILY_NAME, PERFGROUP_FAMILY_NAME);
	return link_finish(link);
}

static inline void link_set_buffer(struct link *link, int bytes)
{
	setsockopt(mnl_socket_get_fd(link->socket), SOL_SOCKET, SO_RCVBUFFORCE, &bytes,
		   sizeof(bytes));
}

static inline int link_call(struct link *link, int command, uint32_t id)
{
	mnl_attr_put_u32(link_begin(link, link->family, command, 0), PERFGROUP_A_ID, id);
	return link_finish(link);
}

static inline int link_subscribe(struct link *link, uint32_t id)
{
	return link_call(link, PERFGROUP_CMD_SUBSCRIBE, id);
}

static inline int link_subscribe_with(struct link *link, uint32_t id, int type, uint32_t value)
{
	struct nlmsghdr *header = link_begin(link, link->family, PERFGROUP_CMD_SUBSCRIBE, 0);

	mnl_attr_put_u32(header, PERFGROUP_A_ID, id);
	mnl_attr_put_u32(header, type, value);
	return link_finish(link);
}

static inline int link_subscribe_every(struct link *link, uint32_t id, uint32_t every)
{
	return link_subscribe_with(link, id, PERFGROUP_A_EVERY, every);
}

/* To whichever short form the group has. */
static inline int link_subscribe_to_steps(struct link *link, uint32_t id)
{
	return link_subscribe_with(link, id, PERFGROUP_A_ACCEPTS,
				   PERFGROUP_FORM_OVERFLOW_STEPS | PERFGROUP_FORM_COMPACT);
}

/* With a NULL @name, dumps. */
static inline int link_get(struct link *link, const char *name)
{
	struct nlmsghdr *header =
		link_begin(link, link->family, PERFGROUP_CMD_GET, name ? 0 : NLM_F_DUMP);

	if (name)
		mnl_attr_put_strz(header, PERFGROUP_A_NAME, name);
	return link_finish(link);
}

static inline struct perfgroup_sample *stream_last(struct stream *stream, int cpu)
{
	return (void *)stream->last[cpu < 0 ? MAX_SOURCES - 1 : cpu];
}

static inline void stream_add(struct stream *stream, const struct perfgroup_sample *sample)
{
	struct perfgroup_sample *last = stream_last(stream, sample->cpu);
	uint64_t place = sample->flags & PERFGROUP_SAMPLE_OVERFLOW ? sample->time_ns + 1000 :
								     sample->tick;

	if (sample->source > PERFGROUP_SOURCE_TASKS) {
		stream->accounts++;
		return;
	}
	stream->faults += !never_fell(last, sample) || place <= stream->passed;
	/* In the compact form, the sum of a split's tasks is put in order by its time. */
	if (stream->is_compact && sample->source == PERFGROUP_SOURCE_TASKS &&
	    sample->seq == last->seq) {
		stream->faults += sample->time_ns <= last->time_ns;
	} else {
		stream->faults += sample->seq <= last->seq;
		stream->lost += sample->seq - last->seq - 1;
	}
	stream->samples++;
	if (load_now() - sample->time_ns > stream->longest_wait)
		stream->longest_wait = load_now() - sample->time_ns;
	memcpy(last, sample, sample->size);
}

static inline void stream_add_steps(struct stream *stream, struct perfgroup_sample *sample,
				    struct nlattr *attr)
{
	uint32_t *word = mnl_attr_get_payload(attr),
		 *end = word + mnl_attr_get_payload_len(attr) / 4;

	if (attr->nla_type == PERFGROUP_A_SUMMED_STEPS)
		end = word + 3 + sample->nr_values;
	/* All summed steps but the last are taken to be empty. */
	for (uint32_t nr = attr->nla_type == PERFGROUP_A_SUMMED_STEPS ? *word++ : 1; nr > 1; nr--) {
		sample->tick++;
		sample->seq++;
		stream_add(stream, sample);
	}
	for (; word < end; word += 2 + sample->nr_values) {
		if (attr->nla_type == PERFGROUP_A_OVERFLOW_STEPS) {
			sample->key = (uint64_t)word[1] << 32 | word[0];
			word += 2;
			stream->overflow_steps++;
		} else {
			sample->tick++;
		}
		sample->seq++;
		sample->time_ns += word[0];
		for (int i = 0; i < sample->nr_values; i++) {
			sample->values[i].enabled_ns += word[1];
			sample->values[i].running_ns += word[1];
			sample->values[i].count += word[2 + i];
			sample->values[i].scaled += word[2 + i];
		}
		stream_add(stream, sample);
	}
}

/* Charges have to fill their attribute, and to be of ticks that have not passed. */
static inline void stream_add_charges(struct stream *stream, struct nlattr *attr)
{
	char *at = mnl_attr_get_payload(attr), *end = at + mnl_attr_get_payload_len(attr);
	struct perfgroup_charges head;

	memcpy(&head, at, sizeof(head));
	for (at += sizeof(head) + 8 * head.nr_keys; at < end; stream->accounts++) {
		struct perfgroup_charge *charge = (void *)at;

		stream->faults += head.tick + charge->tick <= stream->passed;
		at += sizeof(*charge);
		if (charge->flags & PERFGROUP_CHARGE_WIDE)
			at += 24 * head.nr_values;
		else
			at += (4 + 4 * head.nr_values) *
			      (charge->flags & PERFGROUP_CHARGE_EACH ? charge->ticks : 1);
	}
	stream->faults += at != end;
}

static inline void stream_add_datagram(struct stream *stream, struct nlmsghdr *header)
{
	uint64_t aligned[1024];
	struct nlattr *attr;

	mnl_attr_for_each(attr, header, GENL_HDRLEN) {
		if (attr->nla_type == PERFGROUP_A_SAMPLE)
			stream_add(stream, memcpy(aligned, mnl_attr_get_payload(attr),
						  mnl_attr_get_payload_len(attr)));
		else if (attr->nla_type == PERFGROUP_A_STEPS ||
			 attr->nla_type == PERFGROUP_A_SUMMED_STEPS ||
			 attr->nla_type == PERFGROUP_A_OVERFLOW_STEPS)
			stream_add_steps(stream, (void *)aligned, attr);
		else if (attr->nla_type == PERFGROUP_A_CHARGES)
			stream_add_charges(stream, attr);
		else if (attr->nla_type == PERFGROUP_A_PASSED)
			stream->passed = mnl_attr_get_u64(attr);
	}
}

/* Takes one datagram, or returns false after @wait_ms without. */
static inline bool stream_receive(struct stream *stream, struct link *link, int wait_ms)
{
	struct pollfd wait = { mnl_socket_get_fd(link->socket), POLLIN };

	if (poll(&wait, 1, wait_ms) != 1 ||
	    mnl_socket_recvfrom(link->socket, link->buffer, sizeof(link->buffer)) <= 0)
		return false;
	stream_add_datagram(stream, (void *)link->buffer);
	return true;
}

static inline void stream_drain(struct stream *stream, struct link *link)
{
	while (stream_receive(stream, link, 0))
		;
}

/* Until it has @samples in all, or nothing has come for five seconds. */
static inline bool stream_await(struct stream *stream, struct link *link, uint64_t samples)
{
	while (stream->samples < samples && stream_receive(stream, link, 5000))
		;
	return stream->samples >= samples;
}

#endif
