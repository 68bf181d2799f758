/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ENTRY_H
#define ENTRY_H

#include "util/strbuf.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void fuzz_check(bool good);
void fuzz_put_file(int folder, const char *name, const char *value, size_t length);

/* Each target defines these two. @data is a copy, with a NUL after it. */
void fuzz_setup(struct context *ctx);
void fuzz_one(struct context *ctx, char *data, size_t size);

#endif
