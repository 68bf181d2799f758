/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMU_H
#define PMU_H

#include <linux/perf_event.h>

/* The "event" field. Any other counts "rate" every microsecond. */
#define PGTEST_LEVEL 2
#define PGTEST_POKES 3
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

/* A PMU with two counters of 64 bits, no interrupt and no way to exclude a privilege level. */
struct pgtest_pmu {
	struct pmu pmu;
	int __percpu *used;
};

/* One file's PMUs. */
struct pgtest_driver {
	int (*init)(void);
	void (*exit)(void);
};

extern const struct pgtest_driver pgtest_box, pgtest_hybrid, pgtest_cpu, pgtest_power, pgtest_card;
extern const struct attribute_group pgtest_format;
extern bool pgtest_awkward;
extern atomic64_t pgtest_extra_energy;

int pgtest_box_type(unsigned int index);
u64 pgtest_microseconds(void);
void pgtest_count(struct perf_event *event, u64 delta);
int pgtest_check(struct perf_event *event, unsigned int counters);
int pgtest_event_init(struct perf_event *event);
void pgtest_read(struct perf_event *event);
void pgtest_start(struct perf_event *event, int flags);
int pgtest_add(struct perf_event *event, int flags);
void pgtest_del(struct perf_event *event, int flags);
int pgtest_register(struct pgtest_pmu *test, const char *name, const struct pmu *own);
void pgtest_unregister(struct pgtest_pmu *test);

static inline unsigned int pgtest_kind(const struct perf_event *event)
{
	return event->attr.config & 0xff;
}

/* Intel's slots and topdown metrics, which take no general counter. */
static inline bool pgtest_is_fixed(const struct perf_event *event)
{
	return !pgtest_kind(event) && event->attr.config & 0xff00;
}

#endif
