/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef METRIC_ROW_FACTS_H
#define METRIC_ROW_FACTS_H

#include "record/description.h"
#include "metric/formula.h"

/* The CPUs that a description knows, and which of them it counts. */
struct machine {
	const struct description *desc;
	struct machine_cpu *cpus; /* in the order of their sockets, dies and cores */
	size_t nr;
	bool counts_all_tasks; /* and so all that a CPU does */
};

/* Which of the counted CPUs a row is for. */
struct row_cpus {
	int cpu; /* or -1 */
	uint64_t place; /* or 0 */
};

void machine_init(struct context *ctx, struct machine *machine, const struct description *desc);
void row_facts_fill(double facts[NR_ROW_FACTS], const struct machine *machine, struct row_cpus row,
		    enum topology_level reach);

#endif
