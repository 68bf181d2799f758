/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FAKE_DEVICE_H
#define FAKE_DEVICE_H

#include <libmnl/libmnl.h>
#include <poll.h>
#include <time.h>

#include "util/context.h"

struct perf_event_attr;

/* The descriptor that stands for /dev/perfgroup, or -1. */
extern int fake_device;

bool fake_module_is_on(void);
int fake_module_ioctl(unsigned long request, void *argument);

/* The names that the linker's --wrap uses. */
extern __typeof__(mnl_socket_open2) __real_mnl_socket_open2, __wrap_mnl_socket_open2;
extern __typeof__(mnl_socket_bind) __real_mnl_socket_bind, __wrap_mnl_socket_bind;
extern __typeof__(mnl_socket_sendto) __real_mnl_socket_sendto, __wrap_mnl_socket_sendto;
extern __typeof__(mnl_socket_recvfrom) __real_mnl_socket_recvfrom, __wrap_mnl_socket_recvfrom;
extern __typeof__(mnl_socket_close) __real_mnl_socket_close, __wrap_mnl_socket_close;
extern __typeof__(recvfrom) __real_recvfrom, __wrap_recvfrom;
extern __typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;
extern __typeof__(poll) __real_poll, __wrap_poll;
extern __typeof__(ppoll) __real_ppoll, __wrap_ppoll;
int __real_open64(const char *path, int flags, ...);
int __wrap_open64(const char *path, int flags, ...);
int __real_ioctl(int fd, unsigned long request, void *argument);
int __wrap_ioctl(int fd, unsigned long request, void *argument);
long __wrap_syscall(long number, const struct perf_event_attr *attr, int pid, int cpu, int leader);
bool __real_netlink_family_exists(struct context *ctx);
bool __wrap_netlink_family_exists(struct context *ctx);

#endif
