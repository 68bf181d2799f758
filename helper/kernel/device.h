/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef KERNEL_DEVICE_H
#define KERNEL_DEVICE_H

#include "record/description.h"

/* Some CPU no longer counts as it was asked to. */
#define STATUS_DEGRADED (PERFGROUP_STATUS_RECREATED | PERFGROUP_STATUS_UNCOUNTED)

/* In what device_read_states() gives: the member has been off the PMU. */
#define STATES_MULTIPLEXED (1U << PERFGROUP_STATE_SCALED | 1U << PERFGROUP_STATE_NOT_COUNTED)

enum device_switch {
	SWITCH_OFF,
	SWITCH_ON,
	SWITCH_ON_FROM_NOW, /* new groups count their ticks from this moment */
};

int device_try_open(struct context *ctx, struct perfgroup_features *features);
int device_open(struct context *ctx);
int device_call(struct context *ctx, unsigned int request, void *argument);
bool device_is_current(struct context *ctx);
int device_require_current(struct context *ctx);
int device_fail(struct context *ctx, int error, const char *doing);

int device_switch(struct context *ctx, uint32_t *ids, size_t nr, enum device_switch to);
int device_switch_all(struct context *ctx, const struct description *desc, enum device_switch to);
int device_destroy(struct context *ctx, uint32_t id);
bool device_status(struct context *ctx, uint32_t id, struct perfgroup_status *status);
int device_read(struct context *ctx, uint32_t id, bool with_removed, struct strbuf *samples);
int device_read_history(struct context *ctx, struct perfgroup_history *request,
			struct strbuf *piece);
uint32_t device_read_states(struct context *ctx, uint32_t id, uint32_t *members);

#endif
