/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef REPORT_BRACE_MODIFIERS_H
#define REPORT_BRACE_MODIFIERS_H

#include "lib/description.h"

bool *brace_modifiers_find(struct context *ctx, const struct description *desc);

#endif
