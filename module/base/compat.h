/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_COMPAT_H
#define PG_BASE_COMPAT_H

/* Every difference between kernels. compat.mk finds the PG_HAVE_ ones in the headers. */

#include <linux/hrtimer.h>
#include <linux/perf_event.h>
#include <linux/version.h>

#if KERNEL_VERSION(6, 1, 0) > LINUX_VERSION_CODE
#error "perfgroup needs Linux 6.1 or later"
#endif
#ifndef CONFIG_PERF_EVENTS
#error "perfgroup needs a kernel built with CONFIG_PERF_EVENTS"
#endif
#if !defined(CONFIG_NET) || !defined(CONFIG_CGROUPS)
#error "perfgroup needs a kernel built with CONFIG_NET and CONFIG_CGROUPS"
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

#ifdef PG_HAVE_TIME_CTX
#define pg_ctx_time(ctx) ((ctx)->time.time)
#define pg_ctx_offset(ctx) ((ctx)->time.offset)
#else
#define pg_ctx_time(ctx) ((ctx)->time)
#define pg_ctx_offset(ctx) ((ctx)->timeoffset)
#endif

#ifdef PG_HAVE_GUEST_TIME
#define pg_ctx_guest_time(ctx) ((ctx)->timeguest.time)
#else
#define pg_ctx_guest_time(ctx) 0
#endif

#ifdef PG_HAVE_WIDE_CLONE_FLAGS
#define pg_clone_flags u64
#else
#define pg_clone_flags unsigned long
#endif

/* The parameters of the sched_process_exit tracepoint. */
#ifdef PG_HAVE_EXIT_GROUP_DEAD
#define pg_exit_parameters(task) struct task_struct *task, bool group_dead
#else
#define pg_exit_parameters(task) struct task_struct *task
#endif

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

#ifdef PG_HAVE_EXPIRY_TIME_POINTER
#define pg_expiry_time ktime_t *
#else
#define pg_expiry_time ktime_t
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

#ifdef PG_HAVE_TASK_CTX_ARRAY
#define PG_TASK_CONTEXTS perf_nr_task_contexts
#define pg_task_ctx(task, n) READ_ONCE((task)->perf_event_ctxp[n])
#else
#define PG_TASK_CONTEXTS 1
#define pg_task_ctx(task, n) READ_ONCE((task)->perf_event_ctxp)
#endif

#endif
