/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef KERNEL_ROTATION_H
#define KERNEL_ROTATION_H

#include "record/description.h"

bool rotation_note_if_denied(struct context *ctx, const struct description *desc, bool asked);

#endif
