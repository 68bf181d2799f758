/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_CREATE_H
#define PLAN_CREATE_H

#include "plan/submit.h"

int plan_create(struct plan *plan);

#endif
