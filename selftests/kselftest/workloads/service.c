// SPDX-License-Identifier: GPL-2.0-only
/* The demo's service: does 20 us of work every 500 us, and logs each answer that is 1 ms late. */
#include "load.h"

#define US 1000ULL
#define SECOND (1000000 * US)

int main(void)
{
	for (unsigned long long due = load_now();;) {
		unsigned long long end;

		due += 500 * US;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec){ due / SECOND, due % SECOND }, NULL);
		load_spin(1);
		end = load_now();
		if (end - due < 1000 * US)
			continue;
		dprintf(STDOUT_FILENO, "%.6f slow request: it came at %.6f, and took %.1f ms\n",
			end / 1e9, due / 1e9, (end - due) / 1e6);
		due = end;
	}
}
