// SPDX-License-Identifier: GPL-2.0-only
/* RDMSR, WRMSR and RDPMC for a core's PMU. */
#include "model.h"

#include "exec/exec-all.h"
#include "tcg/helper-tcg.h"

enum {
	INTEL_COUNTER = 0xc1, /* a write has 32 bits and a sign */
	INTEL_SELECT = 0x186,
	INTEL_OFFCORE = 0x1a6,
	INTEL_DEBUG_CONTROL = 0x1d9,
	INTEL_FIXED_COUNTER = 0x309,
	INTEL_TOPDOWN = 0x329,
	INTEL_FIXED_CONTROL = 0x38d,
	INTEL_GLOBAL_STATUS,
	INTEL_GLOBAL_CONTROL,
	INTEL_GLOBAL_CLEAR,
	INTEL_PEBS_ENABLE = 0x3f1,
	INTEL_LOAD_LATENCY = 0x3f6, /* the front end's follows */
	INTEL_WIDE_COUNTER = 0x4c1,
};

#define AMD_GLOBAL_STATUS 0xc0000300
#define AMD_GLOBAL_CONTROL 0xc0000301
#define AMD_GLOBAL_CLEAR 0xc0000302
#define AMD_OLD_SELECT 0xc0010000 /* four of them, and then their counters */
#define AMD_SELECT 0xc0010200 /* each is followed by its counter */

#define RDPMC_FIXED BIT(30)
#define RDPMC_TOPDOWN BIT(29)

/* A byte for each kind of slot, in 255ths. The first four add up to the whole. */
static uint64_t topdown_read(const struct registers *registers)
{
	uint64_t slots = registers->count[SLOTS_COUNTER], value = 0, left = 255;

	for (int kind = 0; slots && kind < NR_TOPDOWN; kind++) {
		uint64_t part = MIN(255, (int)(255.0 * registers->topdown[kind] / slots + 0.5));

		if (kind < 4) {
			part = kind == 3 ? left : MIN(part, left);
			left -= part;
		}
		value |= part << 8 * kind;
	}
	return value;
}

static bool access_topdown(struct registers *registers, uint64_t *value, bool write)
{
	for (int kind = 0; write && kind < NR_TOPDOWN; kind++)
		registers->topdown[kind] =
			registers->count[SLOTS_COUNTER] / 255 * extract64(*value, 8 * kind, 8);
	*value = topdown_read(registers);
	return true;
}

/* A write keeps the fraction of a count, so that slow events lose nothing to it. */
static bool access_counter(struct registers *registers, int counter, uint64_t *value, bool write)
{
	uint64_t *count = &registers->count[counter];

	if (write)
		*count = *value * MODEL_ONE % COUNTER_WRAP + *count % MODEL_ONE;
	else
		*value = *count / MODEL_ONE;
	return true;
}

static bool access_status_clear(struct registers *registers, uint64_t value, bool write)
{
	if (write)
		registers->global_status &= ~value;
	return true;
}

static bool intel_msr(struct core *core, uint32_t msr, uint64_t *value, bool write)
{
	struct registers *registers = &core->registers;

	if (msr - INTEL_COUNTER < core->nr_general) {
		*value = (int32_t)*value;
		return access_counter(registers, msr - INTEL_COUNTER, value, write);
	}
	if (msr - INTEL_WIDE_COUNTER < core->nr_general)
		return access_counter(registers, msr - INTEL_WIDE_COUNTER, value, write);
	if (msr - INTEL_FIXED_COUNTER < core->nr_fixed)
		return access_counter(registers, FIRST_FIXED + msr - INTEL_FIXED_COUNTER, value,
				      write);
	if (msr - INTEL_SELECT < core->nr_general)
		return access_plain(&registers->select[msr - INTEL_SELECT], value, write);
	if (msr - INTEL_OFFCORE < 2)
		return access_plain(&registers->extra[msr - INTEL_OFFCORE], value, write);
	if (msr - INTEL_LOAD_LATENCY < 2)
		return access_plain(&registers->extra[LOAD_LATENCY + msr - INTEL_LOAD_LATENCY],
				    value, write);
	switch (msr) {
	case INTEL_FIXED_CONTROL:
		return access_plain(&registers->fixed_control, value, write);
	case INTEL_GLOBAL_STATUS:
		return access_plain(&registers->global_status, value, false);
	case INTEL_GLOBAL_CONTROL:
		return access_plain(&registers->global_control, value, write);
	case INTEL_GLOBAL_CLEAR:
		return access_status_clear(registers, *value, write);
	case INTEL_TOPDOWN:
		return access_topdown(registers, value, write);
	default:
		/* These two do nothing, but an access to them has its cost. */
		return msr == INTEL_DEBUG_CONTROL || msr == INTEL_PEBS_ENABLE;
	}
}

static bool amd_msr(struct core *core, uint32_t msr, uint64_t *value, bool write)
{
	struct registers *registers = &core->registers;
	uint32_t index = msr - AMD_SELECT, old = msr - AMD_OLD_SELECT;

	if (old < 8)
		index = old % 4 * 2 + old / 4;
	if (index < 2 * core->nr_general)
		return index % 2 ? access_counter(registers, index / 2, value, write) :
				   access_plain(&registers->select[index / 2], value, write);
	switch (msr) {
	case AMD_GLOBAL_STATUS:
		return access_plain(&registers->global_status, value, false);
	case AMD_GLOBAL_CONTROL:
		return access_plain(&registers->global_control, value, write);
	case AMD_GLOBAL_CLEAR:
		return access_status_clear(registers, *value, write);
	default:
		return false;
	}
}

static void return_value(CPUX86State *env, uint64_t value)
{
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
}

/* Returns false for an MSR that is QEMU's to deal with. */
bool model_msr(CPUX86State *env, bool write)
{
	uint64_t value = write ? deposit64(env->regs[R_EAX], 32, 32, env->regs[R_EDX]) : 0;
	uint32_t msr = env->regs[R_ECX];
	struct core *core = model_enter(env);
	bool found = (model == ZEN4 ? amd_msr : intel_msr)(core, msr, &value, write);

	if (found)
		model_count_access(core, write ? MODEL_WRMSR : MODEL_RDMSR);
	else
		found = model_package_msr(core, msr, &value, write);
	model_leave(core);
	if (found && !write)
		return_value(env, value);
	return found;
}

/* QEMU has checked the right to it, and has ended the translated block here. */
void model_rdpmc(CPUX86State *env, uintptr_t pc)
{
	struct core *core = model_enter(env);
	uint32_t index = env->regs[R_ECX];
	uint64_t value = 0;
	bool found = false;

	model_count_access(core, MODEL_RDPMC);
	if (index < core->nr_general)
		found = access_counter(&core->registers, index, &value, false);
	else if (index - RDPMC_FIXED < core->nr_fixed)
		found = access_counter(&core->registers, FIRST_FIXED + index - RDPMC_FIXED, &value,
				       false);
	else if (index == RDPMC_TOPDOWN && core->has_topdown)
		found = access_topdown(&core->registers, &value, false);
	model_leave(core);
	if (!found)
		raise_exception_ra(env, EXCP0D_GPF, pc);
	return_value(env, value);
	env->eip += 2; /* the instruction's length */
	cpu_loop_exit(env_cpu(env));
}
