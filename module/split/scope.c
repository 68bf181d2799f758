// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps a scope's paths resolved, so that a task switch compares only numbers. A service
 * that restarts gets a new cgroup with the old path, which then takes the old one's place.
 */
#include <linux/slab.h>
#include <trace/events/cgroup.h>

#include "split/scope.h"

/* TRACE_CGROUP_PATH_LEN: the cgroups' tracepoints cut a longer path. */
#define PG_PROBE_PATH_SIZE 1024

/* The cgroup_mkdir probe; atomic. No task can join the cgroup before it returns. */
static void scope_on_mkdir(void *data, struct cgroup *cgroup, const char *path)
{
	struct pg_scope *scope = ((struct pg_split *)data)->scope;
	size_t length = strlen(path);

	if (!cgroup_is_descendant(cgroup, scope->root))
		return;
	for (unsigned int i = 0; i < scope->nr; i++) {
		struct pg_scope_entry *entry = &scope->entries[i];

		if (length == scope->root_length + 1 + entry->length &&
		    !memcmp(path + scope->root_length + 1, entry->path, entry->length))
			WRITE_ONCE(entry->ino, cgroup_ino(cgroup));
	}
}

/* @scratch has room for the path. */
static void scope_look_up(struct pg_scope *scope, struct pg_scope_entry *entry, char *scratch)
{
	struct kernfs_node *node = scope->root->kn;

	strscpy(scratch, entry->path, entry->length + 1);
	kernfs_get(node);
	for (int level = scope->root->level; node && level < entry->level; level++) {
		struct kernfs_node *parent = node;

		node = kernfs_type(parent) == KERNFS_DIR ?
			       kernfs_find_and_get(parent, strsep(&scratch, "/")) :
			       NULL;
		kernfs_put(parent);
	}
	/* What the probe has stored meanwhile is newer. */
	if (node)
		cmpxchg(&entry->ino, 0, kernfs_ino(node));
	kernfs_put(node);
}

static int scope_add(struct pg_scope *scope, const char *path, struct pg_refusal *refusal)
{
	struct pg_scope_entry entry = { .path = path, .length = strlen(path) };

	if (entry.length && path[entry.length - 1] == '/')
		entry.length--;
	if (scope->nr == PERFGROUP_MAX_TASK_CGROUPS)
		return pg_refuse(refusal, -E2BIG, RANGE,
				 "threads and processes can be limited to %d cgroups at most",
				 PERFGROUP_MAX_TASK_CGROUPS);
	if (scope->root_length + 1 + entry.length >= PG_PROBE_PATH_SIZE - 1)
		return pg_refuse(refusal, -ENAMETOOLONG, RANGE,
				 "a cgroup's whole path must be shorter than %d bytes",
				 PG_PROBE_PATH_SIZE - 1);
	entry.level = scope->root->level + !!entry.length;
	for (unsigned int i = 0; i < entry.length; i++)
		entry.level += path[i] == '/';
	scope->entries[scope->nr++] = entry;
	return 0;
}

/**
 * pg_scope_init() - give a split the scope that its request names
 * @split: the split; needs pg_scope_free() whatever this returns
 * @refusal: says why not
 *
 * Return: 0 or a negative errno.
 */
int pg_scope_init(struct pg_split *split, struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &split->common->spec;
	size_t size = struct_size(split->scope, entries, PERFGROUP_MAX_TASK_CGROUPS);
	struct pg_scope *scope;
	int ret = pg_budget_take(&split->common->budget, PG_MEMORY, size, refusal);

	if (ret)
		return ret;
	scope = kzalloc(size, PG_GFP);
	if (!scope)
		return -ENOMEM;
	/* Pairs with thread_is_wanted(), which follow.c's probes can call already. */
	smp_store_release(&split->scope, scope);
	ret = pg_split_open_root(split, &scope->root, refusal);
	if (!ret && scope->root->level) {
		cgroup_path(scope->root, (char *)split->sample, PATH_MAX);
		scope->root_length = strlen((char *)split->sample);
	}
	for (const char *path = spec->cgroups; !ret && path < spec->cgroups + spec->cgroups_size;
	     path += strlen(path) + 1)
		ret = scope_add(scope, path, refusal);
	ret = ret ?: pg_probe_attach(&split->probes, cgroup_mkdir, scope_on_mkdir, split);
	for (unsigned int i = 0; !ret && i < scope->nr; i++)
		scope_look_up(scope, &scope->entries[i], (char *)split->sample);
	return ret;
}

/**
 * pg_scope_free() - free a split's scope, if it has one
 * @split: one that has stopped
 */
void pg_scope_free(struct pg_split *split)
{
	if (split->scope && split->scope->root)
		cgroup_put(split->scope->root);
	kfree(split->scope);
}
