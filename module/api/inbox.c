// SPDX-License-Identifier: GPL-2.0-only
/*
 * Generic netlink calls a family under a read lock. If a family is registered while a handler
 * waits, every generic netlink request on the host waits too. So our handlers only put the request
 * into the sending thread's inbox, and that thread answers it on its way out of the system call.
 * The sender sees no difference: it pays for the work, and has its answer when the call returns.
 *
 * That is task work, but mainline does not export task_work_add(). The last fput() of a file queues
 * some, so an inbox is a file without a descriptor, whose release answers the requests.
 */
#include <linux/anon_inodes.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/hashtable.h>
#include <linux/memcontrol.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <net/sock.h>

#include "api/inbox.h"
#include "base/compat.h"
#include "base/user.h"

/* What an unprivileged thread may ask in one system call: twice a name's groups. */
#define MAX_LETTERS (2 * PERFGROUP_MAX_KEPT_GROUPS)

/* Only its own thread uses an inbox, but for the search that finds it. */
struct inbox {
	struct hlist_node node;
	struct task_struct *task;
	struct list_head letters;
	unsigned int nr_letters;
};

struct letter {
	struct list_head node;
	struct pg_message message;
	const struct cred *cred; /* the sender's, which io_uring changes for each request */
	struct file *socket; /* keeps the port, to which answers go, from passing to another */
	size_t bytes;
};

static DEFINE_HASHTABLE(inboxes, 6);
static DEFINE_SPINLOCK(inboxes_lock);

/* As netlink_rcv_skb() does. */
static void letter_answer(struct letter *letter)
{
	struct pg_message *message = &letter->message;
	const struct cred *cred = override_creds(letter->cred);
	struct netlink_ext_ack extack = {};
	int ret = message->answer(message, &extack);

	/* The host is going to sleep, and a request cannot be restarted. */
	if (ret == -ERESTARTSYS)
		ret = -EAGAIN;
	if (ret != -EINTR && (ret || message->header->nlmsg_flags & NLM_F_ACK))
		netlink_ack(message->caller.request, (struct nlmsghdr *)message->header, ret,
			    &extack);
	revert_creds(cred);
}

static void letter_free(struct letter *letter)
{
	struct pg_caller *caller = &letter->message.caller;

	consume_skb(caller->request);
	pg_user_end_request(caller->user, letter->bytes);
	pg_user_put(caller->user);
	put_cred(letter->cred);
	fput(letter->socket);
	kfree(letter);
}

static int inbox_release(struct inode *inode, struct file *file)
{
	struct inbox *inbox = file->private_data;
	struct letter *letter, *next;

	spin_lock(&inboxes_lock);
	hash_del(&inbox->node);
	spin_unlock(&inboxes_lock);
	list_for_each_entry_safe(letter, next, &inbox->letters, node) {
		if (!fatal_signal_pending(current) && !(current->flags & PF_EXITING))
			letter_answer(letter);
		letter_free(letter);
		cond_resched();
	}
	kfree(inbox);
	return 0;
}

static const struct file_operations inbox_operations = {
	.owner = THIS_MODULE,
	.release = inbox_release,
};

/* A charge to the sender's memory cgroup could sleep for seconds. The root's never does. */
static struct file *inbox_open_file(struct inbox *inbox)
{
	struct mem_cgroup *own = get_mem_cgroup_from_mm(current->mm), *root = own, *active;
	struct file *file;

	while (root && parent_mem_cgroup(root))
		root = parent_mem_cgroup(root);
	active = set_active_memcg(root);
	file = anon_inode_getfile("[perfgroup]", &inbox_operations, inbox, O_RDONLY);
	set_active_memcg(active);
	mem_cgroup_put(own);
	return file;
}

static struct inbox *inbox_create(void)
{
	struct inbox *inbox = kzalloc(sizeof(*inbox), PG_GFP_BRIEF);
	struct file *file = inbox ? inbox_open_file(inbox) : ERR_PTR(-ENOMEM);

	if (IS_ERR(file)) {
		kfree(inbox);
		return ERR_CAST(file);
	}
	inbox->task = current;
	INIT_LIST_HEAD(&inbox->letters);
	spin_lock(&inboxes_lock);
	hash_add(inboxes, &inbox->node, (unsigned long)current);
	spin_unlock(&inboxes_lock);
	fput(file);
	return inbox;
}

static struct inbox *inbox_of_current(void)
{
	struct inbox *inbox;

	spin_lock(&inboxes_lock);
	hash_for_each_possible(inboxes, inbox, node, (unsigned long)current) {
		if (inbox->task == current)
			break;
	}
	spin_unlock(&inboxes_lock);
	return inbox ?: inbox_create();
}

static int inbox_take(struct inbox *inbox, struct letter *letter)
{
	struct pg_caller *caller = &letter->message.caller;
	struct sk_buff *datagram = caller->request;
	struct letter *last = list_empty(&inbox->letters) ?
				      NULL :
				      list_last_entry(&inbox->letters, struct letter, node);
	bool is_shared = last && last->message.caller.request == datagram;
	int ret = pg_caller_identify(caller);

	letter->bytes = sizeof(*letter) + (is_shared ? 0 : datagram->truesize);
	if (!ret && caller->user && inbox->nr_letters == MAX_LETTERS)
		ret = -ENOBUFS;
	/* Containers can share a user, and none is to keep another from asking one small thing. */
	ret = ret   ?:
		      pg_user_begin_request(caller->user, letter->bytes,
					    !last && letter->bytes <= PAGE_SIZE);
	if (ret) {
		pg_user_put(caller->user);
		return ret;
	}
	/* A datagram is held, and so paid for, until its last letter is done. */
	if (is_shared) {
		last->bytes -= datagram->truesize;
		letter->bytes += datagram->truesize;
	}
	inbox->nr_letters += !!caller->user;
	skb_get(datagram);
	letter->cred = get_current_cred();
	letter->socket = get_file(NETLINK_CB(datagram).sk->sk_socket->file);
	list_add_tail(&letter->node, &inbox->letters);
	return 0;
}

/**
 * pg_inbox_add() - have a request answered before its sender returns to user space
 * @message: the request, of whose caller only the datagram is set
 *
 * Context: a handler of the family.
 * Return: -EINTR, for which netlink sends no acknowledgement; or another errno.
 */
int pg_inbox_add(const struct pg_message *message)
{
	struct letter *letter;
	struct inbox *inbox;
	int ret;

	/* The kernel's own threads have no task work, and its own sockets no file. */
	if (current->flags & PF_KTHREAD || !NETLINK_CB(message->caller.request).sk->sk_socket->file)
		return -EOPNOTSUPP;
	/* A module whose loading fails is freed, whoever holds it. */
	if (READ_ONCE(THIS_MODULE->state) == MODULE_STATE_COMING)
		return -EAGAIN;
	inbox = inbox_of_current();
	if (IS_ERR(inbox))
		return PTR_ERR(inbox);
	letter = kmalloc(sizeof(*letter), PG_GFP_BRIEF);
	if (!letter)
		return -ENOMEM;
	letter->message = *message;
	ret = inbox_take(inbox, letter);
	if (ret)
		kfree(letter);
	return ret ?: -EINTR;
}
