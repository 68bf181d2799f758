// SPDX-License-Identifier: GPL-2.0-only
/*
 * halts PID RUN_US STOP_MS: lets a process run for short times, as a tight CPU quota would. While
 * it has a generic netlink socket, it is stopped for long after each. Prints the number of those.
 */
#include <err.h>
#include <signal.h>

#include "load.h"

#define MAX_TURNS 2000
#define MAX_STOPS 30

static bool has_socket(pid_t pid)
{
	FILE *table = fopen("/proc/net/netlink", "r");
	int protocol, port;
	bool found = false;
	char line[256];

	while (fgets(line, sizeof(line), table))
		found |= sscanf(line, "%*s %d %d", &protocol, &port) == 2 && protocol == 16 &&
			 port == pid;
	fclose(table);
	return found;
}

int main(int argc, char **argv)
{
	int stops = 0;
	pid_t pid;

	if (argc != 4)
		errx(2, "usage: halts PID RUN_US STOP_MS");
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		err(1, "SCHED_FIFO");
	pid = atoi(argv[1]);
	for (int turn = 0; turn < MAX_TURNS && stops < MAX_STOPS && !kill(pid, SIGSTOP); turn++) {
		if (has_socket(pid)) {
			usleep(atoi(argv[3]) * 1000);
			stops++;
		}
		kill(pid, SIGCONT);
		usleep(atoi(argv[2]));
	}
	printf("%d\n", stops);
	return 0;
}
