/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef QUOTA_H
#define QUOTA_H

#include "lib/description.h"
#include "lib/stream/record.h"

/* --interval-count for a raw file, which is written without making rows. */
struct quota {
	const struct layout *layout;
	uint64_t *passed; /* by group */
	uint64_t left;
	uint64_t counted; /* the last tick that has been */
	uint64_t tick; /* of the last sample */
};

void quota_init(struct quota *quota, const struct layout *layout, const struct record_start *start);
void quota_add(struct quota *quota, const void *datagram, size_t size);
bool quota_is_met(const struct quota *quota);

#endif
