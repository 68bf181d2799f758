/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_OUTPUT_FILE_H
#define RUN_OUTPUT_FILE_H

#include "format/format.h"

/* The file of -o. The first two fields are the caller's to set. */
struct output_file {
	struct context *ctx;
	const struct output_config *config;
	int fd; /* -1 if the file is replaced whole */
	const char *replaced; /* that file, past any symbolic link */
	bool is_followed; /* the caller sets this too: rows come over time, and may be read meanwhile */
	bool has_old_contents; /* which have to be written over, at the first write */
	const char *earlier; /* the file that @fd is to replace, past any symbolic link; or NULL */
	const char *spare; /* the name of @fd's file; after the swap, of the earlier one */
	bool has_begun, has_swapped;
};

int output_file_open(struct output_file *output);
int output_file_begin(struct output_file *output);
int output_file_finish(struct output_file *output, bool is_whole);
int output_file_replace(const struct output_file *output, struct strbuf *text);

#endif
