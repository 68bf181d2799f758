/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_IPI_H
#define PG_BASE_IPI_H

#include <linux/smp.h>

#include "base/common.h"

int pg_ipi_call(struct pg_common *common, int cpu, smp_call_func_t function, void *data);
void pg_ipi_call_many(struct pg_common *common, smp_cond_func_t is_wanted, smp_call_func_t function,
		      void *data);

#endif
