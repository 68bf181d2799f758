// SPDX-License-Identifier: GPL-2.0-only
/* What CPUID tells the kernel of the PMU, and a test of the truth. */
#include "model.h"

struct leaf {
	uint32_t eax, ebx, ecx, edx;
};

/* A hybrid tells only of what both its types of core have. */
static struct leaf intel_pmu_leaf(const struct core *core)
{
	uint32_t nr_general = model == ADL ? 6 : core->nr_general;
	uint32_t nr_fixed = model == ADL ? 3 : core->nr_fixed;
	uint32_t version = model == SKX ? 4 : 5, nr_generic_events = model == SPR ? 8 : 7;

	return (struct leaf){
		.eax = version | nr_general << 8 | COUNTER_BITS << 16 | nr_generic_events << 24,
		.ecx = version < 5 ? 0 : BIT(nr_fixed) - 1,
		/* From version 5 on, an event cannot count for both threads of a core. */
		.edx = nr_fixed | COUNTER_BITS << 5 | (version < 5 ? 0 : BIT(15)),
	};
}

/* The last level cache can be monitored, with three events. */
static struct leaf rdt_leaf(uint32_t subleaf)
{
	static const struct leaf subleaves[] = {
		{ .ebx = NR_RMIDS - 1, .edx = BIT(1) },
		{ .ebx = RMID_UNIT, .ecx = NR_RMIDS - 1, .edx = 7 },
	};

	return subleaf < ARRAY_SIZE(subleaves) ? subleaves[subleaf] : (struct leaf){};
}

/* Its 11 ways can be allocated, to 8 classes. That has no effect on any count. */
static struct leaf allocation_leaf(uint32_t subleaf)
{
	static const struct leaf subleaves[] = { { .ebx = BIT(1) }, { .eax = 10, .edx = 7 } };

	return subleaf < ARRAY_SIZE(subleaves) ? subleaves[subleaf] : (struct leaf){};
}

static struct leaf answer(uint64_t value)
{
	return (struct leaf){ .eax = value, .edx = value >> 32 };
}

static uint64_t truth_read(CPUX86State *env, uint32_t question)
{
	struct core *asker = model_enter(env);
	uint32_t cpu_plus_one = question / 256;
	uint64_t sum = 0;

	for (struct core *core = model_cores; core < model_cores + MAX_CPUS; core++) {
		if (core->cpu && (!cpu_plus_one || core == model_cores + cpu_plus_one - 1)) {
			model_advance(core, asker->now);
			sum += core->truth[question % 256 % MODEL_NR_TRUTHS];
		}
	}
	model_leave(asker);
	return sum;
}

static uint64_t rate_read(const struct core *core, const CPUX86State *env)
{
	uint32_t config1 = env->regs[R_EDX];
	const uint64_t extras[NR_EXTRAS] = { config1, config1, config1, config1 };

	return model_event_rate(core, deposit64(env->regs[R_ECX], 32, 32, env->regs[R_EBX]),
				extras);
}

/* Changes QEMU's own answer. The registers still hold the question. */
void model_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
	const struct core *core = &model_cores[env_cpu(env)->cpu_index];
	struct leaf leaf = { *eax, *ebx, *ecx, *edx };
	uint32_t subleaf = env->regs[R_ECX];
	bool intel = model != ZEN4;

	switch ((uint32_t)env->regs[R_EAX]) {
	case 1:
		leaf.ecx |= intel ? BIT(15) : 0; /* it has IA32_PERF_CAPABILITIES */
		break;
	case 6:
		leaf.ecx |= BIT(0); /* APERF and MPERF */
		break;
	case 7:
		if (!subleaf && model == ADL)
			leaf.edx |= BIT(15); /* a hybrid */
		else if (!subleaf)
			leaf.ebx |= BIT(12) |
				    (intel ? BIT(15) : 0); /* cache monitoring, and allocation */
		break;
	case 0xa:
		leaf = intel ? intel_pmu_leaf(core) : leaf;
		break;
	case 0xf:
		leaf = rdt_leaf(subleaf);
		break;
	case 0x10:
		leaf = intel ? allocation_leaf(subleaf) : leaf;
		break;
	case 0x1a: /* the type of core */
		leaf.eax = model != ADL ? 0 : core->is_atom ? 0x20000001 : 0x40000001;
		break;
	case 0x80000001:
		leaf.ecx |= intel ? 0 : BIT(23); /* six counters */
		break;
	case 0x80000007:
		leaf.edx |= BIT(8) | (intel ? 0 : BIT(14)); /* an invariant TSC; RAPL */
		break;
	case 0x80000022: /* AMD's global control and status registers */
		leaf = (struct leaf){ .eax = !intel, .ebx = intel ? 0 : core->nr_general };
		break;
	case MODEL_LEAF_TRUTH:
		leaf = answer(truth_read(env, subleaf));
		break;
	case MODEL_LEAF_RATE:
		leaf = answer(rate_read(core, env));
		break;
	}
	*eax = leaf.eax;
	*ebx = leaf.ebx;
	*ecx = leaf.ecx;
	*edx = leaf.edx;
}
