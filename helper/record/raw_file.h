/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef RECORD_RAW_FILE_H
#define RECORD_RAW_FILE_H

/* Raw files, which docs/raw-format.md defines: a header, then records. */

#include <stdio.h>

#include "record/description.h"
#include "record/record.h"

#define RAW_MAGIC "PERFGRP\n"
#define RAW_VERSION 1
/* Such a file may have enum perfgroup_form, which a reader of version 1 would skip. */
#define RAW_VERSION_FORMS 2
#define RAW_BYTE_ORDER 0x01020304
#define RAW_ALIGN 8

#define RAW_CUT_OFF "warning: the file is cut off; its whole records have been reported"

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

struct raw_reader {
	struct context *ctx;
	FILE *file;
	uint64_t offset; /* bytes read */
	bool at_header; /* of another file, whose magic has been read */
	struct raw_record record; /* the latest */
	struct strbuf payload; /* its bytes */
};

int raw_reader_open(struct context *ctx, struct raw_reader *reader, FILE *file,
		    struct description *desc);
bool raw_reader_next(struct raw_reader *reader);
int raw_reader_finish(struct raw_reader *reader);

void raw_write_header(struct strbuf *out, const struct description *desc);
void *raw_reserve(struct strbuf *out, size_t room);
void raw_commit(struct strbuf *out, enum record_type type, size_t size);
void raw_write(struct strbuf *out, enum record_type type, const void *data, size_t size);

#endif
