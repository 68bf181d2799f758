/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef REQUESTS_H
#define REQUESTS_H

#include "client.h"

/* Every ioctl, in order. The first release's sizes must not follow the header. */
static const struct {
	unsigned long request;
	uint32_t size;
	uint32_t first_size;
} requests[] = {
	{ PERFGROUP_IOC_FEATURES, sizeof(struct perfgroup_features), 24 },
	{ PERFGROUP_IOC_CREATE, sizeof(struct perfgroup_create), 208 },
	{ PERFGROUP_IOC_ADOPT, sizeof(struct perfgroup_adopt), 152 },
	{ PERFGROUP_IOC_ENABLE, sizeof(struct perfgroup_enable), 24 },
	{ PERFGROUP_IOC_DISABLE, sizeof(struct perfgroup_ref), 8 },
	{ PERFGROUP_IOC_REFRESH, sizeof(struct perfgroup_refresh), 16 },
	{ PERFGROUP_IOC_READ, sizeof(struct perfgroup_read), 24 },
	{ PERFGROUP_IOC_STATUS, sizeof(struct perfgroup_status), 64 },
	{ PERFGROUP_IOC_DESTROY, sizeof(struct perfgroup_ref), 8 },
	{ PERFGROUP_IOC_KEEP, sizeof(struct perfgroup_keep), 232 },
	{ PERFGROUP_IOC_DELETE, sizeof(struct perfgroup_delete), 72 },
};

#endif
