/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_ROTATION_H
#define LIB_ROTATION_H

#include "lib/description.h"

bool rotation_note_if_denied(struct context *ctx, const struct description *desc, bool asked);

#endif
