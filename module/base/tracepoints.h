/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_TRACEPOINTS_H
#define PG_BASE_TRACEPOINTS_H

#include <linux/tracepoint.h>

#define PG_MAX_PROBES 9

/* Functions attached to the kernel's tracepoints, all with the same data. */
struct pg_probes {
	unsigned int nr;
	void *data;
	struct {
		struct tracepoint *tracepoint;
		void *function;
	} probes[PG_MAX_PROBES];
};

int __pg_probe_attach(struct pg_probes *probes, const char *name, void *function, void *data);
void pg_probes_detach(struct pg_probes *probes);
void pg_probes_wait(struct pg_probes *probes);

/* Does not compile unless @function has the tracepoint's prototype. */
#define pg_probe_attach(probes, name, function, data) \
	(check_trace_callback_type_##name(function),  \
	 __pg_probe_attach(probes, #name, function, data))

#endif
