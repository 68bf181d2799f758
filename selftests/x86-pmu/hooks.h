/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MODEL_HOOKS_H
#define MODEL_HOOKS_H

/*
 * What QEMU calls; patch.sh adds the calls. Each runs at the end of a translated block or
 * outside of one, where the count of instructions is exact, so that the clock may be read.
 */

void model_reset(CPUX86State *env);
void model_mode_may_change(CPUX86State *env);
void model_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx);
bool model_msr(CPUX86State *env, bool write);
G_NORETURN void model_rdpmc(CPUX86State *env, uintptr_t pc);

#endif
