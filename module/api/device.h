/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_API_DEVICE_H
#define PG_API_DEVICE_H

#include <linux/miscdevice.h>

struct net;

extern struct miscdevice pg_device;

bool pg_device_is_given(const struct net *net);

#endif
