// SPDX-License-Identifier: GPL-2.0-only
/* /dev/perfgroup. docs/ioctl.md says what each errno means. */
#include <linux/device_cgroup.h>
#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/pid_namespace.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <net/net_namespace.h>

#include "api/device.h"
#include "api/kept.h"

/* Room for a read of one source with ten members, so that it allocates nothing. */
#define SMALL_READ_BYTES 544

static_assert(sizeof(struct perfgroup_member) == 56);
static_assert(sizeof(struct perfgroup_create) == 248);
static_assert(sizeof(struct perfgroup_adopt) == 160);
static_assert(sizeof(struct perfgroup_keep) == 240);
static_assert(sizeof(struct perfgroup_status) == 112);
static_assert(sizeof(struct perfgroup_history) == 64);
static_assert(sizeof(struct perfgroup_sample) == 64);
static_assert(sizeof(struct perfgroup_value) == 40);

union argument {
	u32 size;
	struct perfgroup_features features;
	struct perfgroup_create create;
	struct perfgroup_adopt adopt;
	struct perfgroup_enable enable;
	struct perfgroup_ref ref;
	struct perfgroup_refresh refresh;
	struct perfgroup_read read;
	struct perfgroup_status status;
	struct perfgroup_keep keep;
	struct perfgroup_delete delete;
	struct perfgroup_lock lock;
	struct perfgroup_history history;
};

/* One ioctl in progress. */
struct call {
	struct pg_caller caller;
	void __user *user;
	u32 size; /* of the part of @arg that both sides know */
	bool with_removed; /* for a read */
	union argument arg;
	struct pg_refusal refusal;
};

/*
 * Memory for what goes to the caller. The caller pays for it, since it can stall the copy for as
 * long as it likes. Paying can take seconds, so that is not done under the group's lock.
 */
struct piece {
	void *memory;
	size_t size;
	size_t taken; /* as the allocator rounds it, which is what the user's limit is on */
};

static void piece_free(struct piece *piece, struct pg_user *user)
{
	kvfree(piece->memory);
	pg_user_end_copy(user, piece->taken);
	*piece = (struct piece){};
}

/* It needs piece_free() whatever this returns. */
static int piece_renew(struct piece *piece, struct pg_user *user, size_t size)
{
	size_t taken = size < KMALLOC_MAX_SIZE ? kmalloc_size_roundup(size) : size;

	piece_free(piece, user);
	if (pg_user_begin_copy(user, taken))
		return -EINTR;
	*piece = (struct piece){ .size = size, .taken = taken };
	/* The second try reclaims harder, in a cgroup that its page cache has filled. */
	piece->memory = kvmalloc(taken, PG_GFP_SCATTERED) ?: kvmalloc(taken, PG_GFP);
	return piece->memory ? 0 : -ENOMEM;
}

static int call_respond(struct call *call)
{
	return copy_to_user(call->user, &call->arg, call->size) ? -EFAULT : 0;
}

static long ioctl_features(struct call *call)
{
	struct perfgroup_features *features = &call->arg.features;

	features->abi = PERFGROUP_ABI;
	features->features = PERFGROUP_FEATURE_ADOPT | PERFGROUP_FEATURE_KEEP;
	if (IS_ENABLED(CONFIG_SMP))
		features->features |= PERFGROUP_FEATURE_OVERFLOW;
	if (IS_ENABLED(CONFIG_TRACEPOINTS))
		features->features |= PERFGROUP_FEATURE_SPLIT_TASKS |
				      PERFGROUP_FEATURE_SPLIT_CGROUPS;
	features->max_members = min_t(u32, READ_ONCE(pg_max_members), PERFGROUP_MAX_MEMBERS);
	features->nr_cpus = nr_cpu_ids;
	features->extensions = PERFGROUP_EXTENSION_REASONS | PERFGROUP_EXTENSION_IPIS |
			       PERFGROUP_EXTENSION_OPTIONS | PERFGROUP_EXTENSION_RESEND |
			       PERFGROUP_EXTENSION_RECREATE | PERFGROUP_EXTENSION_ROTATE |
			       PERFGROUP_EXTENSION_PROCESSES | PERFGROUP_EXTENSION_HISTORY |
			       PERFGROUP_EXTENSION_EVERY | PERFGROUP_EXTENSION_LONG_DESCRIPTION |
			       PERFGROUP_EXTENSION_ACCEPTS | PERFGROUP_EXTENSION_ADOPT_PERIOD |
			       PERFGROUP_EXTENSION_COMPACT | PERFGROUP_EXTENSION_TIMES |
			       PERFGROUP_EXTENSION_GROWTH | PERFGROUP_EXTENSION_STRATA |
			       PERFGROUP_EXTENSION_WAITS | PERFGROUP_EXTENSION_REMOVED;
	return call_respond(call);
}

static long ioctl_create(struct call *call)
{
	struct perfgroup_create *request = &call->arg.create;
	struct pg_group *group;
	int ret = pg_registry_reserve(&request->id, &call->refusal);

	if (ret)
		return ret;
	group = pg_group_create(request, call->caller.owner, &call->refusal);
	if (IS_ERR(group)) {
		ret = PTR_ERR(group);
		goto cancel;
	}
	ret = call_respond(call);
	if (ret) {
		pg_group_destroy(group);
		goto cancel;
	}
	pg_registry_publish(group);
	return 0;
cancel:
	pg_registry_cancel(request->id);
	request->id = 0;
	return ret;
}

static long ioctl_adopt(struct call *call)
{
	struct perfgroup_adopt *request = &call->arg.adopt;
	struct pg_group *group = pg_registry_lock(&call->caller, request->id, false);
	s32 fds[PERFGROUP_MAX_MEMBERS];
	size_t size;
	int ret;

	if (IS_ERR(group))
		return PTR_ERR(group);
	/* A user copy can stall for ever, so none is made under a group's lock. */
	size = group->common.spec.nr_members * sizeof(*fds);
	pg_group_unlock(group);
	ret = copy_from_user(fds, u64_to_user_ptr(request->fds), size) ? -EFAULT : 0;
	ret = ret ?: pg_group_lock(group, NULL);
	if (!ret) {
		ret = pg_group_adopt(group, request, fds, &call->refusal);
		pg_group_unlock(group);
	}
	pg_group_put(group);
	return ret;
}

static long read_copy_out(struct call *call, const void *samples, size_t size)
{
	struct perfgroup_read *request = &call->arg.read;

	if (size > request->buffer_size) {
		request->buffer_size = min_t(size_t, size, U32_MAX);
		return call_respond(call) ?: -ENOSPC;
	}
	return copy_to_user(u64_to_user_ptr(request->buffer), samples, size) ? -EFAULT : (long)size;
}

static long read_locked(struct call *call)
{
	struct pg_group *group = pg_registry_lock(&call->caller, call->arg.read.id, true);
	void *samples = NULL;
	size_t size;
	long ret;

	if (IS_ERR(group))
		return PTR_ERR(group);
	ret = pg_registry_check_namespace(group);
	if (!ret)
		samples = pg_group_read(group, call->with_removed, &size);
	pg_registry_unlock(group);
	if (!ret)
		ret = samples ? read_copy_out(call, samples, size) : -ENOMEM;
	kvfree(samples);
	return ret;
}

static long call_read_totals(struct call *call, void *samples, size_t *room)
{
	struct pg_group *group = pg_registry_lock(&call->caller, call->arg.read.id, true);
	long ret;

	if (IS_ERR(group))
		return PTR_ERR(group);
	ret = pg_registry_check_namespace(group) ?:
		      pg_group_read_into(group, call->with_removed, samples, room);
	pg_registry_unlock(group);
	return ret;
}

static long read_as_reader(struct call *call)
{
	struct piece piece = {};
	size_t room = 0;
	long ret = pg_caller_identify(&call->caller);

	if (ret || !call->caller.user)
		return ret ?: read_locked(call);
	while ((ret = call_read_totals(call, piece.memory, &room)) == -ENOSPC) {
		ret = piece_renew(&piece, call->caller.user, room);
		if (ret)
			break;
	}
	if (ret >= 0)
		ret = read_copy_out(call, piece.memory, ret);
	piece_free(&piece, call->caller.user);
	pg_user_put(call->caller.user);
	return ret;
}

static long ioctl_read(struct call *call)
{
	struct perfgroup_read *request = &call->arg.read;
	u64 small[SMALL_READ_BYTES / sizeof(u64)];
	struct pg_group *group;
	size_t size = 0;

	if (request->pad)
		return -EINVAL;
	rcu_read_lock();
	group = pg_registry_find(&call->caller, request->id, true);
	if (!IS_ERR(group))
		size = pg_group_read_local(group, small, sizeof(small));
	rcu_read_unlock();
	if (size)
		return read_copy_out(call, small, size);
	if (IS_ERR(group))
		return PTR_ERR(group);
	return call->caller.is_reader ? read_as_reader(call) : read_locked(call);
}

static long call_read_history(struct call *call, void *piece, size_t *size)
{
	struct pg_group *group = pg_registry_lock(&call->caller, call->arg.history.id, true);
	long ret;

	if (IS_ERR(group))
		return PTR_ERR(group);
	ret = pg_registry_check_namespace(group) ?:
		      pg_group_read_history(group, &call->arg.history, piece, size);
	pg_registry_unlock(group);
	return ret;
}

static long ioctl_history(struct call *call)
{
	struct perfgroup_history *request = &call->arg.history;
	struct piece piece = {};
	size_t size = 0;
	long ret;

	while ((ret = call_read_history(call, piece.memory, &size)) == -ENOSPC &&
	       piece.size < request->buffer_size) {
		size = min_t(size_t, size, request->buffer_size);
		ret = piece_renew(&piece, call->caller.user, size);
		if (ret)
			break;
	}
	if (ret > 0 && copy_to_user(u64_to_user_ptr(request->buffer), piece.memory, ret))
		ret = -EFAULT;
	piece_free(&piece, call->caller.user);
	pg_user_put(call->caller.user);
	if (ret == -ENOSPC)
		request->buffer_size = min_t(size_t, size, U32_MAX);
	else if (ret < 0)
		return ret;
	return call_respond(call) ?: ret;
}

static long ioctl_status(struct call *call)
{
	struct pg_group *group = pg_registry_lock(&call->caller, call->arg.status.id, true);

	if (!IS_ERR(group)) {
		pg_group_catch_up(group);
		pg_group_status(group, &call->arg.status);
		pg_registry_unlock(group);
	}
	pg_user_put(call->caller.user);
	return IS_ERR(group) ? PTR_ERR(group) : call_respond(call);
}

static long call_on_group(struct call *call, int (*change)(struct pg_group *, union argument *))
{
	struct pg_group *group = pg_registry_lock(&call->caller, call->arg.ref.id, false);
	int ret;

	if (IS_ERR(group))
		return PTR_ERR(group);
	ret = change(group, &call->arg);
	pg_registry_unlock(group);
	return ret;
}

static int ioctl_enable(struct pg_group *group, union argument *arg)
{
	struct perfgroup_enable *request = &arg->enable;

	if (request->flags & ~PERFGROUP_ENABLE_ORIGIN_NOW || request->pad ||
	    (request->flags && request->origin_ns))
		return -EINVAL;
	if (request->origin_ns > ktime_get_ns())
		return -ERANGE;
	return pg_group_enable(group, request->origin_ns, request->flags);
}

static int ioctl_disable(struct pg_group *group, union argument *arg)
{
	pg_group_disable(group);
	return 0;
}

static int ioctl_refresh(struct pg_group *group, union argument *arg)
{
	return arg->refresh.pad ? -EINVAL : pg_group_refresh(group, arg->refresh.samples);
}

static long ioctl_destroy(struct call *call)
{
	return pg_registry_destroy(call->caller.owner, call->arg.ref.id);
}

static long ioctl_keep(struct call *call)
{
	return pg_kept_add(call->caller.owner, &call->arg.keep, &call->refusal);
}

static long ioctl_delete(struct call *call)
{
	return call->arg.delete.pad ? -EINVAL : pg_kept_delete(call->arg.delete.name);
}

static long ioctl_lock(struct call *call)
{
	return call->arg.lock.pad ? -EINVAL : pg_kept_reserve(call->caller.owner);
}

/* One ioctl. Offsets are into its struct, and 0 if it has no such field. */
struct operation {
	long (*run)(struct call *call);
	int (*change)(struct pg_group *group, union argument *arg); /* or this, on a locked group */
	u16 size;
	u16 first_size; /* of the struct's first version */
	u16 reserved;
	u16 error; /* the reason follows it */
	bool for_readers; /* it checks the caller's rights itself */
};

#define OPERATION(name, type, last, ...)                                                        \
	[_IOC_NR(PERFGROUP_IOC_##name)] = { .size = sizeof(struct perfgroup_##type),            \
					    .first_size =                                       \
						    offsetofend(struct perfgroup_##type, last), \
					    __VA_ARGS__ }
#define OFFSET(type, field) .field = offsetof(struct perfgroup_##type, field)
#define EXPLAINED(name, type)                                                  \
	OPERATION(name, type, error, .run = ioctl_##type, OFFSET(type, error), \
		  OFFSET(type, reserved))

static const struct operation operations[] = {
	OPERATION(FEATURES, features, nr_cpus, .run = ioctl_features, OFFSET(features, reserved),
		  .for_readers = true),
	EXPLAINED(CREATE, create),
	EXPLAINED(ADOPT, adopt),
	OPERATION(ENABLE, enable, origin_ns, .change = ioctl_enable),
	OPERATION(DISABLE, ref, id, .change = ioctl_disable),
	OPERATION(REFRESH, refresh, pad, .change = ioctl_refresh),
	OPERATION(READ, read, pad, .run = ioctl_read, .for_readers = true),
	OPERATION(STATUS, status, busy_ns, .run = ioctl_status, OFFSET(status, reserved),
		  .for_readers = true),
	OPERATION(DESTROY, ref, id, .run = ioctl_destroy),
	EXPLAINED(KEEP, keep),
	OPERATION(DELETE, delete, name, .run = ioctl_delete),
	OPERATION(LOCK, lock, pad, .run = ioctl_lock),
	OPERATION(HISTORY, history, passed, .run = ioctl_history, .for_readers = true),
	OPERATION(READ_WITH_REMOVED, read, pad, .run = ioctl_read, .for_readers = true),
};

static int call_copy_in(struct call *call, const struct operation *operation)
{
	u32 size;
	int ret;

	if (get_user(size, (u32 __user *)call->user))
		return -EFAULT;
	if (size < operation->first_size)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;
	call->size = min_t(u32, size, operation->size);
	ret = copy_struct_from_user(&call->arg, operation->size, call->user, size);
	if (!ret && operation->reserved && *(u32 *)((void *)&call->arg + operation->reserved))
		return -E2BIG;
	return ret;
}

static void call_store_refusal(struct call *call, const struct operation *operation)
{
	struct perfgroup_error *error = (void *)&call->arg + operation->error;

	*error = call->refusal.error;
	*(u32 *)(error + 1) = call->refusal.reason;
}

static long call_run_explained(struct call *call, const struct operation *operation)
{
	long ret;

	call->refusal = PG_NO_REFUSAL;
	call_store_refusal(call, operation);
	ret = operation->run(call);
	if (ret < 0) {
		call_store_refusal(call, operation);
		call_respond(call);
	}
	return ret;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	unsigned int nr = command - PERFGROUP_IOC_FEATURES;
	const struct operation *operation;
	struct call call;
	int ret;

	if (nr >= ARRAY_SIZE(operations))
		return -ENOTTY;
	operation = &operations[array_index_nospec(nr, ARRAY_SIZE(operations))];
	if (!operation->size)
		return -ENOTTY;
	call.caller = (struct pg_caller){ .owner = file->private_data };
	call.user = (void __user *)argument;
	call.with_removed = command == PERFGROUP_IOC_READ_WITH_REMOVED;
	if (!operation->for_readers && !pg_caller_is_privileged(&call.caller))
		return -EPERM;
	ret = call_copy_in(&call, operation);
	if (ret)
		return ret;
	if (operation->error)
		return call_run_explained(&call, operation);
	return operation->run ? operation->run(&call) : call_on_group(&call, operation->change);
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct pg_owner *owner = file->private_data;

	poll_wait(file, &owner->wait, table);
	return atomic_read(&owner->exhausted) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int device_fasync(int fd, struct file *file, int on)
{
	struct pg_owner *owner = file->private_data;

	return fasync_helper(fd, file, on, &owner->fasync);
}

static int device_open(struct inode *inode, struct file *file)
{
	struct pg_owner *owner = kzalloc(sizeof(*owner), PG_GFP);

	if (!owner)
		return -ENOMEM;
	init_waitqueue_head(&owner->wait);
	file->private_data = owner;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	pg_registry_destroy_all(file->private_data);
	pg_kept_unreserve(file->private_data);
	kfree(file->private_data);
	return 0;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.poll = device_poll,
	.fasync = device_fasync,
};

/* Anybody may open it, for the sake of a kept group's readers. Each ioctl checks. */
struct miscdevice pg_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "perfgroup",
	.fops = &device_operations,
	.mode = 0666,
};

static int file_is_device(const void *unused, struct file *file, unsigned int fd)
{
	return file->f_op == &device_operations;
}

/**
 * pg_device_is_given() - whether the host lets the calling thread have the device
 * @net: the network namespace that it asks in
 *
 * Return: true if it has the device open; or if it is in the host's own namespaces, and its
 * cgroup would let it open the device.
 */
bool pg_device_is_given(const struct net *net)
{
	if (net_eq(net, &init_net) && task_active_pid_ns(current) == &init_pid_ns &&
	    !devcgroup_check_permission(DEVCG_DEV_CHAR, MISC_MAJOR, pg_device.minor,
					DEVCG_ACC_READ))
		return true;
	return iterate_fd(current->files, 0, file_is_device, NULL);
}
