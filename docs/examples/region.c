// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Measures parts of a program: one by hand, and then some as named regions.
 *
 *   cc region.c -o region $(pkg-config --cflags --libs libperfgroup)
 *   ./region [EVENTS]
 */
#include <err.h>
#include <inttypes.h>
#include <libperfgroup.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_EVENTS 16
#define NR_NUMBERS 65536

static unsigned int numbers[NR_NUMBERS];

static void fill(void)
{
	for (unsigned int i = 0; i < NR_NUMBERS; i++)
		numbers[i] = i * 2654435761U % 1000;
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

int main(int argc, char **argv)
{
	struct perfgroup_count before[MAX_EVENTS], after[MAX_EVENTS];
	struct perfgroup_self *self;
	char *report;

	if (perfgroup_self_open(&self, argc > 1 ? argv[1] : "task-clock,page-faults", 0))
		errx(1, "%s", perfgroup_self_error(self));

	if (perfgroup_self_read(self, before, MAX_EVENTS))
		errx(1, "cannot read the counters");
	fill();
	if (perfgroup_self_read(self, after, MAX_EVENTS))
		errx(1, "cannot read the counters");
	perfgroup_subtract(after, before, perfgroup_self_nr_events(self));
	for (size_t i = 0; i < perfgroup_self_nr_events(self); i++) {
		const char *name = perfgroup_self_event(self, i)->name;

		if (after[i].state == PERFGROUP_COUNT_OK ||
		    after[i].state == PERFGROUP_COUNT_SCALED)
			printf("%s: %" PRIu64 "\n", name, after[i].scaled);
		else
			printf("%s: not counted\n", name);
	}

	for (int i = 0; i < 3; i++) {
		perfgroup_region_begin(self, "round");
		fill();
		perfgroup_region_begin(self, "sort");
		qsort(numbers, NR_NUMBERS, sizeof(*numbers), compare);
		perfgroup_region_end(self, "sort");
		perfgroup_region_end(self, "round");
	}
	if (perfgroup_region_report(&self, 1, PERFGROUP_REPORT_TABLE, &report))
		errx(1, "cannot make the report");
	printf("\n%s", report);
	free(report);
	perfgroup_self_close(self);
	return 0;
}
