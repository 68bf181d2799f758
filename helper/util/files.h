/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef UTIL_FILES_H
#define UTIL_FILES_H

#include "util/strvec.h"

__printf(2, 3) char *sysfs_path(struct context *ctx, const char *format, ...);
bool file_exists(const char *path);
bool file_read(const char *path, size_t limit, struct strbuf *text);
char *file_value(struct context *ctx, const char *path);
struct strvec file_list(struct context *ctx, const char *directory);
char *sysfs_mount(struct context *ctx, const char *usual, const char *proof, const char *type);
char *tracefs_events(struct context *ctx);
char *cgroup_root(struct context *ctx);

#endif
