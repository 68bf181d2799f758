// SPDX-License-Identifier: GPL-2.0-only
/* What "create" and "apply" share. */
#include <grp.h>

#include "cmd/keep.h"
#include "cmd/message.h"
#include "cmd/settings.h"
#include "kernel/rotation.h"
#include "metric/metric.h"

static uint32_t keep_find_gid(struct context *ctx, const char *name)
{
	const struct group *group = getgrnam(name);
	uint64_t gid = group ? group->gr_gid : 0;

	if (!group && (!parse_u64(name, 10, &gid) || gid >= UINT32_MAX))
		ctx_fail(ctx, -ENOENT,
			 "--readers: there is no Unix group '%s'; create it with groupadd", name);
	return gid;
}

static struct plan_spec keep_spec(const char *name, const struct options *options)
{
	struct plan_spec spec = settings_for_plan(options);

	spec.name = name;
	spec.default_interval = NS_PER_SEC;
	spec.default_rotate = options->rotate_off ? 0 : PERFGROUP_ROTATE_AS_PERF;
	return spec;
}

/**
 * keep_note_short_history() - say so if there is no memory for all of a name's history
 */
void keep_note_short_history(struct context *ctx, const char *name,
			     const struct perfgroup_status *status)
{
	if (status->history_fits_ns < status->history_ns)
		ctx_note(
			ctx,
			"'%s' has room for about %.3g s of its %g s of history: lengthen -I, or raise the module's max_history_mb or max_memory_mb, or its maker's memory limit",
			name, (double)status->history_fits_ns / 1e9,
			(double)status->history_ns / 1e9);
}

/**
 * keep_prepare() - make the groups that @options ask for, ready for kept_commit()
 * @neighbour: the plan of a candidate that will start to count with this one, or NULL
 */
void keep_prepare(struct context *ctx, struct candidate *candidate, const char *name,
		  const struct options *options, const struct plan *neighbour)
{
	struct plan_spec spec = keep_spec(name, options);
	uint32_t readers = options->readers ? keep_find_gid(ctx, options->readers) : 0;

	spec.neighbour = neighbour;
	if (!ctx_error(ctx))
		kept_prepare(ctx, candidate, &spec, options->readers ? &readers : NULL);
	/* A bad metric is refused now, and not by every later reader. */
	if (!ctx_error(ctx))
		metrics_compile(ctx, &(struct metrics){}, &(struct strvec){},
				&candidate->plan.desc);
	if (!ctx_error(ctx) && options->spec.rotate)
		rotation_note_if_denied(ctx, &candidate->plan.desc, true);
	if (!ctx_error(ctx) && spec.history) {
		struct kept made = { .ids = (uint32_t *)(uintptr_t)candidate->request.ids,
				     .nr_ids = candidate->request.nr_ids };
		struct perfgroup_status status = kept_status(ctx, &made);

		keep_note_short_history(ctx, name, &status);
	}
}

/**
 * keep_restore() - mend a kept group that @options made, or say why it stays as it is
 *
 * Return: whether it counts as it was made to.
 */
bool keep_restore(struct context *ctx, const struct kept *kept, const struct options *options)
{
	struct plan_spec spec = keep_spec(kept->name, options);
	struct message why;

	if (!kept_restore(ctx, kept, &spec))
		return true;
	why = *ctx_message(ctx);
	ctx_clear_error(ctx);
	ctx_note(ctx, "cannot restore '%s' on every CPU: %s; to start it afresh, delete it first",
		 kept->name, why.text);
	return false;
}
