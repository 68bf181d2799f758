# SPDX-License-Identifier: GPL-2.0-only
# For compat.h. Distributions backport, so ask the headers rather than the version.

pg-has = $(shell grep -qsE '$(2)' $(srctree)/include/$(1) && echo -DPG_HAVE_$(3))
pg-exports = $(shell grep -qsw $(1) $(objtree)/Module.symvers && echo -DPG_HAVE_$(2))

pg-compat := $(call pg-has,linux/hrtimer.h,void hrtimer_setup\b,HRTIMER_SETUP) \
	$(call pg-has,linux/perf_event.h,struct perf_time_ctx,TIME_CTX) \
	$(call pg-has,linux/perf_event.h,timeguest;,GUEST_TIME) \
	$(call pg-has,linux/sched.h,perf_event_ctxp\[,TASK_CTX_ARRAY) \
	$(call pg-has,trace/events/task.h,u64 clone_flags,WIDE_CLONE_FLAGS) \
	$(call pg-has,trace/events/sched.h,bool group_dead,EXIT_GROUP_DEAD) \
	$(call pg-has,linux/perf_event.h,perf_allow_kernel.void,BARE_PERF_ALLOW) \
	$(call pg-has,trace/events/timer.h,ktime_t \*now,EXPIRY_TIME_POINTER) \
	$(call pg-has,linux/perf_event.h,hrtimer_interval;,MUX_TIMER) \
	$(call pg-has,linux/perf_event.h,\*pmu_cpu_context;,CPU_CONTEXT) \
	$(call pg-has,linux/perf_event.h,_context __percpu \*cpu_pmu_context;,CPU_PMU_CONTEXT) \
	$(call pg-has,linux/perf_event.h,(\* __percpu |__percpu \*)\*cpu_pmu_context;,CPU_PMU_POINTER) \
	$(call pg-has,linux/perf_event.h,\*pmu_disable_count;,PMU_DISABLE_POINTER) \
	$(call pg-has,linux/sched.h,sched_delayed;,SCHED_DELAYED) \
	$(call pg-has,linux/sched.h,bool\s+throttled;,TASK_THROTTLED) \
	$(call pg-has,linux/sched.h,int\s+__state;,UNDERSCORED_STATE) \
	$(call pg-has,trace/events/sched.h,unsigned int prev_state,SWITCH_PREV_STATE) \
	$(call pg-has,linux/sched/isolation.h,HK_TYPE_DOMAIN,HK_TYPE) \
	$(call pg-has,linux/cgroup-defs.h,ancestor_ids\[\];,ANCESTOR_IDS) \
	$(call pg-has,linux/cpumask.h,cpumask_weight_and\b,CPUMASK_WEIGHT_AND) \
	$(call pg-has,linux/slab.h,kmalloc_size_roundup,KMALLOC_SIZE_ROUNDUP) \
	$(call pg-exports,int_active_memcg,INT_ACTIVE_MEMCG) \
	$(call pg-exports,__fput_sync,FPUT_SYNC) \
	$(call pg-exports,perf_allow_kernel,PERF_ALLOW_KERNEL) \
	$(call pg-exports,perf_allow_cpu,PERF_ALLOW_CPU)
