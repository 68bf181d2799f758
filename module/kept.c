// SPDX-License-Identifier: GPL-2.0-only
/* Names for groups. Each holds the module loaded. */
#include <linux/cred.h>
#include <linux/ctype.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "kept.h"

#define KEEP_FLAGS (PERFGROUP_KEEP_READERS | PERFGROUP_KEEP_REPLACE)

DEFINE_MUTEX(pg_kept_lock);
LIST_HEAD(pg_kept_list);
unsigned int pg_kept_generation = 1;

/* Names reach the kernel's log, so they are plain. */
static bool is_valid_name(const char *name)
{
	size_t length = 0;

	while (length < PERFGROUP_NAME_SIZE && isascii(name[length]) &&
	       (isalnum(name[length]) || (name[length] && strchr("_.-", name[length]))))
		length++;
	return length && length < PERFGROUP_NAME_SIZE && name[0] != '-' &&
	       !memchr_inv(name + length, 0, PERFGROUP_NAME_SIZE - length);
}

struct pg_kept *pg_kept_find(const char *name)
{
	struct pg_kept *kept;

	lockdep_assert_held(&pg_kept_lock);
	list_for_each_entry(kept, &pg_kept_list, node) {
		if (!strcmp(kept->name, name))
			return kept;
	}
	return NULL;
}

bool pg_kept_is_visible(const struct pg_kept *kept, const struct pg_caller *caller)
{
	return (kept && gid_valid(kept->readers) && in_group_p(kept->readers)) ||
	       pg_caller_is_privileged(caller);
}

static void log_change(const struct pg_kept *kept, const char *change)
{
	pr_info("%s %s by pid %d, uid %u\n", kept->name, change, task_pid_nr(current),
		from_kuid(&init_user_ns, current_uid()));
}

static void kept_free(struct pg_kept *kept)
{
	kvfree(kept->description);
	kvfree(kept->ids);
	kfree(kept);
}

static void unlink(struct pg_kept *kept)
{
	list_del(&kept->node);
	pg_kept_generation++;
	log_change(kept, "deleted");
}

/* The caller's open file keeps the module loaded through this. */
static void destroy(struct pg_kept *kept)
{
	for (u32 i = 0; i < kept->nr_ids; i++)
		pg_registry_destroy(NULL, kept->ids[i]);
	kept_free(kept);
	module_put(THIS_MODULE);
}

static int copy_in(struct pg_kept *kept, struct perfgroup_keep *request)
{
	struct perfgroup_error *error = &request->error;
	bool has_readers = request->flags & PERFGROUP_KEEP_READERS;

	if (request->flags & ~KEEP_FLAGS || request->pad || !request->nr_ids)
		return pg_refuse(error, -EINVAL, "unknown flags, padding or no groups");
	if (!is_valid_name(request->name))
		return pg_refuse(
			error, -EINVAL,
			"a name has up to 63 letters, digits, '_', '.' and '-', and no '-' first");
	if (request->nr_ids > PERFGROUP_MAX_KEPT_GROUPS ||
	    request->description_size > PERFGROUP_MAX_DESCRIPTION)
		return pg_refuse(error, -E2BIG,
				 "a name holds %d groups and %d bytes of description",
				 PERFGROUP_MAX_KEPT_GROUPS, PERFGROUP_MAX_DESCRIPTION);
	kept->readers = has_readers ? make_kgid(current_user_ns(), request->readers) : INVALID_GID;
	if (has_readers ? !gid_valid(kept->readers) : request->readers)
		return pg_refuse(error, -EINVAL, "the readers' gid is not valid");

	strscpy(kept->name, request->name, sizeof(kept->name));
	kept->maker = current_uid();
	kept->created = ktime_get_real_seconds();
	kept->nr_ids = request->nr_ids;
	kept->description_size = request->description_size;
	kept->ids = kvmalloc_array(kept->nr_ids, sizeof(u32), GFP_KERNEL_ACCOUNT);
	kept->description = kvmalloc(kept->description_size, GFP_KERNEL_ACCOUNT);
	if (!kept->ids || !kept->description)
		return -ENOMEM;
	if (copy_from_user(kept->ids, u64_to_user_ptr(request->ids), kept->nr_ids * sizeof(u32)) ||
	    copy_from_user(kept->description, u64_to_user_ptr(request->description),
			   kept->description_size))
		return -EFAULT;
	return 0;
}

int pg_kept_add(struct pg_owner *owner, struct perfgroup_keep *request)
{
	struct pg_kept *old, *kept = kzalloc(sizeof(*kept), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!kept)
		return -ENOMEM;
	ret = copy_in(kept, request);
	if (ret)
		goto free;

	mutex_lock(&pg_kept_lock);
	old = pg_kept_find(kept->name);
	if (old && !(request->flags & PERFGROUP_KEEP_REPLACE))
		ret = pg_refuse(&request->error, -EEXIST, "the name is taken");
	else
		ret = pg_registry_keep(owner, kept->ids, kept->nr_ids, kept->readers,
				       &request->error);
	if (ret) {
		mutex_unlock(&pg_kept_lock);
		goto free;
	}
	__module_get(THIS_MODULE);
	list_add_tail(&kept->node, old ? &old->node : &pg_kept_list);
	pg_kept_generation++;
	if (old)
		unlink(old);
	log_change(kept, "created");
	mutex_unlock(&pg_kept_lock);
	if (old)
		destroy(old);
	return 0;
free:
	kept_free(kept);
	return ret;
}

int pg_kept_delete(const char *name)
{
	struct pg_kept *kept;

	if (!is_valid_name(name))
		return -EINVAL;
	mutex_lock(&pg_kept_lock);
	kept = pg_kept_find(name);
	if (kept)
		unlink(kept);
	mutex_unlock(&pg_kept_lock);
	if (!kept)
		return -ENOENT;
	destroy(kept);
	return 0;
}
