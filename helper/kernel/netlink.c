// SPDX-License-Identifier: LGPL-2.1-or-later
/* Requests to the module's generic netlink family. */
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <sys/sysinfo.h>

#include "kernel/netlink.h"

#define MIN_BUFFER (256 << 10)
#define BUSY_BUFFER (16 << 20)
#define MAX_BUFFER (256 << 20)

/* How often to ask for a subscription whose acknowledgement finds the socket full. */
#define SUBSCRIBE_TRIES 100

/* The threads or cgroups of a busy host, and the usual size of a name with its attribute. */
#define BUSY_ACCOUNTS 10000
#define NAME_BYTES 128

/* A request, and what its replies have brought. */
struct exchange {
	_Alignas(struct nlmsghdr) char buffer[256];
	struct context *ctx;
	struct nlmsghdr *header;
	const char *refusal; /* the kernel's words, if it refused */
	struct kept_list list;
};

struct subscription {
	struct context *ctx;
	struct mnl_socket *socket;
	uint32_t every;
};

static struct mnl_socket *netlink_open(struct context *ctx)
{
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC | SOCK_NONBLOCK);
	int on = 1;

	if (!socket || mnl_socket_bind(socket, 0, MNL_SOCKET_AUTOPID)) {
		ctx_fail(ctx, -errno, "cannot open a generic netlink socket: %m");
		if (socket)
			mnl_socket_close(socket);
		return NULL;
	}
	mnl_socket_setsockopt(socket, NETLINK_EXT_ACK, &on, sizeof(on));
	mnl_socket_setsockopt(socket, NETLINK_CAP_ACK, &on, sizeof(on));
	mnl_socket_setsockopt(socket, NETLINK_NO_ENOBUFS, &on, sizeof(on));
	return socket;
}

static void exchange_begin(struct context *ctx, struct exchange *exchange, uint16_t type,
			   uint8_t command, uint16_t flags)
{
	struct genlmsghdr *genl;

	*exchange = (struct exchange){ .ctx = ctx };
	exchange->header = mnl_nlmsg_put_header(exchange->buffer);
	exchange->header->nlmsg_type = type;
	exchange->header->nlmsg_flags = NLM_F_REQUEST | flags;
	genl = mnl_nlmsg_put_extra_header(exchange->header, sizeof(*genl));
	genl->cmd = command;
	genl->version = PERFGROUP_FAMILY_VERSION;
}

static int on_error(const struct nlmsghdr *header, void *data)
{
	const struct nlmsgerr *error = mnl_nlmsg_get_payload(header);
	struct exchange *exchange = data;
	const struct nlattr *attr;

	mnl_attr_for_each(attr, header, sizeof(*error)) {
		if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG)
			exchange->refusal = ctx_strdup(exchange->ctx, mnl_attr_get_str(attr));
	}
	errno = -error->error;
	return errno ? MNL_CB_ERROR : MNL_CB_STOP;
}

static int on_done(const struct nlmsghdr *header, void *data)
{
	return MNL_CB_STOP;
}

/*
 * Sends the request and passes each reply to @reply. The kernel answers before the send returns,
 * and drops what a full socket has no room for, so this never waits. Samples may keep coming, so
 * it receives at most @most bytes.
 *
 * Returns 0 or a negative errno, which is -EAGAIN if the acknowledgement or a dump's end is lost.
 */
static int exchange_run_on(struct exchange *exchange, struct mnl_socket *socket, mnl_cb_t reply,
			   size_t most)
{
	mnl_cb_t controls[] = { [NLMSG_ERROR] = on_error, [NLMSG_DONE] = on_done };
	uint32_t buffer[PERFGROUP_MAX_DATAGRAM / sizeof(uint32_t)];
	ssize_t ret;

	if (ctx_error(exchange->ctx))
		return ctx_error(exchange->ctx);
	ret = mnl_socket_sendto(socket, exchange->header, exchange->header->nlmsg_len);
	for (size_t received = 0; ret > 0;) {
		if (received > most)
			return -EAGAIN;
		ret = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));
		if (ret <= 0)
			break;
		received += ret;
		ret = mnl_cb_run2(buffer, ret, 0, 0, reply, exchange, controls,
				  ARRAY_SIZE(controls));
		if (ret > 0 && !(exchange->header->nlmsg_flags & (NLM_F_ACK | NLM_F_DUMP)))
			return 0;
	}
	return ret ? -errno : 0;
}

/* The same, on a socket of its own. A request that has one reply needs no acknowledgement. */
static int exchange_run(struct exchange *exchange, mnl_cb_t reply)
{
	struct mnl_socket *socket = netlink_open(exchange->ctx);
	int error = exchange_run_on(exchange, socket, reply, SIZE_MAX);

	if (socket)
		mnl_socket_close(socket);
	return error;
}

static const char *exchange_explain(const struct exchange *exchange, int error)
{
	return exchange->refusal ?: strerror(-error);
}

static int on_family(const struct nlmsghdr *header, void *data)
{
	struct exchange *exchange = data;
	const struct nlattr *attr;

	mnl_attr_for_each(attr, header, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
			exchange->ctx->family = mnl_attr_get_u16(attr);
	}
	return MNL_CB_OK;
}

/**
 * netlink_family_exists() - look the family up, which makes the kernel load the module
 */
bool netlink_family_exists(struct context *ctx)
{
	struct exchange exchange;

	if (!ctx->family) {
		exchange_begin(ctx, &exchange, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, 0);
		mnl_attr_put_strz(exchange.header, CTRL_ATTR_FAMILY_NAME, PERFGROUP_FAMILY_NAME);
		exchange_run(&exchange, on_family);
	}
	return ctx->family;
}

static void exchange_begin_ours(struct context *ctx, struct exchange *exchange, uint8_t command,
				uint16_t flags)
{
	if (!netlink_family_exists(ctx))
		ctx_fail(
			ctx, -ENETUNREACH,
			"the loaded module has its netlink family only in the host's network namespace: run perfgroup there, or load a newer module");
	exchange_begin(ctx, exchange, ctx->family, command, flags);
}

static int on_kept(const struct nlmsghdr *header, void *data)
{
	struct exchange *exchange = data;
	struct context *ctx = exchange->ctx;
	struct kept *kept = APPEND(ctx, exchange->list.kept, exchange->list.nr);
	const struct nlattr *attr;

	if (!kept)
		return MNL_CB_ERROR;
	mnl_attr_for_each(attr, header, GENL_HDRLEN) {
		size_t size = mnl_attr_get_payload_len(attr);
		const char *payload = mnl_attr_get_payload(attr);

		switch (mnl_attr_get_type(attr)) {
		case PERFGROUP_A_NAME:
			kept->name = ctx_strdup(ctx, payload);
			break;
		case PERFGROUP_A_IDS:
			kept->ids = ctx_alloc(ctx, size);
			if (!kept->ids)
				return MNL_CB_ERROR;
			memcpy(kept->ids, payload, size);
			kept->nr_ids = size / sizeof(*kept->ids);
			break;
		case PERFGROUP_A_DESCRIPTION:
			kept->description = ctx_alloc(ctx, size + 1);
			if (!kept->description)
				return MNL_CB_ERROR;
			memcpy(kept->description, payload, size);
			kept->description_size = size;
			break;
		case PERFGROUP_A_DESCRIPTION_SIZE:
			kept->long_size = mnl_attr_get_u32(attr);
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

/*
 * Fetches a long description, part by part. Returns 0 or a negative errno, which is -EINTR if the
 * name has gone, or has passed to other groups.
 */
static int kept_fetch_description(struct context *ctx, struct kept *kept)
{
	struct strbuf text = STRBUF(ctx);

	while (text.length < kept->long_size) {
		struct exchange exchange;
		const struct kept *part;
		int error;

		exchange_begin_ours(ctx, &exchange, PERFGROUP_CMD_GET, 0);
		mnl_attr_put_strz(exchange.header, PERFGROUP_A_NAME, kept->name);
		mnl_attr_put_u32(exchange.header, PERFGROUP_A_OFFSET, text.length);
		error = exchange_run(&exchange, on_kept);
		/* A mere reader gets EPERM for a name that does not exist. */
		if (error)
			return error == -ENOENT || error == -EPERM ? -EINTR : error;
		part = exchange.list.kept;
		if (*part->ids != *kept->ids)
			return -EINTR;
		strbuf_add(&text, part->description, part->description_size);
		ctx_release(part->description);
		kept->description_size = text.length;
		kept->description = strbuf_finish(&text);
	}
	return ctx_error(ctx);
}

/* Sends a PERFGROUP_CMD_GET, and completes the descriptions. -EINTR means that the list changed. */
static int exchange_run_get(struct exchange *exchange)
{
	int error = exchange_run(exchange, on_kept);

	for (size_t i = 0; !error && i < exchange->list.nr; i++)
		error = kept_fetch_description(exchange->ctx, &exchange->list.kept[i]);
	return error;
}

/**
 * netlink_list() - the kept groups that the caller may see
 *
 * Return: 0 or a negative errno.
 */
int netlink_list(struct context *ctx, struct kept_list *list)
{
	struct exchange exchange;
	int error;

	do {
		exchange_begin_ours(ctx, &exchange, PERFGROUP_CMD_GET, NLM_F_DUMP);
		error = exchange_run_get(&exchange);
	} while (error == -EINTR && !ctx_error(ctx));
	if (error)
		return ctx_fail(ctx, error, "cannot list the kept groups: %s",
				exchange_explain(&exchange, error));
	*list = exchange.list;
	return ctx_error(ctx);
}

/**
 * netlink_get() - look up the groups that are kept under @name
 *
 * Return: 0 or a negative errno.
 */
int netlink_get(struct context *ctx, const char *name, struct kept *kept)
{
	struct exchange exchange;
	int error = -ENOENT;

	do {
		exchange_begin_ours(ctx, &exchange, PERFGROUP_CMD_GET, 0);
		if (strlen(name) >= PERFGROUP_NAME_SIZE)
			break;
		mnl_attr_put_strz(exchange.header, PERFGROUP_A_NAME, name);
		error = exchange_run_get(&exchange);
	} while (error == -EINTR && !ctx_error(ctx));
	if (error == -ENOENT)
		return ctx_fail_as(ctx, error, MSG_UNKNOWN_KEPT, "there is no kept group '%s'",
				   name);
	if (error || !exchange.list.nr)
		return ctx_fail(ctx, error, "cannot look up '%s': %s", name,
				exchange_explain(&exchange, error));
	*kept = exchange.list.kept[0];
	return ctx_error(ctx);
}

/*
 * Makes room for a third of a second of full samples, or several seconds of their short form,
 * and for four ticks of a busy split. It is a limit: only what waits takes memory.
 */
static void netlink_size_buffer(struct mnl_socket *socket, const struct description *desc)
{
	uint64_t tick = desc->nr_groups * sizeof(struct perfgroup_sample) +
			desc->nr_events * sizeof(struct perfgroup_value);
	uint64_t bytes = desc->split || !desc->interval ? BUSY_BUFFER : MIN_BUFFER;
	int half;

	if (desc->interval)
		bytes = max_u64(bytes, tick * get_nprocs() * (4 + NS_PER_SEC / 3 / desc->interval));
	if (desc->split)
		bytes = max_u64(bytes, (tick + desc->nr_groups * NAME_BYTES) * 4 * BUSY_ACCOUNTS);
	bytes += desc->nr_groups * 16384;
	/* The kernel doubles it. Without CAP_NET_ADMIN, net.core.rmem_max is the limit. */
	half = (int)(min_u64(bytes, MAX_BUFFER) / 2);
	if (setsockopt(mnl_socket_get_fd(socket), SOL_SOCKET, SO_RCVBUFFORCE, &half, sizeof(half)))
		setsockopt(mnl_socket_get_fd(socket), SOL_SOCKET, SO_RCVBUF, &half, sizeof(half));
}

/*
 * The samples of earlier groups can fill the socket while we are held up. Looking for a lost
 * acknowledgement makes room again, and asking once more tells what became of the request.
 */
static int exchange_run_subscribe(struct exchange *exchange, struct mnl_socket *socket)
{
	socklen_t length = sizeof(int);
	int room = MAX_BUFFER;

	getsockopt(mnl_socket_get_fd(socket), SOL_SOCKET, SO_RCVBUF, &room, &length);
	for (int try = 0; try < SUBSCRIBE_TRIES; try++) {
		int error = exchange_run_on(exchange, socket, NULL,
					    (size_t)room + PERFGROUP_MAX_DATAGRAM);

		if (error != -EAGAIN)
			return try && error == -EEXIST ? 0 : error;
	}
	return -ENOBUFS;
}

/**
 * netlink_subscribe() - ask for the samples of all the groups in @desc
 * @every: above 1, the module sends the stream of groups with that many times the interval, and
 *	@desc has that interval already. It needs subscription_rebase().
 *
 * Samples that arrive during this call are dropped, so read the baseline after it.
 *
 * Return: the subscription, or NULL with the failure recorded.
 */
struct subscription *netlink_subscribe(struct context *ctx, const struct description *desc,
				       uint32_t every)
{
	struct subscription *subscription = ctx_alloc(ctx, sizeof(*subscription));
	struct exchange exchange;

	if (!subscription)
		return NULL;
	*subscription = (struct subscription){ ctx, netlink_open(ctx), every };
	if (subscription->socket)
		netlink_size_buffer(subscription->socket, desc);
	for (size_t i = 0; i < desc->nr_groups && !ctx_error(ctx); i++) {
		int error;

		exchange_begin_ours(ctx, &exchange, PERFGROUP_CMD_SUBSCRIBE, NLM_F_ACK);
		mnl_attr_put_u32(exchange.header, PERFGROUP_A_ID, desc->groups[i].id);
		if (every > 1)
			mnl_attr_put_u32(exchange.header, PERFGROUP_A_EVERY, every);
		if (desc->groups[i].sampled)
			mnl_attr_put_u32(exchange.header, PERFGROUP_A_ACCEPTS,
					 PERFGROUP_FORM_OVERFLOW_STEPS);
		else if (desc->compact)
			mnl_attr_put_u32(exchange.header, PERFGROUP_A_ACCEPTS,
					 PERFGROUP_FORM_COMPACT);
		error = exchange_run_subscribe(&exchange, subscription->socket);
		if (error)
			ctx_fail(ctx, error, "cannot subscribe: %s",
				 exchange_explain(&exchange, error));
	}
	if (!ctx_error(ctx))
		return subscription;
	subscription_close(subscription);
	return NULL;
}

/**
 * subscription_rebase() - make the samples of a read fit a subscription, which may be NULL
 *
 * One to every Nth tick counts its own samples and missed ticks, from zero.
 */
void subscription_rebase(const struct subscription *subscription, void *samples, size_t size)
{
	struct perfgroup_sample *sample;

	for (size_t at = 0; subscription && subscription->every > 1 && at < size;
	     at += sample->size) {
		sample = (void *)((char *)samples + at);
		sample->seq = 0;
		sample->missed = 0;
	}
}

/**
 * subscription_fd() - a descriptor that is readable while a datagram waits
 */
int subscription_fd(const struct subscription *subscription)
{
	return mnl_socket_get_fd(subscription->socket);
}

/**
 * subscription_receive() - take one datagram, without waiting
 * @buffer: room for PERFGROUP_MAX_DATAGRAM bytes
 *
 * Return: its size, 0 if there is none, or a negative errno.
 */
ssize_t subscription_receive(struct subscription *subscription, void *buffer)
{
	for (;;) {
		struct sockaddr_nl sender = {};
		socklen_t length = sizeof(sender);
		ssize_t size = recvfrom(subscription_fd(subscription), buffer,
					PERFGROUP_MAX_DATAGRAM, MSG_DONTWAIT,
					(struct sockaddr *)&sender, &length);

		if (size < 0 && errno != EAGAIN && errno != EINTR)
			return ctx_fail(subscription->ctx, -errno, "cannot receive samples: %m");
		if (size <= 0)
			return 0;
		/* Only the kernel's datagrams count, and its port is 0. */
		if (!sender.nl_pid)
			return size;
	}
}

/**
 * subscription_close() - end a subscription, which may be NULL
 */
void subscription_close(struct subscription *subscription)
{
	if (subscription && subscription->socket)
		mnl_socket_close(subscription->socket);
	ctx_release(subscription);
}
