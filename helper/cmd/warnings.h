/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_WARNINGS_H
#define CMD_WARNINGS_H

#include "run/outlet.h"

bool warnings_close(struct outlet *outlet);

#endif
