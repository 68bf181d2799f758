/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef INTERRUPT_H
#define INTERRUPT_H

struct pt_regs;

int interrupt_init(void (*handler)(struct pt_regs *regs));
void interrupt_exit(void);
void interrupt_raise(void);

#endif
