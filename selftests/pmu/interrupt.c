// SPDX-License-Identifier: GPL-2.0-only
/*
 * The overflow interrupt of pgtest_cpu. On x86 it is an NMI, as in
 * arch/x86/events/core.c, which has come and gone when interrupt_raise() returns.
 * Elsewhere it is an IRQ, as in drivers/perf/arm_pmu.c, and waits until IRQs are on.
 */
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>

#include "interrupt.h"

static void (*handle)(struct pt_regs *regs);

#ifdef CONFIG_X86_LOCAL_APIC
#include <asm/apic.h>
#include <asm/nmi.h>

static DEFINE_PER_CPU(bool, raised);

static int interrupt_nmi(unsigned int type, struct pt_regs *regs)
{
	if (!this_cpu_read(raised))
		return NMI_DONE;
	handle(regs);
	this_cpu_write(raised, false);
	return NMI_HANDLED;
}

/* IRQs off, and not from the handler. */
void interrupt_raise(void)
{
	this_cpu_write(raised, true);
	apic->send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
	while (this_cpu_read(raised))
		cpu_relax();
}

int interrupt_init(void (*handler)(struct pt_regs *regs))
{
	handle = handler;
	return register_nmi_handler(NMI_LOCAL, interrupt_nmi, 0, "pgtest");
}

void interrupt_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, "pgtest");
}
#else
static void interrupt_irq(struct irq_work *work)
{
	if (get_irq_regs())
		handle(get_irq_regs());
}

static DEFINE_PER_CPU(struct irq_work, work);

void interrupt_raise(void)
{
	irq_work_queue(this_cpu_ptr(&work));
}

int interrupt_init(void (*handler)(struct pt_regs *regs))
{
	int cpu;

	handle = handler;
	for_each_possible_cpu(cpu)
		per_cpu(work, cpu) = IRQ_WORK_INIT_HARD(interrupt_irq);
	return 0;
}

void interrupt_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(per_cpu_ptr(&work, cpu));
}
#endif
