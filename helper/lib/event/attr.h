/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_EVENT_ATTR_H
#define LIB_EVENT_ATTR_H

#include <linux/perf_event.h>

#include "lib/util/base.h"

struct perf_event_attr attr_from_member(const struct perfgroup_member *member);

#endif
