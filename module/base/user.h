/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_USER_H
#define PG_BASE_USER_H

#include <linux/mutex.h>

#include "base/limits.h"

/* What one unprivileged user has the module spend, over all groups. NULL is the privileged. */
struct pg_user;

enum pg_user_work {
	PG_WORK_REQUEST,
	PG_WORK_DELIVERY,
};

struct pg_user *pg_user_of_current(void);
struct pg_user *pg_user_get(struct pg_user *user);
void pg_user_put(struct pg_user *user);
void pg_users_exit(void);

void pg_user_charge_time(struct pg_user *user, enum pg_user_work work, u64 ns);
u64 pg_user_rests_until(struct pg_user *user, enum pg_user_work work);
struct mutex *pg_user_queue(struct pg_user *user);

int pg_user_take_memory(struct pg_user *user, struct pg_budget *budget, size_t bytes);
void pg_user_give_memory(struct pg_user *user, struct pg_budget *budget, size_t bytes);
s64 pg_users_memory(void);

int pg_user_begin_request(struct pg_user *user, size_t bytes, bool always);
void pg_user_end_request(struct pg_user *user, size_t bytes);
int pg_user_begin_copy(struct pg_user *user, size_t bytes);
void pg_user_end_copy(struct pg_user *user, size_t bytes);

#endif
