/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_DEVICE_H
#define LIB_DEVICE_H

#include "lib/util/strbuf.h"

/* Some CPU no longer counts as it was asked to. */
#define STATUS_DEGRADED (PERFGROUP_STATUS_RECREATED | PERFGROUP_STATUS_UNCOUNTED)

/* In what device_read_states() gives: the member has been off the PMU. */
#define STATES_MULTIPLEXED (1U << PERFGROUP_STATE_SCALED | 1U << PERFGROUP_STATE_NOT_COUNTED)

int device_try_open(struct context *ctx, struct perfgroup_features *features);
int device_open(struct context *ctx);
int device_call(struct context *ctx, unsigned int request, void *argument);
bool device_has(struct context *ctx, enum perfgroup_extension extension);
int device_fail(struct context *ctx, int error, const char *doing);

int device_enable(struct context *ctx, uint32_t id, uint32_t flags, uint64_t origin);
int device_disable(struct context *ctx, uint32_t id);
int device_destroy(struct context *ctx, uint32_t id);
bool device_status(struct context *ctx, uint32_t id, struct perfgroup_status *status);
int device_read(struct context *ctx, uint32_t id, struct strbuf *samples);
int device_read_history(struct context *ctx, struct perfgroup_history *request,
			struct strbuf *piece);
uint32_t device_read_states(struct context *ctx, uint32_t id, uint32_t *members);

#endif
