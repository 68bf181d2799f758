// SPDX-License-Identifier: GPL-2.0-only
/* Fails each allocation and each user copy of every request in turn. Needs fault injection. */
#include "fixture.h"
#include "history.h"
#include "kinds.h"
#include "readers.h"

#define DEBUG "/sys/kernel/debug/"

static struct link subscriber;
static int injector;

static void arm(int nth)
{
	char text[16];

	pwrite(injector, text, sprintf(text, "%d", nth), 0);
}

/* Returns whether the fault was reached. Reading the count back can itself be what fails. */
static bool disarm(void)
{
	char text[16] = "";
	bool reached = pread(injector, text, sizeof(text) - 1, 0) > 0 && !atoi(text);

	arm(0);
	arm(0);
	return reached;
}

static bool set_up_injection(void)
{
	injector = open("/proc/thread-self/fail-nth", O_RDWR);
	load_write(DEBUG "failslab/verbose", "0");
	load_write(DEBUG "fail_page_alloc/verbose", "0");
	load_write(DEBUG "fail_usercopy/verbose", "0");
	load_write(DEBUG "fail_page_alloc/ignore-gfp-wait", "0");
	return injector >= 0 && load_write(DEBUG "failslab/ignore-gfp-wait", "0");
}

static bool is_clean(int ret)
{
	return ret >= 0 || ret == -ENOMEM || ret == -EFAULT || ret == -ENOBUFS || ret == -ETIME ||
	       ret == -E2BIG;
}

/*
 * Runs @attempt with the first, second, ... fault until it no longer reaches
 * one. After each, @check sees its result in ret, and undoes a success.
 */
#define FOR_EACH_FAULT(attempt, check)                                     \
	do {                                                               \
		int failures = 0, misses = 0;                              \
		for (int nth = 1; misses < 3; nth++) {                     \
			int ret;                                           \
			arm(nth);                                          \
			ret = (attempt);                                   \
			misses += !disarm();                               \
			failures += ret < 0;                               \
			ASSERT_TRUE(is_clean(ret))                         \
			TH_LOG("fault %d gave %d", nth, ret);              \
			ASSERT_TRUE(check)                                 \
			TH_LOG("after fault %d, which gave %d", nth, ret); \
		}                                                          \
		EXPECT_GT(failures, 0);                                    \
	} while (0)

/* With these limits, anything that a failure kept would refuse a later attempt. */
TEST_F_TIMEOUT(device, create, 500)
{
	long long groups, members, rate;

	if (!set_up_injection())
		SKIP(return, "needs CONFIG_FAILSLAB and CONFIG_FAULT_INJECTION_USERCOPY");
	groups = set_limit("max_groups", 1);
	members = set_limit("max_split_members", 2);
	rate = set_limit("max_rate", 1000 * sysconf(_SC_NPROCESSORS_CONF));
	for (int kind = 0; kind < NR_KINDS; kind++) {
		spec_of_kind(&self->spec, kind, 0, MS);
		FOR_EACH_FAULT(pg_create(self->fd, &self->spec),
			       ret < 0 || !pg_destroy(self->fd, ret));
	}
	set_limit("max_groups", groups);
	set_limit("max_split_members", members);
	set_limit("max_rate", rate);
}

static bool is_enabled(int fd, int id)
{
	return pg_status(fd, id).flags & PERFGROUP_STATUS_ENABLED;
}

static int features(int fd)
{
	return pg_call(fd, PERFGROUP_IOC_FEATURES,
		       &(struct perfgroup_features){ sizeof(struct perfgroup_features) });
}

static int open_and_close(void)
{
	int fd = pg_open();

	return fd < 0 ? -errno : close(fd);
}

TEST_F_TIMEOUT(device, changes_and_reads, 200)
{
	int fd = self->fd, id;

	if (!set_up_injection())
		SKIP(return, "needs CONFIG_FAILSLAB and CONFIG_FAULT_INJECTION_USERCOPY");
	spec_of_kind(&self->spec, BY_THREAD, 0, MS);
	id = pg_create(fd, &self->spec);
	FOR_EACH_FAULT(open_and_close(), true);
	FOR_EACH_FAULT(features(fd), true);
	FOR_EACH_FAULT(pg_enable(fd, id), is_enabled(fd, id) == !ret && !pg_disable(fd, id));
	ASSERT_EQ(0, pg_enable(fd, id));
	FOR_EACH_FAULT(pg_read(fd, id, &totals), !pg_read(fd, id, &totals));
	FOR_EACH_FAULT(pg_status(fd, id).size ? 0 : -EFAULT, true);
	FOR_EACH_FAULT(pg_disable(fd, id), is_enabled(fd, id) == !!ret && !pg_enable(fd, id));
	spec_init(&self->spec, 1);
	spec_sample_faults(&self->spec, 1000, 1);
	id = pg_create(fd, &self->spec);
	FOR_EACH_FAULT(pg_refresh(fd, id, 1), true);
	FOR_EACH_FAULT(pg_destroy(fd, id),
		       ret ? pg_status(fd, id).size : (id = pg_create(fd, &self->spec)) > 0);
	FOR_EACH_FAULT(pg_keep(fd, id, "selftest", -1),
		       pg_delete(fd, "selftest") == (ret ? -ENOENT : 0) &&
			       (ret || (id = pg_create(fd, &self->spec)) > 0));
	ASSERT_EQ(0, pg_keep(fd, id, "selftest", -1));
	FOR_EACH_FAULT(pg_delete(fd, "selftest"), pg_keep(fd, pg_create(fd, &self->spec),
							  "selftest", -1) == (ret ? -EEXIST : 0));
}

/* Both run the flush, and so fail its allocations too. The next attempt must be whole. */
TEST_F_TIMEOUT(device, history_and_slow_subscribers, 300)
{
	struct perfgroup_history request;
	static struct stream stream;
	int fd = self->fd, id;

	if (!set_up_injection())
		SKIP(return, "needs CONFIG_FAILSLAB and CONFIG_FAULT_INJECTION_USERCOPY");
	spec_of_kind(&self->spec, BY_CGROUP, 0, 20 * MS);
	self->spec.create.history_ns = 100 * MS;
	self->spec.create.options |= PERFGROUP_OPTION_COMPACT_HISTORY;
	FOR_EACH_FAULT(pg_start(fd, &self->spec), ret < 0 || !pg_destroy(fd, ret));
	id = pg_start(fd, &self->spec);
	FOR_EACH_FAULT(history_take(fd, id, &request, &totals, &stream),
		       !history_take(fd, id, &request, &totals, &stream));
	ASSERT_EQ(0, link_open(&subscriber, 0));
	FOR_EACH_FAULT(link_subscribe_every(&subscriber, id, 100000) ?: pg_read(fd, id, &totals),
		       !mnl_socket_close(subscriber.socket) && !link_open(&subscriber, 0));
}

TEST_F_TIMEOUT(device, adopt, 200)
{
	int fd = self->fd, event, id;

	if (!set_up_injection())
		SKIP(return, "needs CONFIG_FAILSLAB and CONFIG_FAULT_INJECTION_USERCOPY");
	spec_init(&self->spec, 1);
	spec_on_task(&self->spec, PERFGROUP_TARGET_THREADS, 0,
		     PERFGROUP_CREATE_ADOPT | PERFGROUP_CREATE_PINNED);
	self->spec.create.interval_ns = MS;
	event = perf_open(self->spec.members, -1, -1);
	id = pg_create(fd, &self->spec);
	FOR_EACH_FAULT(pg_adopt(fd, id, -1, &event),
		       pg_enable(fd, id) == (ret ? -ENODATA : 0) &&
			       (ret || (id = pg_create(fd, &self->spec)) > 0));
}

/* An acknowledgement can be lost too, so the socket is replaced after each attempt. */
static bool reconnect(int fd, int id)
{
	mnl_socket_close(subscriber.socket);
	return eventually(!pg_status(fd, id).subscribers) && !link_open(&subscriber, 0);
}

TEST_F_TIMEOUT(device, netlink, 300)
{
	int fd = self->fd, id = pg_create(fd, &self->spec);

	if (!set_up_injection())
		SKIP(return, "needs CONFIG_FAILSLAB and CONFIG_FAULT_INJECTION_USERCOPY");
	ASSERT_EQ(0, pg_keep(fd, id, "selftest", -1));
	ASSERT_EQ(0, link_open(&subscriber, 0));
	FOR_EACH_FAULT(link_subscribe(&subscriber, id),
		       (ret || pg_status(fd, id).subscribers) && reconnect(fd, id));
	ASSERT_EQ(0, link_subscribe(&subscriber, id));
	FOR_EACH_FAULT(link_call(&subscriber, PERFGROUP_CMD_UNSUBSCRIBE, id),
		       reconnect(fd, id) && !link_subscribe(&subscriber, id));
	FOR_EACH_FAULT(link_get(&subscriber, "selftest"), reconnect(fd, id));
	FOR_EACH_FAULT(link_get(&subscriber, NULL), reconnect(fd, id));
}

TEST_F_TIMEOUT(device, unprivileged_readers, 300)
{
	int fd = self->fd, id;

	if (!set_up_injection())
		SKIP(return, "needs CONFIG_FAILSLAB and CONFIG_FAULT_INJECTION_USERCOPY");
	spec_of_kind(&self->spec, BY_CGROUP, 0, 20 * MS);
	id = start_for_readers(fd, &self->spec);
	ASSERT_EQ(0, act_as_reader(1000));
	ASSERT_EQ(0, link_open(&subscriber, 0));
	FOR_EACH_FAULT(pg_read(fd, id, &totals), !pg_read(fd, id, &totals));
	FOR_EACH_FAULT(link_subscribe_every(&subscriber, id, 100000), reconnect(fd, id));
	act_as_root();
}

TEST_HARNESS_MAIN
