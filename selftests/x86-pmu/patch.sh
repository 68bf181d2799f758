#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# patch.sh QEMU_SOURCE: have a fresh QEMU 7.2 build the model, which is to be in its target/i386/pmu.
set -euo pipefail
cd "$1/target/i386"

# insert FILE FUNCTION ANCHOR LINE: after the first ANCHOR from FUNCTION on.
insert() {
	awk -v name="$2" -v anchor="$3" -v line="$4" '{ print } index($0, name) { within = 1 }
		within && !done && index($0, anchor) { print line; done = 1 } END { exit !done }' \
		"$1" >"$1.new" || { echo "error: no '$3' after '$2' in $1" >&2; exit 1; }
	mv "$1.new" "$1"
}

for file in cpu.c helper.c tcg/{tcg-cpu,misc_helper,sysemu/misc_helper}.c; do
	insert "$file" '' '#include "cpu.h"' '#include "target/i386/pmu/hooks.h"'
done
insert cpu.c 'void x86_cpu_reset(' end_reset_fields 'model_reset(env);'
insert helper.c cpu_sync_bndcs_hflags '{' 'model_mode_may_change(env);'
insert tcg/tcg-cpu.c x86_cpu_exec_enter '*env =' 'model_mode_may_change(env);'
insert tcg/tcg-cpu.c x86_cpu_exec_exit '*env =' 'model_mode_may_change(env);'
insert tcg/misc_helper.c helper_cpuid '&edx);' 'model_cpuid(env, &eax, &ebx, &ecx, &edx);'
insert tcg/misc_helper.c helper_rdpmc SVM_EXIT_RDPMC 'model_rdpmc(env, GETPC());'
insert tcg/sysemu/misc_helper.c helper_wrmsr SVM_EXIT_MSR 'if (model_msr(env, true)) return;'
insert tcg/sysemu/misc_helper.c helper_rdmsr SVM_EXIT_MSR 'if (model_msr(env, false)) return;'
# These two now read the clock, so they have to end their translated block.
insert tcg/translate.c gen_helper_rdmsr gen_helper_rdmsr 's->base.is_jmp = DISAS_EOB_NEXT;'
insert tcg/translate.c gen_helper_cpuid gen_helper_cpuid 's->base.is_jmp = DISAS_EOB_NEXT;'
# CMPXCHG16B works out the flags from stale state. An interrupt just after it saves them, and the
# guest dies of a double fault.
insert tcg/translate.c CMPXCHG16 CMPXCHG16 'gen_update_cc_op(s);'
# Under icount, one CPU could use up all the time until each timer, and starve the others.
insert ../../accel/tcg/tcg-accel-ops-icount.c icount_prepare_for_run 'icount_budget =' \
	'if (CPU_NEXT(first_cpu)) cpu->icount_budget = MIN(cpu->icount_budget, 10000);'

echo "subdir('pmu')" >>meson.build
printf 'CONFIG_Q35=y\nCONFIG_HPET=y\n' >../../configs/devices/x86_64-softmmu/pmu.mak
