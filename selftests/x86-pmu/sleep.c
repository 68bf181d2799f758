// SPDX-License-Identifier: GPL-2.0-only
/*
 * Suspend to RAM. The machine wakes by itself, since an alarm that the guest sets can pass before it
 * is asleep. Only the PMU loses its state: QEMU's own way back, through the firmware, works once at
 * best under icount.
 */
#include "model.h"

#include "hw/boards.h"
#include "sysemu/runstate.h"

#define SLEEP_MS 1000

static void alarm_rings(void *unused)
{
	qemu_system_wakeup_request(QEMU_WAKEUP_REASON_OTHER, NULL);
}

static void machine_falls_asleep(Notifier *listener, void *unused)
{
	static QEMUTimer *alarm;

	alarm = alarm ?: timer_new_ms(QEMU_CLOCK_REALTIME, alarm_rings, NULL);
	timer_mod(alarm, qemu_clock_get_ms(QEMU_CLOCK_REALTIME) + SLEEP_MS);
}

/* The other CPUs are offline, and are reset as they come back. */
static void machine_wakes(MachineState *machine)
{
	model_reset(first_cpu->env_ptr);
}

void model_sleep_init(void)
{
	static Notifier listener = { .notify = machine_falls_asleep };

	qemu_register_suspend_notifier(&listener);
	MACHINE_GET_CLASS(current_machine)->wakeup = machine_wakes;
}
