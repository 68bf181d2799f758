// SPDX-License-Identifier: LGPL-2.1-or-later
/* Saying so when groups that were to rotate at random stay on perf's grid. */
#include "kernel/device.h"
#include "kernel/rotation.h"

/**
 * rotation_note_if_denied() - give a note if the module cannot rotate some group, and that matters
 * @asked: the user named a time. Otherwise it matters only if the group has been multiplexed.
 *
 * Return: whether there was a note.
 */
bool rotation_note_if_denied(struct context *ctx, const struct description *desc, bool asked)
{
	struct perfgroup_status status;

	for (size_t i = 0; i < desc->nr_groups; i++) {
		uint32_t id = desc->groups[i].id;

		if (!device_status(ctx, id, &status) ||
		    !(status.flags & PERFGROUP_STATUS_CANNOT_ROTATE) ||
		    !(asked || device_read_states(ctx, id, NULL) & STATES_MULTIPLEXED))
			continue;
		ctx_note(
			ctx,
			"multiplexed events stay on perf's fixed grid, and get no margin: the module's allow_rotation is off, or this kernel rules rotation out");
		return true;
	}
	return false;
}
