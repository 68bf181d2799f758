/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CHURN_H
#define CHURN_H

/*
 * Threads and cgroups that come, work, move and go at random, and the true units of each.
 * Actors are processes that take orders from a pipe, so several can be at work at once.
 */

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "units.h"

#define CHURN_TOP "st"
#define CHURN_ACTORS 12
#define CHURN_MAX 2048

enum order_kind {
	ORDER_WORK,
	ORDER_THREAD, /* work in a thread that then ends; answers with its tid */
	ORDER_CPU,
	ORDER_ANSWER,
	ORDER_EXIT,
};

struct order {
	int kind;
	int amount;
};

/* A thread or a cgroup. A cgroup's units include those of its descendants. */
struct subject {
	unsigned long long id; /* the tid, or the cgroup's id */
	long units;
	bool gone;
	struct subject *parent;
	int users; /* actors and children in a cgroup */
	char path[64];
};

struct subjects {
	struct subject all[CHURN_MAX];
	int nr;
};

struct actor {
	struct subject *thread, *cgroup;
	int orders, answers;
};

static struct {
	struct subjects threads, cgroups;
	struct actor actors[CHURN_ACTORS];
	unsigned short random[3];
} churn;

static inline int churn_below(int limit)
{
	return nrand48(churn.random) % limit;
}

static inline struct subject *subjects_add(struct subjects *subjects, unsigned long long id)
{
	if (subjects->nr == CHURN_MAX)
		errx(1, "too many threads or cgroups");
	subjects->all[subjects->nr].id = id;
	return &subjects->all[subjects->nr++];
}

static void *actor_thread(void *units)
{
	units_do((long)units);
	return (void *)syscall(SYS_gettid);
}

static inline void actor_obey(int orders, int answers)
{
	struct order order;
	pthread_t thread;
	void *tid = NULL;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (read(orders, &order, sizeof(order)) > 0 && order.kind != ORDER_EXIT) {
		if (order.kind == ORDER_WORK)
			units_do(order.amount);
		if (order.kind == ORDER_CPU)
			load_pin(order.amount);
		if (order.kind == ORDER_THREAD &&
		    (pthread_create(&thread, NULL, actor_thread, (void *)(long)order.amount) ||
		     pthread_join(thread, &tid)))
			break;
		if (order.kind == ORDER_THREAD || order.kind == ORDER_ANSWER)
			write(answers, &tid, sizeof(tid));
	}
	_exit(0);
}

static inline void actor_tell(struct actor *actor, int kind, int amount)
{
	if (write(actor->orders, &(struct order){ kind, amount }, sizeof(struct order)) < 0)
		err(1, "an order");
}

/* Returns when the actor has carried out this order, and all before it. */
static inline long actor_ask(struct actor *actor, int kind, int amount)
{
	long answer;

	actor_tell(actor, kind, amount);
	if (read(actor->answers, &answer, sizeof(answer)) != sizeof(answer))
		errx(1, "an actor has died");
	return answer;
}

static inline struct subject *churn_any_cgroup(void)
{
	struct subject *cgroup;

	do {
		cgroup = &churn.cgroups.all[churn_below(churn.cgroups.nr)];
	} while (cgroup->gone);
	return cgroup;
}

static inline void actor_move(struct actor *actor)
{
	char path[128];

	actor_ask(actor, ORDER_ANSWER, 0);
	if (actor->cgroup)
		actor->cgroup->users--;
	actor->cgroup = churn_any_cgroup();
	actor->cgroup->users++;
	snprintf(path, sizeof(path), CGROUP_ROOT "%s/cgroup.procs", actor->cgroup->path);
	if (!load_write(path, "%llu", actor->thread->id))
		err(1, "%s", path);
}

static inline void actor_start(struct actor *actor)
{
	int orders[2], answers[2];
	pid_t pid;

	if (pipe2(orders, O_CLOEXEC) || pipe2(answers, O_CLOEXEC))
		err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid)
		actor_obey(orders[0], answers[1]);
	close(orders[0]);
	close(answers[1]);
	*actor = (struct actor){ subjects_add(&churn.threads, pid), NULL, orders[1], answers[0] };
	actor_move(actor);
}

static inline void actor_end(struct actor *actor)
{
	actor_tell(actor, ORDER_EXIT, 0);
	waitpid(actor->thread->id, NULL, 0);
	close(actor->orders);
	close(actor->answers);
	actor->thread->gone = true;
	actor->cgroup->users--;
	actor->thread = NULL;
}

static inline void actor_work(struct actor *actor, bool in_thread)
{
	struct subject *thread = actor->thread;
	int units = 1 + churn_below(50);

	if (in_thread) {
		thread = subjects_add(&churn.threads, actor_ask(actor, ORDER_THREAD, units));
		thread->gone = true;
	} else {
		actor_tell(actor, ORDER_WORK, units);
	}
	thread->units += units;
	for (struct subject *cgroup = actor->cgroup; cgroup; cgroup = cgroup->parent)
		cgroup->units += units;
}

/* With a NULL @parent, the top one. No name is used twice. */
static inline void churn_mkdir(struct subject *parent)
{
	struct subject *cgroup;
	struct stat status;
	char path[128];

	if (parent && strlen(parent->path) > 20)
		return;
	cgroup = subjects_add(&churn.cgroups, 0);
	if (parent) {
		strcpy(path, parent->path);
		snprintf(cgroup->path, sizeof(cgroup->path), "%.20s/%d", path, churn.cgroups.nr);
	} else {
		strcpy(cgroup->path, CHURN_TOP);
	}
	snprintf(path, sizeof(path), CGROUP_ROOT "%s", cgroup->path);
	if (mkdir(path, 0755) || stat(path, &status))
		err(1, "%s", path);
	cgroup->id = status.st_ino;
	cgroup->parent = parent;
	if (parent)
		parent->users++;
}

static inline void churn_rmdir(struct subject *cgroup)
{
	char path[128];

	if (cgroup->users || !cgroup->parent)
		return;
	snprintf(path, sizeof(path), CGROUP_ROOT "%s", cgroup->path);
	units_remove(path);
	cgroup->gone = true;
	cgroup->parent->users--;
}

static inline void churn_step(void)
{
	struct actor *actor = &churn.actors[churn_below(CHURN_ACTORS)];
	int choice = churn_below(100);

	if (!actor->thread)
		actor_start(actor);
	else if (choice < 35)
		actor_work(actor, false);
	else if (choice < 47)
		actor_work(actor, true);
	else if (choice < 57)
		actor_tell(actor, ORDER_CPU, churn_below(1024) % sysconf(_SC_NPROCESSORS_ONLN));
	else if (choice < 70)
		actor_move(actor);
	else if (choice < 75)
		actor_end(actor);
	else if (choice < 83)
		churn_mkdir(churn_any_cgroup());
	else if (choice < 96)
		churn_rmdir(churn_any_cgroup());
	else
		usleep(churn_below(20000));
}

/* Returns when all the work that the truth holds has been done. */
static inline void churn_settle(void)
{
	for (int i = 0; i < CHURN_ACTORS; i++) {
		if (churn.actors[i].thread)
			actor_ask(&churn.actors[i], ORDER_ANSWER, 0);
	}
}

static inline void churn_begin(unsigned long seed)
{
	memcpy(churn.random, (unsigned short[]){ 0x330e, seed, seed >> 16 }, sizeof(churn.random));
	churn_mkdir(NULL);
}

static inline void churn_end(void)
{
	for (int i = 0; i < CHURN_ACTORS; i++) {
		if (churn.actors[i].thread)
			actor_end(&churn.actors[i]);
	}
	units_prune(CGROUP_ROOT CHURN_TOP);
}

#endif
