/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FILES_H
#define FILES_H

#include "lib/util/strvec.h"

__printf(1, 2) char *sysfs_path(const char *format, ...);
bool file_exists(const char *path);
bool file_read(const char *path, size_t limit, struct text *text);
char *file_value(const char *path);
struct words file_list(const char *directory);
char *tracefs_events(void);
char *cgroup_root(void);

#endif
