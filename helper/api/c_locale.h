/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef API_C_LOCALE_H
#define API_C_LOCALE_H

/* The layers below read and write numbers and patterns as in "C", whatever the program has set. */

#include <locale.h>

/* Returns what c_locale_leave() takes. glibc and musl allocate nothing for "C", and cannot fail. */
static inline locale_t c_locale_enter(void)
{
	return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static inline void c_locale_leave(locale_t before)
{
	freelocale(uselocale(before));
}

#endif
