// SPDX-License-Identifier: GPL-2.0-only
/* /dev/perfgroup. docs/ioctl.md says what each errno means. */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "adopt.h"
#include "compat.h"
#include "device.h"
#include "kept.h"

/* Room for a read of one source with ten members, so that it allocates nothing. */
#define SMALL_READ_BYTES 464

static_assert(sizeof(struct perfgroup_member) == 56);
static_assert(sizeof(struct perfgroup_create) == 216);
static_assert(sizeof(struct perfgroup_adopt) == 160);
static_assert(sizeof(struct perfgroup_keep) == 240);
static_assert(sizeof(struct perfgroup_status) == 72);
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
};

struct call {
	struct pg_caller caller;
	void __user *user;
	u32 size; /* that both sides know */
	union argument arg;
};

static int respond(struct call *call)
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
	return respond(call);
}

static long ioctl_create(struct call *call)
{
	struct perfgroup_create *request = &call->arg.create;
	struct pg_group *group;
	int ret = pg_registry_reserve(&request->id, &request->error);

	if (ret)
		return ret;
	group = pg_group_create(request, call->caller.owner);
	if (IS_ERR(group)) {
		ret = PTR_ERR(group);
		goto cancel;
	}
	/* A thread that exited or a CPU that left on the way is no error. */
	request->error = (struct perfgroup_error){ .member = -1, .cpu = -1 };
	ret = respond(call);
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
	size = group->spec.nr_members * sizeof(*fds);
	mutex_unlock(&group->lock);
	ret = copy_from_user(fds, u64_to_user_ptr(request->fds), size) ? -EFAULT : 0;
	ret = ret ?: pg_group_lock(group);
	if (!ret) {
		ret = pg_adopt(group, request, fds);
		mutex_unlock(&group->lock);
	}
	pg_group_put(group);
	return ret;
}

/* Consumes the group's lock and reference. */
static noinline long read_anywhere(struct call *call, struct pg_group *group)
{
	struct perfgroup_read *request = &call->arg.read;
	long ret = pg_registry_check_namespace(group);
	size_t size = ret ? 0 : pg_group_read_begin(group);
	void *buffer = NULL;

	if (size > request->buffer_size) {
		ret = -ENOSPC;
	} else if (!ret) {
		buffer = kvmalloc(size, GFP_KERNEL | __GFP_NOWARN);
		ret = buffer ? 0 : -ENOMEM;
	}
	if (!ret)
		pg_group_read_end(group, buffer);
	pg_registry_unlock(group);

	if (!ret) {
		ret = copy_to_user(u64_to_user_ptr(request->buffer), buffer, size) ? -EFAULT :
										     (long)size;
	} else if (ret == -ENOSPC) {
		request->buffer_size = min_t(size_t, size, U32_MAX);
		ret = respond(call) ?: ret;
	}
	kvfree(buffer);
	return ret;
}

/* For so few bytes, the check of the source and x86's string copy cost more than the copying. */
static long put_small(u64 __user *to, const u64 *from, size_t size)
{
	const u64 *end = from + size / sizeof(u64);

	might_fault();
	if (!IS_ENABLED(CONFIG_X86_64))
		return access_ok(to, size) && !raw_copy_to_user(to, from, size) ? (long)size :
										  -EFAULT;
	if (!user_write_access_begin(to, size))
		return -EFAULT;
	for (; from + 4 <= end; from += 4, to += 4) {
		unsafe_put_user(from[0], &to[0], fault);
		unsafe_put_user(from[1], &to[1], fault);
		unsafe_put_user(from[2], &to[2], fault);
		unsafe_put_user(from[3], &to[3], fault);
	}
	for (; from < end; from++, to++)
		unsafe_put_user(*from, to, fault);
	user_write_access_end();
	return size;
fault:
	user_write_access_end();
	return -EFAULT;
}

static long ioctl_read(struct call *call)
{
	struct perfgroup_read *request = &call->arg.read;
	u64 small[SMALL_READ_BYTES / sizeof(u64)] __uninitialized;
	struct pg_group *group;
	size_t size;
	bool done;

	if (request->pad)
		return -EINVAL;
	rcu_read_lock();
	group = pg_registry_find(&call->caller, request->id, true);
	size = IS_ERR(group) ? 0 : pg_group_single_size(group);
	if (size > min_t(size_t, request->buffer_size, sizeof(small)))
		size = 0;
	done = size && pg_set_read_here(group->sets, (void *)small);
	if (!done)
		group = pg_registry_hold(group);
	rcu_read_unlock();
	if (!done) {
		group = pg_registry_lock_held(group);
		if (IS_ERR(group))
			return PTR_ERR(group);
		if (!size || !pg_set_read_there(group->sets, (void *)small))
			return read_anywhere(call, group);
		pg_registry_unlock(group);
	}
	return put_small(u64_to_user_ptr(request->buffer), small, size);
}

static long ioctl_status(struct call *call)
{
	struct pg_group *group = pg_registry_lock(&call->caller, call->arg.status.id, true);

	if (IS_ERR(group))
		return PTR_ERR(group);
	pg_group_status(group, &call->arg.status);
	pg_registry_unlock(group);
	return respond(call);
}

static long with_group(struct call *call, int (*change)(struct pg_group *, union argument *))
{
	struct pg_group *group = pg_registry_lock(&call->caller, call->arg.ref.id, false);
	int ret;

	if (IS_ERR(group))
		return PTR_ERR(group);
	ret = change(group, &call->arg);
	pg_registry_unlock(group);
	return ret;
}

static int enable(struct pg_group *group, union argument *arg)
{
	struct perfgroup_enable *request = &arg->enable;

	if (request->flags & ~PERFGROUP_ENABLE_ORIGIN_NOW || request->pad ||
	    (request->flags && request->origin_ns))
		return -EINVAL;
	if (request->origin_ns > ktime_get_ns())
		return -ERANGE;
	return pg_group_enable(group, request->origin_ns, request->flags);
}

static int disable(struct pg_group *group, union argument *arg)
{
	pg_group_disable(group);
	return 0;
}

static int refresh(struct pg_group *group, union argument *arg)
{
	return arg->refresh.pad ? -EINVAL : pg_group_refresh(group, arg->refresh.samples);
}

static long ioctl_destroy(struct call *call)
{
	return pg_registry_destroy(call->caller.owner, call->arg.ref.id);
}

static long ioctl_keep(struct call *call)
{
	return pg_kept_add(call->caller.owner, &call->arg.keep);
}

static long ioctl_delete(struct call *call)
{
	return call->arg.delete.pad ? -EINVAL : pg_kept_delete(call->arg.delete.name);
}

struct operation {
	long (*run)(struct call *call);
	int (*change)(struct pg_group *group, union argument *arg); /* or this, on a locked group */
	u16 size;
	u16 first_size; /* of the struct's first version */
	u16 error; /* offset of its struct perfgroup_error, if it has one */
	bool for_readers;
};

#define OPERATION(name, type, last, ...)                                                        \
	[_IOC_NR(PERFGROUP_IOC_##name)] = { .size = sizeof(struct perfgroup_##type),            \
					    .first_size =                                       \
						    offsetofend(struct perfgroup_##type, last), \
					    __VA_ARGS__ }
#define EXPLAINED(name, type)                             \
	OPERATION(name, type, error, .run = ioctl_##type, \
		  .error = offsetof(struct perfgroup_##type, error))

static const struct operation operations[] = {
	OPERATION(FEATURES, features, nr_cpus, .run = ioctl_features, .for_readers = true),
	EXPLAINED(CREATE, create),
	EXPLAINED(ADOPT, adopt),
	OPERATION(ENABLE, enable, origin_ns, .change = enable),
	OPERATION(DISABLE, ref, id, .change = disable),
	OPERATION(REFRESH, refresh, pad, .change = refresh),
	OPERATION(READ, read, pad, .run = ioctl_read, .for_readers = true),
	OPERATION(STATUS, status, busy_ns, .run = ioctl_status, .for_readers = true),
	OPERATION(DESTROY, ref, id, .run = ioctl_destroy),
	EXPLAINED(KEEP, keep),
	OPERATION(DELETE, delete, name, .run = ioctl_delete),
};

static noinline long dispatch(struct call *call, unsigned int command)
{
	unsigned int nr = command - PERFGROUP_IOC_FEATURES;
	const struct operation *operation;
	u32 size;
	long ret;

	if (nr >= ARRAY_SIZE(operations))
		return -ENOTTY;
	operation = &operations[array_index_nospec(nr, ARRAY_SIZE(operations))];
	if (!operation->for_readers && !pg_caller_is_privileged(&call->caller))
		return -EPERM;
	if (get_user(size, (u32 __user *)call->user))
		return -EFAULT;
	if (size < operation->first_size)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;
	ret = copy_struct_from_user(&call->arg, operation->size, call->user, size);
	if (ret)
		return ret;
	call->size = min_t(u32, size, operation->size);

	if (operation->error)
		*(struct perfgroup_error *)((void *)&call->arg + operation->error) =
			(struct perfgroup_error){ .member = -1, .cpu = -1 };
	ret = operation->run ? operation->run(call) : with_group(call, operation->change);
	if (ret < 0 && operation->error)
		respond(call);
	return ret;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct call call __uninitialized;

	call.caller = (struct pg_caller){ .owner = file->private_data };
	call.user = (void __user *)argument;
	call.size = sizeof(call.arg.read);
	/* The one request whose cost matters is copied in one go, if it has the usual size. */
	if (command == PERFGROUP_IOC_READ &&
	    !copy_from_user(&call.arg.read, call.user, sizeof(call.arg.read)) &&
	    call.arg.size == call.size)
		return ioctl_read(&call);
	return dispatch(&call, command);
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
	struct pg_owner *owner = kzalloc(sizeof(*owner), GFP_KERNEL_ACCOUNT);

	if (!owner)
		return -ENOMEM;
	init_waitqueue_head(&owner->wait);
	file->private_data = owner;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	pg_registry_destroy_all(file->private_data);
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
