/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MODEL_TRUTH_H
#define MODEL_TRUTH_H

/* What a guest can ask the model, by CPUID. Each answer is in EDX:EAX. */

/* ECX is an enum model_truth, plus 256 * (CPU + 1) for one CPU. Otherwise all are summed. */
#define MODEL_LEAF_TRUTH 0x4000f000

/*
 * What an event counts on this CPU in a nanosecond, in parts of MODEL_ONE. ECX and EBX are the low
 * and high half of its raw config, and EDX the low half of config1.
 */
#define MODEL_LEAF_RATE 0x4000f001
#define MODEL_ONE 1024

enum model_truth {
	MODEL_KERNEL_NS,
	MODEL_USER_NS,
	MODEL_WRMSR, /* this and the next two: accesses to the core's PMU */
	MODEL_RDMSR,
	MODEL_RDPMC,
	MODEL_OVERFLOW_NMIS,
	MODEL_RMID_WRITES,
	MODEL_RDT_READS,
	MODEL_NR_TRUTHS
};

/* Raw events that no real CPU has. They count in every mode, and also while the CPU is halted. */
#define MODEL_EVENT_CLOCK 0xfefe /* once a nanosecond */
#define MODEL_EVENT_FAST 0xfdfe /* MODEL_FAST_RATE times, so that 48 bits wrap in 0.27 s */
#define MODEL_FAST_RATE (1 << 20)

#endif
