// SPDX-License-Identifier: GPL-2.0-only
/* Refusals that name their cause. */
#include <linux/kernel.h>

#include "base/refusal.h"

/**
 * pg_refusal_set() - say why a request is refused
 * @refusal: where to, or NULL for work that no caller waits for
 * @reason: the code
 * @format: the sentence, as for printf()
 * @...: its arguments
 */
void pg_refusal_set(struct pg_refusal *refusal, enum perfgroup_reason reason, const char *format,
		    ...)
{
	va_list args;

	if (!refusal)
		return;
	refusal->reason = reason;
	va_start(args, format);
	vscnprintf(refusal->error.text, sizeof(refusal->error.text), format, args);
	va_end(args);
}

/**
 * pg_refusal_blame() - say which member is at fault
 * @refusal: where to, or NULL
 * @member: its index
 * @cpu: the CPU on which it failed, or -1
 */
void pg_refusal_blame(struct pg_refusal *refusal, unsigned int member, int cpu)
{
	if (!refusal)
		return;
	refusal->error.member = member;
	refusal->error.cpu = cpu;
}
