/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef REPEAT_H
#define REPEAT_H

#include "format/output.h"

void repeat_add(struct series_table *runs, const struct row *row);
void repeat_print(struct output *output);

#endif
