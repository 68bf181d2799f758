/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ARENA_H
#define ARENA_H

#include "lib/util/base.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Each target defines these two. What the first allocates stays; the second's is freed. */
void fuzz_setup(void);
/* @data is a copy, with a NUL after it. die() ends the input, and is no failure. */
void fuzz_one(char *data, size_t size);

/* After this, die() is a failure: what follows has to be accepted. */
void fuzz_must_succeed(void);

#endif
