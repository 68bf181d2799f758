/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_STREAM_SUMMED_STEPS_H
#define PG_STREAM_SUMMED_STEPS_H

#include "stream/batch.h"

void pg_summed_steps_add(struct pg_batch *batch, const struct pg_source *source,
			 const struct pg_run *run);

#endif
