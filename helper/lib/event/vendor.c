// SPDX-License-Identifier: GPL-2.0-only
/* The CPU vendors' own event names, if the helper was built with libpfm4. */
#include "lib/event/builtin.h"

#ifdef HAVE_LIBPFM
#include <perfmon/pfmlib_perf_event.h>

bool vendor_find(const char *name, struct counter *counter)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t arg = { .attr = &attr, .size = sizeof(arg) };

	/* It also knows software events and tracepoints, loosely; those are ours to judge. */
	if (pfm_initialize() != PFM_SUCCESS ||
	    pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &arg) ||
	    attr.type < PERF_TYPE_RAW)
		return false;
	/* A privilege level that only it understands must not be dropped in silence. */
	if (attr.exclude_user || attr.exclude_kernel)
		return false;
	*counter = (struct counter){
		.pmu = "cpu",
		.type = attr.type,
		.config = { attr.config, attr.bp_addr, attr.bp_len },
		.scale = 1,
	};
	return true;
}

void vendor_list(struct words *names)
{
	if (pfm_initialize() != PFM_SUCCESS)
		return;
	for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info = { .size = sizeof(info) };

		if (pfm_get_pmu_info(pmu, &info) || !info.is_present ||
		    info.type == PFM_PMU_TYPE_OS_GENERIC)
			continue;
		for (int i = info.first_event; i != -1; i = pfm_get_event_next(i)) {
			pfm_event_info_t event = { .size = sizeof(event) };

			if (!pfm_get_event_info(i, PFM_OS_NONE, &event))
				words_add(names, xprintf("%s::%s", info.name, event.name));
		}
	}
}
#else
bool vendor_find(const char *name, struct counter *counter)
{
	return false;
}

void vendor_list(struct words *names)
{
}
#endif
