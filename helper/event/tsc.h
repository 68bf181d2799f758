/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EVENT_TSC_H
#define EVENT_TSC_H

double tsc_frequency(void);

#endif
