/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FORMAT_TOP_H
#define FORMAT_TOP_H

#include "format/format.h"

bool top_is_redrawn(const struct output *output);
void top_take_key(struct output *output, char key);

#endif
