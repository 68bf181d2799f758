/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EVENT_PROBE_H
#define EVENT_PROBE_H

#include "event/event.h"

bool probe_is_fatal(void);
bool probe_finds_missing(const struct counter *counter);

#endif
