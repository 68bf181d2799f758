// SPDX-License-Identifier: GPL-2.0-only
/*
 * If FAKE_MODULE is a descriptor, machine.py is at its other end, and stands in for the module, its
 * netlink family and the clocks. It finds a request's data in this process's memory. Time passes
 * only while the helper waits, so a run takes no real time, and always goes the same way.
 */
#include <unistd.h>

#include "fake_device.h"

enum question {
	ASK_IOCTL,
	ASK_SEND,
	ASK_RECEIVE,
	ASK_CLOSE,
	ASK_CLOCK,
	ASK_WAIT,
};

static int machine = -1;

bool fake_module_is_on(void)
{
	return machine >= 0;
}

/* A negative answer is an errno. */
static int64_t ask(enum question question, int64_t number, const void *address, size_t size)
{
	int64_t words[] = { question, number, (intptr_t)address, (int64_t)size }, answer;

	if (write(machine, words, sizeof(words)) < 0)
		abort();
	while (read(machine, &answer, sizeof(answer)) != sizeof(answer)) {
		if (errno != EINTR)
			abort();
	}
	if (answer < 0)
		errno = (int)-answer;
	return answer < 0 ? -1 : answer;
}

int fake_module_ioctl(unsigned long request, void *argument)
{
	return (int)ask(ASK_IOCTL, _IOC_NR(request), argument, 0);
}

/* No test reaches this machine's own netlink. */
struct mnl_socket *__wrap_mnl_socket_open2(int bus, int flags)
{
	errno = EPROTONOSUPPORT;
	if (!fake_module_is_on())
		return NULL;
	return mnl_socket_fdopen(socket(AF_UNIX, SOCK_DGRAM | flags, 0));
}

int __wrap_mnl_socket_bind(struct mnl_socket *socket, unsigned int groups, pid_t pid)
{
	return 0;
}

ssize_t __wrap_mnl_socket_sendto(const struct mnl_socket *socket, const void *data, size_t size)
{
	return ask(ASK_SEND, mnl_socket_get_fd(socket), data, size);
}

ssize_t __wrap_mnl_socket_recvfrom(const struct mnl_socket *socket, void *data, size_t size)
{
	return ask(ASK_RECEIVE, mnl_socket_get_fd(socket), data, size);
}

ssize_t __wrap_recvfrom(int fd, void *data, size_t size, int flags, __SOCKADDR_ARG sender,
			socklen_t *length)
{
	return ask(ASK_RECEIVE, fd, data, size);
}

int __wrap_mnl_socket_close(struct mnl_socket *socket)
{
	ask(ASK_CLOSE, mnl_socket_get_fd(socket), NULL, 0);
	return __real_mnl_socket_close(socket);
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	uint64_t ns;

	if (!fake_module_is_on())
		return __real_clock_gettime(clock, time);
	ns = ask(ASK_CLOCK, clock, NULL, 0);
	*time = (struct timespec){ (time_t)(ns / NS_PER_SEC), (long)(ns % NS_PER_SEC) };
	return 0;
}

/* The device is /dev/null, which is always readable. The machine says if it or a socket is. */
static int poll_real_files(struct pollfd *waits, nfds_t nr)
{
	int ready = 0;

	__real_ppoll(waits, nr, &(struct timespec){}, NULL);
	for (nfds_t i = 0; i < nr; i++) {
		if (waits[i].fd == fake_device)
			waits[i].revents = 0;
		ready += !!waits[i].revents;
	}
	return ready;
}

int __wrap_ppoll(struct pollfd *waits, nfds_t nr, const struct timespec *time, const sigset_t *mask)
{
	int64_t ns = time ? time->tv_sec * (int64_t)NS_PER_SEC + time->tv_nsec : INT64_MAX;
	int64_t readable, wanted = 0;
	int ready;

	if (!fake_module_is_on())
		return __real_ppoll(waits, nr, time, mask);
	/* A bit for each descriptor, with bit 0 for the device. */
	for (nfds_t i = 0; i < nr; i++)
		wanted |= waits[i].fd == fake_device ? 1 : waits[i].fd > 0 ? 1LL << waits[i].fd : 0;
	readable = ask(ASK_WAIT, poll_real_files(waits, nr) ? 0 : ns, NULL, wanted);
	ready = poll_real_files(waits, nr);
	for (nfds_t i = 0; i < nr; i++) {
		if (waits[i].fd > 0 &&
		    readable >> (waits[i].fd == fake_device ? 0 : waits[i].fd) & 1) {
			waits[i].revents = POLLIN;
			ready++;
		}
	}
	return ready;
}

int __wrap_poll(struct pollfd *waits, nfds_t nr, int ms)
{
	struct timespec time = { ms / 1000, ms % 1000 * (long)NS_PER_MS };

	return __wrap_ppoll(waits, nr, ms < 0 ? NULL : &time, NULL);
}

static __attribute__((__constructor__)) void find_machine(void)
{
	machine = (int)strtol(getenv("FAKE_MODULE") ?: "-1", NULL, 10);
}
