// SPDX-License-Identifier: GPL-2.0-only
/* Requests to the module's generic netlink family. */
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <sys/sysinfo.h>

#include "lib/netlink.h"

#define MIN_BUFFER (256 << 10)
#define BUSY_BUFFER (16 << 20)
#define MAX_BUFFER (256 << 20)

struct request {
	_Alignas(struct nlmsghdr) char buffer[256];
	struct nlmsghdr *header;
};

static uint16_t family;
static const char *refusal; /* the kernel's words for the last one */

static struct mnl_socket *open_socket(void)
{
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	int on = 1;

	if (!socket || mnl_socket_bind(socket, 0, MNL_SOCKET_AUTOPID))
		die("cannot open a generic netlink socket: %m");
	mnl_socket_setsockopt(socket, NETLINK_EXT_ACK, &on, sizeof(on));
	mnl_socket_setsockopt(socket, NETLINK_CAP_ACK, &on, sizeof(on));
	mnl_socket_setsockopt(socket, NETLINK_NO_ENOBUFS, &on, sizeof(on));
	return socket;
}

static struct nlmsghdr *begin(struct request *request, uint16_t type, uint8_t command,
			      uint16_t flags)
{
	struct genlmsghdr *genl;

	*request = (struct request){};
	request->header = mnl_nlmsg_put_header(request->buffer);
	request->header->nlmsg_type = type;
	request->header->nlmsg_flags = NLM_F_REQUEST | flags;
	genl = mnl_nlmsg_put_extra_header(request->header, sizeof(*genl));
	genl->cmd = command;
	genl->version = PERFGROUP_FAMILY_VERSION;
	return request->header;
}

static int on_error(const struct nlmsghdr *header, void *data)
{
	const struct nlmsgerr *error = mnl_nlmsg_get_payload(header);
	const struct nlattr *attr;

	mnl_attr_for_each(attr, header, sizeof(*error)) {
		if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG)
			refusal = xstrdup(mnl_attr_get_str(attr));
	}
	errno = -error->error;
	return errno ? MNL_CB_ERROR : MNL_CB_STOP;
}

static int on_done(const struct nlmsghdr *header, void *data)
{
	return MNL_CB_STOP;
}

/* Returns 0 or a negative errno. Samples that arrive meanwhile go to @reply too. */
static int transact(struct mnl_socket *socket, const struct request *request, mnl_cb_t reply,
		    void *data)
{
	static mnl_cb_t controls[] = { [NLMSG_ERROR] = on_error, [NLMSG_DONE] = on_done };
	static uint32_t buffer[PERFGROUP_MAX_DATAGRAM / sizeof(uint32_t)];
	ssize_t ret = mnl_socket_sendto(socket, request->header, request->header->nlmsg_len);

	refusal = NULL;
	while (ret > 0) {
		ret = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));
		if (ret > 0)
			ret = mnl_cb_run2(buffer, ret, 0, 0, reply, data, controls,
					  ARRAY_SIZE(controls));
	}
	return ret ? -errno : 0;
}

static int ask(const struct request *request, mnl_cb_t reply, void *data)
{
	struct mnl_socket *socket = open_socket();
	int error = transact(socket, request, reply, data);

	mnl_socket_close(socket);
	return error;
}

static int on_family(const struct nlmsghdr *header, void *data)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, header, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
			family = mnl_attr_get_u16(attr);
	}
	return MNL_CB_OK;
}

bool netlink_family_exists(void)
{
	struct request request;

	if (!family) {
		mnl_attr_put_strz(begin(&request, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_ACK),
				  CTRL_ATTR_FAMILY_NAME, PERFGROUP_FAMILY_NAME);
		ask(&request, on_family, NULL);
	}
	return family;
}

static struct nlmsghdr *begin_ours(struct request *request, uint8_t command, uint16_t flags)
{
	if (!netlink_family_exists())
		die("the module's netlink family is only in the host's network namespace: run perfgroup there");
	return begin(request, family, command, flags);
}

static int on_kept(const struct nlmsghdr *header, void *data)
{
	struct kept_list *list = data;
	struct kept *kept = APPEND(list->kept, list->nr);
	const struct nlattr *attr;

	mnl_attr_for_each(attr, header, GENL_HDRLEN) {
		size_t size = mnl_attr_get_payload_len(attr);
		const char *payload = mnl_attr_get_payload(attr);

		switch (mnl_attr_get_type(attr)) {
		case PERFGROUP_A_NAME:
			kept->name = xstrdup(payload);
			break;
		case PERFGROUP_A_IDS:
			kept->ids = memcpy(xalloc(size), payload, size);
			kept->nr_ids = size / sizeof(*kept->ids);
			break;
		case PERFGROUP_A_DESCRIPTION:
			kept->description = xstrndup(payload, size);
			kept->description_size = size;
			break;
		case PERFGROUP_A_OWNER:
			kept->owner = mnl_attr_get_u32(attr);
			break;
		case PERFGROUP_A_READERS:
			kept->readers = mnl_attr_get_u32(attr);
			kept->has_readers = true;
			break;
		case PERFGROUP_A_CREATED:
			kept->created = mnl_attr_get_u64(attr);
			break;
		}
	}
	return MNL_CB_OK;
}

struct kept_list netlink_list(void)
{
	struct kept_list list;
	struct request request;
	int error;

	begin_ours(&request, PERFGROUP_CMD_GET, NLM_F_DUMP);
	/* EINTR: the list changed under the dump. */
	do {
		list = (struct kept_list){};
		error = ask(&request, on_kept, &list);
	} while (error == -EINTR);
	if (error)
		die("cannot list the kept groups: %s", refusal ?: strerror(-error));
	return list;
}

struct kept netlink_get(const char *name)
{
	struct kept_list list = {};
	struct request request;
	int error = -ENOENT;

	begin_ours(&request, PERFGROUP_CMD_GET, NLM_F_ACK);
	if (strlen(name) < PERFGROUP_NAME_SIZE) {
		mnl_attr_put_strz(request.header, PERFGROUP_A_NAME, name);
		error = ask(&request, on_kept, &list);
	}
	if (error == -ENOENT)
		die("there is no kept group '%s'; 'perfgroup list' shows them", name);
	if (error || !list.nr)
		die("cannot look up '%s': %s", name, refusal ?: strerror(-error));
	return list.kept[0];
}

/* Room for a third of a second of whole samples; of steps that is several seconds. */
static void size_buffer(struct mnl_socket *socket, const struct layout *layout)
{
	uint64_t tick = layout->nr_groups * sizeof(struct perfgroup_sample) +
			layout->nr_events * sizeof(struct perfgroup_value);
	uint64_t bytes = layout->split || !layout->interval ? BUSY_BUFFER : MIN_BUFFER;
	int half;

	if (layout->interval)
		bytes = max_u64(bytes,
				tick * get_nprocs() * (4 + NS_PER_SEC / 3 / layout->interval));
	bytes += layout->nr_groups * 16384;
	/* The kernel doubles it. Without CAP_NET_ADMIN, net.core.rmem_max is the limit. */
	half = (int)(min_u64(bytes, MAX_BUFFER) / 2);
	if (setsockopt(mnl_socket_get_fd(socket), SOL_SOCKET, SO_RCVBUFFORCE, &half, sizeof(half)))
		setsockopt(mnl_socket_get_fd(socket), SOL_SOCKET, SO_RCVBUF, &half, sizeof(half));
}

/* Samples that come before the last acknowledgement are dropped: take the baseline after. */
struct mnl_socket *netlink_subscribe(const struct layout *layout)
{
	struct mnl_socket *socket = open_socket();
	struct request request;

	size_buffer(socket, layout);
	for (size_t i = 0; i < layout->nr_groups; i++) {
		int error;

		mnl_attr_put_u32(begin_ours(&request, PERFGROUP_CMD_SUBSCRIBE, NLM_F_ACK),
				 PERFGROUP_A_ID, layout->groups[i].id);
		error = transact(socket, &request, NULL, NULL);
		if (error)
			die("cannot subscribe: %s", refusal ?: strerror(-error));
	}
	return socket;
}
