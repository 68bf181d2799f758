/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_API_HOST_H
#define PG_API_HOST_H

int pg_host_init(void);
void pg_host_exit(void);

#endif
