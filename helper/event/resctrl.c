// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which of the cache's and the memory bus's figures this host's resctrl has. */
#include "event/resctrl.h"
#include "util/files.h"

/**
 * resctrl_file() - the name of a resctrl event, which is also that of its files
 */
const char *resctrl_file(enum event_tool tool)
{
	static const char *const files[NR_RESCTRL_TOOLS] = { "llc_occupancy", "mbm_total_bytes",
							     "mbm_local_bytes" };

	return files[tool - TOOL_LLC_OCCUPANCY];
}

/**
 * resctrl_root() - where resctrl is mounted, or else would be
 */
char *resctrl_root(struct context *ctx)
{
	return sysfs_mount(ctx, "fs/resctrl", "info", "resctrl");
}

/**
 * resctrl_why_not() - why a resctrl event cannot be counted here, or NULL if it can
 */
const char *resctrl_why_not(struct context *ctx, enum event_tool tool)
{
	const char *root = resctrl_root(ctx), *line;
	char *features = file_value(ctx, ctx_printf(ctx, "%s/info/L3_MON/mon_features", root));

	if (!file_exists(root))
		return "there is no resctrl: it takes a CPU with Intel RDT, AMD PQoS or Arm MPAM, which virtual machines do not show, and a kernel with resctrl";
	if (!file_exists(ctx_printf(ctx, "%s/info", root)))
		return "resctrl is not mounted: as root, 'mount -t resctrl none /sys/fs/resctrl'";
	while (features && (line = next_line(&features))) {
		if (streq(line, resctrl_file(tool)))
			return NULL;
	}
	return "resctrl does not monitor it on this CPU; where errata turn it off, boot with rdt=cmt,mbmtotal,mbmlocal";
}
