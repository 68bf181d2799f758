/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMU_H
#define PMU_H

#include <linux/perf_event.h>

/* The "event" field. Any other counts "rate" every microsecond. */
#define PGTEST_LEVEL 2
#define PGTEST_ENERGY 4

/*
 * Before 6.2 all PMUs of perf_hw_context share each task's context, which keeps
 * pointing to the first of them after its module is gone.
 */
#ifdef PG_HAVE_TASK_CTX_ARRAY
#define PGTEST_CORE_CONTEXT perf_sw_context
#else
#define PGTEST_CORE_CONTEXT perf_hw_context
#endif

#define PGTEST_GROUP(group_name, ...)                         \
	(&(const struct attribute_group){ .name = group_name, \
					  .attrs = (struct attribute *[]){ __VA_ARGS__, NULL } })

/* A PMU with two counters of 64 bits, and no interrupt. */
struct pgtest_pmu {
	struct pmu pmu;
	int __percpu *used;
};

/* One file's PMUs. */
struct pgtest_driver {
	int (*init)(void);
	void (*exit)(void);
};

extern const struct pgtest_driver pgtest_box, pgtest_hybrid, pgtest_card;
extern const struct attribute_group pgtest_format;

int pgtest_box_type(unsigned int index);
int pgtest_event_init(struct perf_event *event);
int pgtest_register(struct pgtest_pmu *test, const char *name, const struct pmu *own);
void pgtest_unregister(struct pgtest_pmu *test);

#endif
