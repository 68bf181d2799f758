/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef INSIDE_H
#define INSIDE_H

struct dentry;

struct dentry *inside_create_files(void);

#endif
