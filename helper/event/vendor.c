// SPDX-License-Identifier: LGPL-2.1-or-later
/* The CPU vendors' own event names, if the helper was built with libpfm4. */
#include "event/vendor.h"

#ifdef HAVE_LIBPFM
#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

/* Calls a function of libpfm4, with the prototype that its header gives. */
#define PFM(library, function) ((typeof(&pfm_##function))dlsym(library, "pfm_" #function))

/* Not linked, since relocating its tables would be a third of every start. It stays loaded. */
static void *vendor_load(void)
{
	void *pfm = dlopen("libpfm.so.4", RTLD_LAZY);

	return pfm && PFM(pfm, initialize)() == PFM_SUCCESS ? pfm : NULL;
}

/**
 * vendor_find() - encode one of libpfm4's names
 *
 * Return: false if it is none.
 */
bool vendor_find(const char *name, struct counter *counter)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t arg = { .attr = &attr, .size = sizeof(arg) };
	void *pfm = vendor_load();

	/* libpfm4 also matches software events and tracepoints, too loosely: refuse those types. */
	if (!pfm ||
	    PFM(pfm, get_os_event_encoding)(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &arg) ||
	    attr.type < PERF_TYPE_RAW)
		return false;
	/* A counter has no place for libpfm4's own privilege modifiers: refuse, not ignore, them. */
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

static void vendor_add_masks(struct context *ctx, struct strvec *names, void *pfm,
			     const pfm_event_info_t *event, const char *name)
{
	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (!PFM(pfm, get_event_attr_info)(event->idx, i, PFM_OS_NONE, &mask) &&
		    mask.type == PFM_ATTR_UMASK)
			strvec_add(ctx, names, ctx_printf(ctx, "%s:%s", name, mask.name));
	}
}

/**
 * vendor_list() - append libpfm4's names for this machine, as "pmu::event"
 * @masks: also as "pmu::event:mask"
 */
void vendor_list(struct context *ctx, struct strvec *names, bool masks)
{
	void *pfm = vendor_load();

	for (pfm_pmu_t pmu = PFM_PMU_NONE; pfm && pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info = { .size = sizeof(info) };

		if (PFM(pfm, get_pmu_info)(pmu, &info) || !info.is_present ||
		    info.type == PFM_PMU_TYPE_OS_GENERIC)
			continue;
		for (int i = info.first_event; i != -1; i = PFM(pfm, get_event_next)(i)) {
			pfm_event_info_t event = { .size = sizeof(event) };
			char *name;

			if (PFM(pfm, get_event_info)(i, PFM_OS_NONE, &event))
				continue;
			name = ctx_printf(ctx, "%s::%s", info.name, event.name);
			strvec_add(ctx, names, name);
			if (masks)
				vendor_add_masks(ctx, names, pfm, &event, name);
		}
	}
}
#else
bool vendor_find(const char *name, struct counter *counter)
{
	return false;
}

void vendor_list(struct context *ctx, struct strvec *names, bool masks)
{
}
#endif
