/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EVENT_ATTR_H
#define EVENT_ATTR_H

#include <linux/perf_event.h>

#include "util/base.h"

struct perf_event_attr attr_from_member(const struct perfgroup_member *member);

#endif
