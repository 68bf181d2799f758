/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_COMPAT_H
#define PG_BASE_COMPAT_H

/* Every difference between kernels. compat.mk finds the PG_HAVE_ ones in the headers. */

#include <linux/cgroup.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/perf_event.h>
#include <linux/sched/isolation.h>
#include <linux/sched/mm.h>
#include <net/genetlink.h>

#ifndef CONFIG_PERF_EVENTS
#error "perfgroup needs a kernel built with CONFIG_PERF_EVENTS"
#endif
#if !defined(CONFIG_NET) || !defined(CONFIG_CGROUPS)
#error "perfgroup needs a kernel built with CONFIG_NET and CONFIG_CGROUPS"
#endif

/* Kernels without that export also have tracepoints that can give a probe another's data. */
#if !defined(PERF_EV_CAP_SIBLING) || !defined(PG_HAVE_FPUT_SYNC)
#error "perfgroup needs Linux 5.10 or later, with updates that export __fput_sync()"
#endif

/* Helpers that older kernels lack, under the names that they have today. */

#ifndef GENL_REQ_ATTR_CHECK
#define GENL_REQ_ATTR_CHECK(info, type) (!(info)->attrs[type])
#endif

#ifndef INIT_CSD
#define INIT_CSD(csd, function, data) \
	(*(csd) = (call_single_data_t){ .func = function, .info = data })
#endif

#ifndef IRQ_WORK_INIT_HARD
#define IRQ_WORK_INIT_HARD(function) \
	((struct irq_work){ .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), .func = function })
#endif

#ifndef PG_HAVE_HK_TYPE
#define HK_TYPE_DOMAIN HK_FLAG_DOMAIN
#define HK_TYPE_TICK HK_FLAG_TICK
#endif

#ifndef PG_HAVE_KMALLOC_SIZE_ROUNDUP
#define kmalloc_size_roundup roundup_pow_of_two
#endif

#ifndef PG_HAVE_CPUMASK_WEIGHT_AND
static inline unsigned int cpumask_weight_and(const struct cpumask *a, const struct cpumask *b)
{
	unsigned int weight = 0;
	int cpu;

	for_each_cpu_and(cpu, a, b)
		weight++;
	return weight;
}
#endif

/* Where a module cannot name the payer in an interrupt, only its own limits count that memory. */
#if defined(CONFIG_MEMCG) && !defined(PG_HAVE_INT_ACTIVE_MEMCG)
static inline struct mem_cgroup *pg_set_active_memcg(struct mem_cgroup *memcg)
{
	if (!in_interrupt())
		swap(current->active_memcg, memcg);
	return memcg;
}

#define set_active_memcg pg_set_active_memcg
#endif

#ifndef PG_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* Perf's own structures and ways. base/perf_check.c tests what it can of them at load. */

#ifdef PG_HAVE_TIME_CTX
#define pg_ctx_time(ctx) ((ctx)->time.time)
#define pg_ctx_offset(ctx) ((ctx)->time.offset)
#else
#define pg_ctx_time(ctx) ((ctx)->time)
#define pg_ctx_offset(ctx) ((ctx)->time - (ctx)->timestamp)
#endif

#ifdef PG_HAVE_GUEST_TIME
#define pg_ctx_guest_time(ctx) ((ctx)->timeguest.time)
#else
#define pg_ctx_guest_time(ctx) 0
#endif

#ifdef PG_HAVE_TASK_CTX_ARRAY
#define PG_TASK_CONTEXTS perf_nr_task_contexts
#define pg_task_ctx(task, n) READ_ONCE((task)->perf_event_ctxp[n])
#else
#define PG_TASK_CONTEXTS 1
#define pg_task_ctx(task, n) READ_ONCE((task)->perf_event_ctxp)
#endif

/* Whether perf_event_read_value() counts a child twice while that exits. */
#ifdef PERF_ATTACH_CHILD
#define PG_RECOUNTS_EXITING_CHILDREN false
#else
#define PG_RECOUNTS_EXITING_CHILDREN true
#endif

/*
 * Linux 7.3 adds an exiting child's times to its parent's before it updates them, which loses the
 * child's last wait for a counter. No header shows that, so it is made up for wherever it can be:
 * where a task's software and hardware events share a clock.
 */
#define PG_MAY_LOSE_CHILD_TIME (PG_TASK_CONTEXTS == 1)

/* The security module's rules for perf, as far as this kernel lets a module ask. */
#if !defined(PG_HAVE_PERF_ALLOW_KERNEL)
#define pg_perf_allow_kernel(attr) 0
#elif defined(PG_HAVE_BARE_PERF_ALLOW)
#define pg_perf_allow_kernel(attr) perf_allow_kernel()
#else
#define pg_perf_allow_kernel(attr) perf_allow_kernel(attr)
#endif
#if !defined(PG_HAVE_PERF_ALLOW_CPU)
#define pg_perf_allow_cpu(attr) 0
#elif defined(PG_HAVE_BARE_PERF_ALLOW)
#define pg_perf_allow_cpu(attr) perf_allow_cpu()
#else
#define pg_perf_allow_cpu(attr) perf_allow_cpu(attr)
#endif

/* What holds the timer by which perf rotates a PMU's events on a CPU. */
#if !defined(PG_HAVE_MUX_TIMER)
/* Rotation stays on perf's grid, and groups that ask for more are told so. */
#elif defined(PG_HAVE_CPU_CONTEXT)
#define pg_mux_context perf_cpu_context
#define pg_mux_context_of(pmu, cpu) per_cpu_ptr((pmu)->pmu_cpu_context, cpu)
#elif defined(PG_HAVE_CPU_PMU_CONTEXT)
#define pg_mux_context perf_cpu_pmu_context
#define pg_mux_context_of(pmu, cpu) per_cpu_ptr((pmu)->cpu_pmu_context, cpu)
#elif defined(PG_HAVE_CPU_PMU_POINTER)
#define pg_mux_context perf_cpu_pmu_context
#define pg_mux_context_of(pmu, cpu) (*per_cpu_ptr((pmu)->cpu_pmu_context, cpu))
#endif

/* Exchanges a PMU's per-CPU count of perf_pmu_disable(), where that is allocated by itself. */
#ifdef PG_HAVE_PMU_DISABLE_POINTER
#define pg_pmu_swap_disable_count(pmu, count) swap((pmu)->pmu_disable_count, count)
#else
#define pg_pmu_swap_disable_count(pmu, count) ((void)(count))
#endif

/* Tracepoints' parameters. pg_probe_attach() has the compiler check them. */

#define pg_bare_switch_parameters(prev, next) \
	bool preempt, struct task_struct *prev, struct task_struct *next
#ifdef PG_HAVE_SWITCH_PREV_STATE
#define pg_switch_parameters(prev, next) pg_bare_switch_parameters(prev, next), unsigned int state
#else
#define pg_switch_parameters pg_bare_switch_parameters
#endif

#ifdef PG_HAVE_EXIT_GROUP_DEAD
#define pg_exit_parameters(task) struct task_struct *task, bool group_dead
#else
#define pg_exit_parameters(task) struct task_struct *task
#endif

#ifdef PG_HAVE_WIDE_CLONE_FLAGS
#define pg_clone_flags u64
#else
#define pg_clone_flags unsigned long
#endif

#ifdef PG_HAVE_EXPIRY_TIME_POINTER
#define pg_expiry_time ktime_t *
#else
#define pg_expiry_time ktime_t
#endif

/* Tasks and cgroups. */

/* Whether a task has had its last switch, or is about to. */
#ifdef PG_HAVE_UNDERSCORED_STATE
#define pg_task_is_dead(task) (READ_ONCE((task)->__state) == TASK_DEAD)
#else
#define pg_task_is_dead(task) (READ_ONCE((task)->state) == TASK_DEAD)
#endif

/* Old kernels keep a task's sched_info only for CONFIG_SCHEDSTATS or for delay accounting. */
#ifdef CONFIG_SCHED_INFO
#define pg_scheduler_times_waits() (current->sched_info.pcount != 0)
#else
#define pg_scheduler_times_waits() false
#endif

/* Whether a task that has gone to sleep is still on its queue. */
#ifdef PG_HAVE_SCHED_DELAYED
#define PG_DELAYS_DEQUEUES true
#define pg_task_is_delayed(task) READ_ONCE((task)->se.sched_delayed)
#else
#define PG_DELAYS_DEQUEUES false
#define pg_task_is_delayed(task) false
#endif

/* Whether a quota has taken the task itself off its queue, and not its cgroup. */
#if defined(PG_HAVE_TASK_THROTTLED) && defined(CONFIG_CFS_BANDWIDTH)
#define pg_task_is_throttled(task) READ_ONCE((task)->throttled)
#else
#define pg_task_is_throttled(task) false
#endif

/* The inode number of a cgroup's ancestor, without a walk. The level is at most the cgroup's own. */
#ifdef PG_HAVE_ANCESTOR_IDS
#define pg_cgroup_ancestor_ino(cgroup, level) kernfs_id_ino((cgroup)->ancestor_ids[level])
#else
#define pg_cgroup_ancestor_ino(cgroup, level) cgroup_ino(cgroup_ancestor(cgroup, level))
#endif

#endif
