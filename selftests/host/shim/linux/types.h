/* SPDX-License-Identifier: GPL-2.0-only */
/* This folder has as much of the kernel's headers as the module's pure arithmetic needs. */
#include_next <linux/types.h>
#include <stdbool.h>

#define u32 __u32
#define u64 __u64
#define s64 __s64
#define u128 unsigned __int128
