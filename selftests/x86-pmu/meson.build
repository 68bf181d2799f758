# SPDX-License-Identifier: GPL-2.0-only
i386_softmmu_ss.add(files('core.c', 'cpuid.c', 'msr.c', 'package.c', 'rates.c', 'sleep.c'))
