// SPDX-License-Identifier: GPL-2.0-only
/* The generic netlink family: subscribing, and listing kept groups. */
#include <linux/module.h>

#include "api/kept.h"
#include "api/netlink.h"

#define KEPT_MESSAGE_EXTRA 256

static const struct nla_policy id_policy[PERFGROUP_A_ID + 1] = {
	[PERFGROUP_A_ID] = { .type = NLA_U32 },
};

static const struct nla_policy subscribe_policy[PERFGROUP_A_EVERY + 1] = {
	[PERFGROUP_A_ID] = { .type = NLA_U32 },
	[PERFGROUP_A_EVERY] = NLA_POLICY_MIN(NLA_U32, 1),
};

static const struct nla_policy name_policy[PERFGROUP_A_NAME + 1] = {
	[PERFGROUP_A_NAME] = { .type = NLA_NUL_STRING, .len = PERFGROUP_NAME_SIZE - 1 },
};

static int family_explain(struct genl_info *info, int error)
{
	switch (error) {
	case -EPERM:
		GENL_SET_ERR_MSG(info, "needs CAP_PERFMON, or to be among the group's readers");
		break;
	case -ENOENT:
		GENL_SET_ERR_MSG(info, "no such group");
		break;
	case -EEXIST:
		GENL_SET_ERR_MSG(info, "this socket is subscribed already");
		break;
	case -ENOTCONN:
		GENL_SET_ERR_MSG(info, "this socket is not subscribed");
		break;
	case -EDQUOT:
		GENL_SET_ERR_MSG(info, "more subscribers than max_subscribers");
		break;
	case -ENOMEM:
		GENL_SET_ERR_MSG(info,
				 "out of memory, or groups would hold more than max_memory_mb");
		break;
	case -EXDEV:
		GENL_SET_ERR_MSG(info, "the group's thread ids are of another pid namespace");
		break;
	case -ERANGE:
		GENL_SET_ERR_MSG(info,
				 "every Nth tick needs an interval, and must come within a day");
		break;
	case -EINVAL:
		GENL_SET_ERR_MSG(info, "the group's id or name is missing");
		break;
	}
	return error;
}

static u32 family_get_every(struct genl_info *info)
{
	return info->attrs[PERFGROUP_A_EVERY] ? nla_get_u32(info->attrs[PERFGROUP_A_EVERY]) : 1;
}

static int family_change_subscription(struct sk_buff *skb, struct genl_info *info)
{
	struct pg_caller caller = { .request = skb };
	struct sock *sock = NETLINK_CB(skb).sk;
	struct pg_group *group;
	int ret;

	if (GENL_REQ_ATTR_CHECK(info, PERFGROUP_A_ID))
		return family_explain(info, -EINVAL);
	group = pg_registry_lock(&caller, nla_get_u32(info->attrs[PERFGROUP_A_ID]), true);
	if (IS_ERR(group))
		return family_explain(info, PTR_ERR(group));
	if (info->genlhdr->cmd == PERFGROUP_CMD_UNSUBSCRIBE)
		ret = pg_group_unsubscribe(group, sock);
	else
		ret = pg_registry_check_namespace(group) ?:
			      pg_group_subscribe(group, sock, info->snd_portid,
						 family_get_every(info));
	pg_registry_unlock(group);
	return family_explain(info, ret);
}

/* Returns the message's header, or NULL if there is no room for it. */
static void *family_put_kept(struct sk_buff *skb, const struct pg_kept *kept, u32 port, u32 seq,
			     int flags)
{
	void *header = genlmsg_put(skb, port, seq, &pg_family, flags, PERFGROUP_CMD_GET);
	struct user_namespace *ns = current_user_ns();

	if (!header)
		return NULL;
	if (nla_put_string(skb, PERFGROUP_A_NAME, kept->name) ||
	    nla_put(skb, PERFGROUP_A_IDS, kept->nr_ids * sizeof(u32), kept->ids) ||
	    nla_put(skb, PERFGROUP_A_DESCRIPTION, kept->description_size, kept->description) ||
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

static int family_reply_kept(struct genl_info *info, const struct pg_kept *kept)
{
	struct sk_buff *reply = genlmsg_new(kept->description_size + kept->nr_ids * sizeof(u32) +
						    KEPT_MESSAGE_EXTRA,
					    PG_GFP_BRIEF);

	if (!reply)
		return -ENOMEM;
	if (!family_put_kept(reply, kept, info->snd_portid, info->snd_seq, 0)) {
		nlmsg_free(reply);
		return -EMSGSIZE;
	}
	return genlmsg_reply(reply, info);
}

static int family_get(struct sk_buff *skb, struct genl_info *info)
{
	struct pg_caller caller = { .request = skb };
	struct pg_kept *kept;
	int ret;

	if (GENL_REQ_ATTR_CHECK(info, PERFGROUP_A_NAME))
		return family_explain(info, -EINVAL);
	mutex_lock(&pg_kept_lock);
	kept = pg_kept_find(nla_data(info->attrs[PERFGROUP_A_NAME]));
	/* Outsiders do not learn whether the name exists. */
	if (!pg_kept_is_visible(kept, &caller))
		ret = -EPERM;
	else
		ret = kept ? family_reply_kept(info, kept) : -ENOENT;
	mutex_unlock(&pg_kept_lock);
	return family_explain(info, ret);
}

static int family_dump_start(struct netlink_callback *cb)
{
	cb->min_dump_alloc = PERFGROUP_MAX_DESCRIPTION + PERFGROUP_MAX_KEPT_GROUPS * sizeof(u32) +
			     KEPT_MESSAGE_EXTRA;
	return 0;
}

static int family_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct pg_caller caller = { .request = cb->skb };
	struct pg_kept *kept;
	long index = 0;

	mutex_lock(&pg_kept_lock);
	cb->seq = pg_kept_generation;
	list_for_each_entry(kept, &pg_kept_list, node) {
		if (index >= cb->args[0] && pg_kept_is_visible(kept, &caller)) {
			void *header = family_put_kept(skb, kept, NETLINK_CB(cb->skb).portid,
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

static const struct genl_ops operations[] = {
	{
		.cmd = PERFGROUP_CMD_SUBSCRIBE,
		.doit = family_change_subscription,
		.policy = subscribe_policy,
		.maxattr = ARRAY_SIZE(subscribe_policy) - 1,
	},
	{
		.cmd = PERFGROUP_CMD_UNSUBSCRIBE,
		.doit = family_change_subscription,
		.policy = id_policy,
		.maxattr = ARRAY_SIZE(id_policy) - 1,
	},
	{
		.cmd = PERFGROUP_CMD_GET,
		.doit = family_get,
		.start = family_dump_start,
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
