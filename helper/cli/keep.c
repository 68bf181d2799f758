// SPDX-License-Identifier: GPL-2.0-only
/* What "create" and "apply" share. */
#include <grp.h>

#include "cli/keep.h"
#include "cli/message.h"
#include "cli/settings.h"

static uint32_t keep_find_gid(struct context *ctx, const char *name)
{
	const struct group *group = getgrnam(name);
	uint64_t gid = group ? group->gr_gid : 0;

	if (!group && (!parse_u64(name, 10, &gid) || gid >= UINT32_MAX))
		die(ctx, "--readers: there is no Unix group '%s'; create it with groupadd", name);
	return gid;
}

/**
 * keep_prepare() - make the groups that @options ask for, ready for kept_commit(), or die
 */
void keep_prepare(struct context *ctx, struct candidate *candidate, const char *name,
		  const struct options *options)
{
	struct plan_spec spec = settings_for_plan(ctx, options);
	uint32_t readers = options->readers ? keep_find_gid(ctx, options->readers) : 0;

	spec.name = name;
	spec.default_interval = NS_PER_SEC;
	kept_prepare(ctx, candidate, &spec, options->readers ? &readers : NULL);
	die_if_failed(ctx);
}
