/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef RECORD_EXCERPT_H
#define RECORD_EXCERPT_H

#include "record/clock.h"
#include "record/description.h"
#include "record/record.h"

/* The recent datagrams of a stream, and a baseline for them. It can be cut into a raw file. */
struct excerpt;

struct excerpt *excerpt_new(struct context *ctx, const struct description *desc);
void excerpt_add(struct excerpt *excerpt, enum record_type type, const void *data, size_t size);
uint64_t excerpt_trim(struct excerpt *excerpt, uint64_t tick, size_t max_bytes);
size_t excerpt_size(const struct excerpt *excerpt);
uint64_t excerpt_passed(const struct excerpt *excerpt);
void excerpt_play(struct excerpt *excerpt, struct stamped_start stamped, uint64_t last_tick,
		  record_handler *put, void *data);
void excerpt_free(struct excerpt *excerpt);

#endif
