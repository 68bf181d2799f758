// SPDX-License-Identifier: GPL-2.0-only
/* Names for groups. Each holds the module loaded. */
#include <linux/cred.h>
#include <linux/ctype.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "api/kept.h"

#define KEEP_FLAGS (PERFGROUP_KEEP_READERS | PERFGROUP_KEEP_REPLACE)

DEFINE_MUTEX(pg_kept_lock);
LIST_HEAD(pg_kept_list);
unsigned int pg_kept_generation = 1;

/* PERFGROUP_IOC_LOCK. No file would do: anybody may open the device, and containers share no other. */
static struct pg_owner *reserver;
static DECLARE_WAIT_QUEUE_HEAD(reserve_wait);

/* Names reach the kernel's log, so they are plain. */
static bool kept_is_valid_name(const char *name)
{
	size_t length = 0;

	while (length < PERFGROUP_NAME_SIZE && isascii(name[length]) &&
	       (isalnum(name[length]) || (name[length] && strchr("_.-", name[length]))))
		length++;
	return length && length < PERFGROUP_NAME_SIZE && name[0] != '-' &&
	       !memchr_inv(name + length, 0, PERFGROUP_NAME_SIZE - length);
}

/**
 * pg_kept_find() - look up a name, under pg_kept_lock
 * @name: the name
 *
 * Return: its entry, or NULL.
 */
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

/**
 * pg_kept_is_visible() - whether a caller may learn of a name
 * @kept: its entry, or NULL if there is none
 * @caller: the caller
 *
 * Return: true for its readers and the privileged.
 */
bool pg_kept_is_visible(const struct pg_kept *kept, const struct pg_caller *caller)
{
	return (kept && pg_caller_is_among(caller, kept->readers)) ||
	       pg_caller_is_privileged(caller);
}

static void kept_log_change(const struct pg_kept *kept, const char *change)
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

static void kept_unlink(struct pg_kept *kept)
{
	list_del(&kept->node);
	pg_kept_generation++;
	kept_log_change(kept, "deleted");
}

/* The last module_put() cannot unload this code: the caller's open file holds the module. */
static void kept_destroy(struct pg_kept *kept)
{
	pg_registry_destroy_kept(kept->ids, kept->nr_ids);
	kept_free(kept);
	module_put(THIS_MODULE);
}

static int kept_copy_in(struct pg_kept *kept, const struct perfgroup_keep *request,
			struct pg_refusal *refusal)
{
	bool has_readers = request->flags & PERFGROUP_KEEP_READERS;

	if (request->flags & ~KEEP_FLAGS || request->pad || !request->nr_ids)
		return pg_refuse(refusal, -EINVAL, MALFORMED,
				 "unknown flags, padding or no groups");
	if (!kept_is_valid_name(request->name))
		return pg_refuse(
			refusal, -EINVAL, NAME,
			"a name has up to 63 letters, digits, '_', '.' and '-', and no '-' first");
	if (request->nr_ids > PERFGROUP_MAX_KEPT_GROUPS ||
	    request->description_size > PERFGROUP_MAX_LONG_DESCRIPTION)
		return pg_refuse(refusal, -E2BIG, RANGE,
				 "a name holds %d groups and %d bytes of description",
				 PERFGROUP_MAX_KEPT_GROUPS, PERFGROUP_MAX_LONG_DESCRIPTION);
	kept->readers = has_readers ? make_kgid(current_user_ns(), request->readers) : INVALID_GID;
	if (has_readers ? !gid_valid(kept->readers) : request->readers)
		return pg_refuse(refusal, -EINVAL, READERS, "the readers' gid is not valid");

	strscpy(kept->name, request->name, sizeof(kept->name));
	kept->maker = current_uid();
	kept->created = ktime_get_real_seconds();
	kept->nr_ids = request->nr_ids;
	kept->description_size = request->description_size;
	kept->ids = kvmalloc_array(kept->nr_ids, sizeof(u32), PG_GFP);
	kept->description = kvmalloc(kept->description_size, PG_GFP);
	if (!kept->ids || !kept->description)
		return -ENOMEM;
	if (copy_from_user(kept->ids, u64_to_user_ptr(request->ids), kept->nr_ids * sizeof(u32)) ||
	    copy_from_user(kept->description, u64_to_user_ptr(request->description),
			   kept->description_size))
		return -EFAULT;
	return 0;
}

/**
 * pg_kept_add() - keep some of a file's groups under a name
 * @owner: the file
 * @request: the caller's, already copied
 * @refusal: says why not
 *
 * Return: 0 or a negative errno.
 */
int pg_kept_add(struct pg_owner *owner, const struct perfgroup_keep *request,
		struct pg_refusal *refusal)
{
	struct pg_kept *old, *kept = kzalloc(sizeof(*kept), PG_GFP);
	int ret;

	if (!kept)
		return -ENOMEM;
	ret = kept_copy_in(kept, request, refusal);
	if (ret)
		goto free;

	mutex_lock(&pg_kept_lock);
	old = pg_kept_find(kept->name);
	if (old && !(request->flags & PERFGROUP_KEEP_REPLACE))
		ret = pg_refuse(refusal, -EEXIST, NAME, "the name is taken");
	else
		ret = pg_registry_keep(owner, kept->ids, kept->nr_ids, kept->readers, refusal);
	if (ret) {
		mutex_unlock(&pg_kept_lock);
		goto free;
	}
	__module_get(THIS_MODULE);
	list_add_tail(&kept->node, old ? &old->node : &pg_kept_list);
	pg_kept_generation++;
	if (old)
		kept_unlink(old);
	kept_log_change(kept, "created");
	mutex_unlock(&pg_kept_lock);
	if (old)
		kept_destroy(old);
	return 0;
free:
	kept_free(kept);
	return ret;
}

/**
 * pg_kept_delete() - destroy the groups under a name
 * @name: PERFGROUP_NAME_SIZE bytes
 *
 * Return: 0, -EINVAL or -ENOENT.
 */
int pg_kept_delete(const char *name)
{
	struct pg_kept *kept;

	if (!kept_is_valid_name(name))
		return -EINVAL;
	mutex_lock(&pg_kept_lock);
	kept = pg_kept_find(name);
	if (kept)
		kept_unlink(kept);
	mutex_unlock(&pg_kept_lock);
	if (!kept)
		return -ENOENT;
	kept_destroy(kept);
	return 0;
}

/**
 * pg_kept_reserve() - wait for the advisory lock on changing kept groups
 * @owner: the file that is to hold it
 *
 * Return: 0, or -ERESTARTSYS.
 */
int pg_kept_reserve(struct pg_owner *owner)
{
	return wait_event_interruptible(reserve_wait,
					(cmpxchg(&reserver, NULL, owner) ?: owner) == owner);
}

/**
 * pg_kept_unreserve() - let go of the advisory lock, if a file has it
 * @owner: the file, which is being closed
 */
void pg_kept_unreserve(struct pg_owner *owner)
{
	if (cmpxchg(&reserver, owner, NULL) == owner)
		wake_up_all(&reserve_wait);
}
