/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FORMAT_OUTPUT_FILE_H
#define FORMAT_OUTPUT_FILE_H

#include "format/output.h"

int output_file_open(struct output *output);
int output_file_replace(struct output *output);
int output_file_write(int fd, const struct output_io *io, const struct strbuf *text);

#endif
