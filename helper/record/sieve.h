/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef RECORD_SIEVE_H
#define RECORD_SIEVE_H

#include "record/description.h"
#include "record/record.h"

/* Writes records as a raw file that says nothing of some events and cgroups. */
struct sieve;

struct sieve *sieve_new(struct strbuf *out, const struct description *desc, const bool *shown);
void sieve_put(void *self, enum record_type type, const void *data, size_t size);
void sieve_free(struct sieve *sieve);

#endif
