// SPDX-License-Identifier: GPL-2.0-only
/* The scheduler's and cgroups' tracepoints are not exported, but can be found by name. */
#include <linux/string.h>

#include "base/tracepoints.h"

struct search {
	const char *name;
	struct tracepoint *found;
};

static void tracepoint_match(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

/**
 * __pg_probe_attach() - pg_probe_attach() without its check of the prototype
 * @probes: remembers the probe
 * @name: the tracepoint's
 * @function: the probe
 * @data: its first argument
 *
 * Return: 0 or a negative errno.
 */
int __pg_probe_attach(struct pg_probes *probes, const char *name, void *function, void *data)
{
	struct search search = { .name = name };
	int ret;

	if (!IS_ENABLED(CONFIG_TRACEPOINTS) || WARN_ON_ONCE(probes->nr == PG_MAX_PROBES))
		return -EOPNOTSUPP;
	for_each_kernel_tracepoint(tracepoint_match, &search);
	if (!search.found)
		return -EOPNOTSUPP;
	ret = tracepoint_probe_register(search.found, function, data);
	if (ret)
		return ret;
	probes->data = data;
	probes->probes[probes->nr].tracepoint = search.found;
	probes->probes[probes->nr++].function = function;
	return 0;
}

/**
 * pg_probes_detach() - detach all the probes; some may still be running
 * @probes: the probes
 */
void pg_probes_detach(struct pg_probes *probes)
{
	for (unsigned int i = probes->nr; IS_ENABLED(CONFIG_TRACEPOINTS) && i--;)
		tracepoint_probe_unregister(probes->probes[i].tracepoint,
					    probes->probes[i].function, probes->data);
}

/**
 * pg_probes_wait() - wait until no detached probe is running, which takes tens of milliseconds
 * @probes: the probes
 */
void pg_probes_wait(struct pg_probes *probes)
{
	if (probes->nr)
		tracepoint_synchronize_unregister();
}
