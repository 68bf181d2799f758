// SPDX-License-Identifier: GPL-2.0-only
/* Records as they come. It has no rows: whoever has the records appends them with raw_write(). */
#include "format/format.h"
#include "record/raw_file.h"

static void raw_begin(struct output *output)
{
	raw_write_header(&output->text, output->desc);
}

const struct format format_raw = { .name = "raw", .traits = FORMAT_ONE_PIECE, .begin = raw_begin };
