// SPDX-License-Identifier: GPL-2.0-only
/*
 * The generic netlink family: subscribing, and listing kept groups. Its handlers must not wait
 * for anything, so they leave each request to api/inbox.c.
 */
#include <linux/module.h>
#include <net/sock.h>

#include "api/device.h"
#include "api/inbox.h"
#include "api/kept.h"
#include "api/netlink.h"

#define KEPT_MESSAGE_EXTRA 256

static const struct nla_policy id_policy[PERFGROUP_A_ID + 1] = {
	[PERFGROUP_A_ID] = { .type = NLA_U32 },
};

static const struct nla_policy subscribe_policy[PERFGROUP_A_ACCEPTS + 1] = {
	[PERFGROUP_A_ID] = { .type = NLA_U32 },
	[PERFGROUP_A_EVERY] = NLA_POLICY_MIN(NLA_U32, 1),
	[PERFGROUP_A_ACCEPTS] = { .type = NLA_U32 },
};

static const struct nla_policy name_policy[PERFGROUP_A_OFFSET + 1] = {
	[PERFGROUP_A_NAME] = { .type = NLA_NUL_STRING, .len = PERFGROUP_NAME_SIZE - 1 },
	[PERFGROUP_A_OFFSET] = { .type = NLA_U32 },
};

/* The bytes of a description that one message holds. */
struct part {
	u32 start;
	u32 size;
};

static int family_explain(const struct pg_caller *caller, struct netlink_ext_ack *extack, int error)
{
	switch (error) {
	case -EPERM:
		if (caller->lacks_device)
			NL_SET_ERR_MSG(
				extack,
				"needs CAP_PERFMON, or in a container to be among the group's readers and have " PERFGROUP_DEVICE
				" open");
		else
			NL_SET_ERR_MSG(extack,
				       "needs CAP_PERFMON, or to be among the group's readers");
		break;
	case -ENOENT:
		NL_SET_ERR_MSG(extack, "no such group");
		break;
	case -EEXIST:
		NL_SET_ERR_MSG(extack, "this socket is subscribed already");
		break;
	case -ENOTCONN:
		NL_SET_ERR_MSG(extack, "this socket is not subscribed");
		break;
	case -EDQUOT:
		if (caller->user)
			NL_SET_ERR_MSG(
				extack,
				"more subscribers than this user's share of max_subscribers");
		else
			NL_SET_ERR_MSG(extack, "more subscribers than max_subscribers");
		break;
	case -ENOMEM:
		NL_SET_ERR_MSG(extack,
			       "out of memory, or groups would hold more than max_memory_mb");
		break;
	case -EXDEV:
		NL_SET_ERR_MSG(extack, "the group's thread ids are of another pid namespace");
		break;
	case -ERANGE:
		NL_SET_ERR_MSG(extack,
			       "every Nth tick needs an interval, and must come within a day");
		break;
	}
	return error;
}

static struct nlattr *family_find(const struct pg_message *message, int type)
{
	return nlmsg_find_attr(message->header, GENL_HDRLEN, type);
}

static u32 family_get_u32(const struct pg_message *message, int type, u32 otherwise)
{
	const struct nlattr *attr = family_find(message, type);

	return attr ? nla_get_u32(attr) : otherwise;
}

static void family_check_device(struct pg_caller *caller)
{
	caller->lacks_device = !pg_device_is_given(sock_net(caller->request->sk));
}

static int family_subscribe(struct pg_group *group, const struct pg_message *message)
{
	const struct pg_subscription request = {
		.sock = NETLINK_CB(message->caller.request).sk,
		.port = NETLINK_CB(message->caller.request).portid,
		.user = message->caller.user,
		.every = family_get_u32(message, PERFGROUP_A_EVERY, 1),
		.accepts = family_get_u32(message, PERFGROUP_A_ACCEPTS, 0),
	};

	return pg_registry_check_namespace(group) ?: pg_group_subscribe(group, &request);
}

static int family_change_subscription(struct pg_message *message, struct netlink_ext_ack *extack)
{
	const struct genlmsghdr *header = nlmsg_data(message->header);
	struct pg_caller *caller = &message->caller;
	struct pg_group *group;
	int ret;

	family_check_device(caller);
	group = pg_registry_lock(caller, family_get_u32(message, PERFGROUP_A_ID, 0), true);
	if (IS_ERR(group))
		return family_explain(caller, extack, PTR_ERR(group));
	if (header->cmd == PERFGROUP_CMD_UNSUBSCRIBE)
		ret = pg_group_unsubscribe(group, NETLINK_CB(caller->request).sk);
	else
		ret = family_subscribe(group, message);
	pg_registry_unlock(group);
	return family_explain(caller, extack, ret);
}

/*
 * A long description comes only to a request with an @offset: a reader that knows nothing of
 * parts would take one for all.
 */
static struct part family_choose_part(const struct pg_kept *kept, const struct nlattr *offset)
{
	u32 start = offset ? min(nla_get_u32(offset), kept->description_size) : 0;
	u32 size = min_t(u32, kept->description_size - start, PERFGROUP_MAX_DESCRIPTION);

	return (struct part){ start, offset || size == kept->description_size ? size : 0 };
}

/* Returns the message's header, or NULL if there is no room for it. */
static void *family_put_kept(struct sk_buff *skb, const struct pg_kept *kept, struct part part,
			     u32 port, u32 seq, int flags)
{
	void *header = genlmsg_put(skb, port, seq, &pg_family, flags, PERFGROUP_CMD_GET);
	struct user_namespace *ns = current_user_ns();

	if (!header)
		return NULL;
	if (nla_put_string(skb, PERFGROUP_A_NAME, kept->name) ||
	    nla_put(skb, PERFGROUP_A_IDS, kept->nr_ids * sizeof(u32), kept->ids) ||
	    nla_put(skb, PERFGROUP_A_DESCRIPTION, part.size, kept->description + part.start) ||
	    (kept->description_size > PERFGROUP_MAX_DESCRIPTION &&
	     nla_put_u32(skb, PERFGROUP_A_DESCRIPTION_SIZE, kept->description_size)) ||
	    nla_put_u32(skb, PERFGROUP_A_OWNER, from_kuid_munged(ns, kept->maker)) ||
	    nla_put_u64_64bit(skb, PERFGROUP_A_CREATED, kept->created, PERFGROUP_A_PAD) ||
	    (gid_valid(kept->readers) &&
	     nla_put_u32(skb, PERFGROUP_A_READERS, from_kgid_munged(ns, kept->readers)))) {
		genlmsg_cancel(skb, header);
		return NULL;
	}
	genlmsg_end(skb, header);
	return header;
}

static int family_reply_kept(const struct pg_message *message, const struct pg_kept *kept)
{
	struct part part = family_choose_part(kept, family_find(message, PERFGROUP_A_OFFSET));
	struct sk_buff *request = message->caller.request;
	u32 port = NETLINK_CB(request).portid;
	struct sk_buff *reply = genlmsg_new(
		part.size + kept->nr_ids * sizeof(u32) + KEPT_MESSAGE_EXTRA, PG_GFP_BRIEF);

	if (!reply)
		return -ENOMEM;
	if (!family_put_kept(reply, kept, part, port, message->header->nlmsg_seq, 0)) {
		nlmsg_free(reply);
		return -EMSGSIZE;
	}
	return nlmsg_unicast(request->sk, reply, port);
}

static int family_get(struct pg_message *message, struct netlink_ext_ack *extack)
{
	struct pg_caller *caller = &message->caller;
	struct pg_kept *kept;
	int ret;

	family_check_device(caller);
	mutex_lock(&pg_kept_lock);
	kept = pg_kept_find(nla_data(family_find(message, PERFGROUP_A_NAME)));
	/* Outsiders do not learn whether the name exists. */
	if (!pg_kept_is_visible(kept, caller))
		ret = -EPERM;
	else
		ret = kept ? family_reply_kept(message, kept) : -ENOENT;
	mutex_unlock(&pg_kept_lock);
	return family_explain(caller, extack, ret);
}

static int family_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct pg_caller caller = { .request = cb->skb };
	struct pg_kept *kept;
	long index = 0;

	family_check_device(&caller);
	mutex_lock(&pg_kept_lock);
	cb->seq = pg_kept_generation;
	list_for_each_entry(kept, &pg_kept_list, node) {
		if (index >= cb->args[0] && pg_kept_is_visible(kept, &caller)) {
			void *header = family_put_kept(skb, kept, family_choose_part(kept, NULL),
						       NETLINK_CB(cb->skb).portid,
						       cb->nlh->nlmsg_seq, NLM_F_MULTI);

			if (!header)
				break;
			genl_dump_check_consistent(cb, header);
		}
		index++;
	}
	mutex_unlock(&pg_kept_lock);
	cb->args[0] = index;
	return skb->len;
}

static int family_start_dump(struct pg_message *message, struct netlink_ext_ack *extack)
{
	struct sk_buff *request = message->caller.request;
	struct netlink_dump_control control = {
		.dump = family_dump,
		.min_dump_alloc = PERFGROUP_MAX_DESCRIPTION +
				  PERFGROUP_MAX_KEPT_GROUPS * sizeof(u32) + KEPT_MESSAGE_EXTRA,
	};

	return netlink_dump_start(request->sk, request, message->header, &control);
}

static int family_on_request(struct sk_buff *skb, struct genl_info *info)
{
	bool is_get = info->genlhdr->cmd == PERFGROUP_CMD_GET;
	const struct pg_message message = {
		.caller.request = skb,
		.header = info->nlhdr,
		.answer = is_get ? family_get : family_change_subscription,
	};

	if (GENL_REQ_ATTR_CHECK(info, is_get ? PERFGROUP_A_NAME : PERFGROUP_A_ID)) {
		GENL_SET_ERR_MSG(info, "the group's id or name is missing");
		return -EINVAL;
	}
	return pg_inbox_add(&message);
}

/* Generic netlink gives up its own dump, since this never returns 0. */
static int family_on_dump(struct netlink_callback *cb)
{
	const struct pg_message message = {
		.caller.request = cb->skb,
		.header = cb->nlh,
		.answer = family_start_dump,
	};

	return pg_inbox_add(&message);
}

static const struct genl_ops operations[] = {
	{
		.cmd = PERFGROUP_CMD_SUBSCRIBE,
		.doit = family_on_request,
		.policy = subscribe_policy,
		.maxattr = ARRAY_SIZE(subscribe_policy) - 1,
	},
	{
		.cmd = PERFGROUP_CMD_UNSUBSCRIBE,
		.doit = family_on_request,
		.policy = id_policy,
		.maxattr = ARRAY_SIZE(id_policy) - 1,
	},
	{
		.cmd = PERFGROUP_CMD_GET,
		.doit = family_on_request,
		.start = family_on_dump,
		.dumpit = family_dump,
		.policy = name_policy,
		.maxattr = ARRAY_SIZE(name_policy) - 1,
	},
};

/* It is in every network namespace. Rights are still those of the initial user namespace. */
struct genl_family pg_family __ro_after_init = {
	.name = PERFGROUP_FAMILY_NAME,
	.version = PERFGROUP_FAMILY_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
};
