/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TALLY_H
#define TALLY_H

#include "format/output.h"
#include "lib/stream/record.h"

/* Turns records into rows. */
struct tally;

struct tally *tally_new(const struct layout *layout, struct output *output);
void tally_feed(struct tally *tally, enum record_type type, const void *data, size_t size);
bool tally_has_ended(const struct tally *tally);
bool tally_is_done(const struct tally *tally);
void tally_cut_short(struct tally *tally);
void tally_free(struct tally *tally);

#endif
