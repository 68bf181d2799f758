/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAW_H
#define RAW_H

#include <stdio.h>

#include "format/output.h"
#include "lib/stream/record.h"

#define RAW_MAGIC "PERFGRP\n"
#define RAW_VERSION 1
#define RAW_BYTE_ORDER 0x01020304
#define RAW_ALIGN 8

struct raw_header {
	char magic[8];
	uint32_t byte_order;
	uint32_t version;
};

/* Its bytes follow, padded to RAW_ALIGN. */
struct raw_record {
	uint32_t type;
	uint32_t size;
};

void *raw_reserve(struct output *output, size_t room);
void raw_commit(struct output *output, enum record_type type, size_t size);
void raw_add(struct output *output, enum record_type type, const void *data, size_t size);
bool raw_replay(FILE *file, struct output *output, const struct options *options);

#endif
