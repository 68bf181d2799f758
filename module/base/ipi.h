/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_IPI_H
#define PG_BASE_IPI_H

#include <linux/smp.h>

#include "base/common.h"

/* A call to one CPU that is not waited for. */
struct pg_kick {
	call_single_data_t csd;
	void (*function)(struct pg_kick *kick);
	atomic_t pending;
};

void pg_kick_setup(struct pg_kick *kick, void (*function)(struct pg_kick *));
void pg_kick_send(struct pg_kick *kick, struct pg_common *common, int cpu);
void pg_kick_wait(struct pg_kick *kick);

int pg_ipi_call(struct pg_common *common, int cpu, smp_call_func_t function, void *data);
void pg_ipi_call_many(struct pg_common *common, smp_cond_func_t is_wanted, smp_call_func_t function,
		      void *data);

#endif
