/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SPLIT_SCOPE_H
#define PG_SPLIT_SCOPE_H

#include <linux/cgroup.h>

#include "split/split.h"

/* The cgroups to which a split by thread or process is limited. */
struct pg_scope {
	struct cgroup *root;
	size_t root_length; /* how much of a descendant's path in a tracepoint is the root's */
	unsigned int nr;
	struct pg_scope_entry {
		const char *path; /* in the spec */
		unsigned int length; /* of @path, without any slash at its end */
		int level;
		unsigned long ino; /* of the latest cgroup with that path, or 0 */
	} entries[];
};

int pg_scope_init(struct pg_split *split, struct pg_refusal *refusal);
void pg_scope_free(struct pg_split *split);

/* Whether @cgroup, of the default hierarchy, is one of the scope's or below one. */
static inline bool pg_scope_has(const struct pg_scope *scope, struct cgroup *cgroup)
{
	for (unsigned int i = 0; i < scope->nr; i++) {
		const struct pg_scope_entry *entry = &scope->entries[i];

		if (cgroup->level >= entry->level &&
		    pg_cgroup_ancestor_ino(cgroup, entry->level) == READ_ONCE(entry->ino))
			return true;
	}
	return false;
}

#endif
