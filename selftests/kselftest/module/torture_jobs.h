/* SPDX-License-Identifier: GPL-2.0-only */
/* The torture's threads. Each is given a seed, and runs until its round is over. */
#ifndef TORTURE_JOBS_H
#define TORTURE_JOBS_H

#include <signal.h>
#include <sys/wait.h>

#include "torture_groups.h"

static void *changer(void *data)
{
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		int *slot = &shared.ids[rand_r(&seed) % SLOTS], id = GET(*slot);

		switch (id > 0 ? rand_r(&seed) % 6 : 0) {
		case 0:
		case 1:
			id = make_group(&seed);
			ADD(made, id > 0);
			pg_enable(shared.fd, id);
			expect(pg_destroy(shared.fd, SET(*slot, id)), "destroy");
			break;
		case 2:
			expect(pg_disable(shared.fd, id), "disable");
			break;
		default:
			pg_refresh(shared.fd, id, 5);
			pg_enable(shared.fd, id);
		}
		usleep(20000);
	}
	return NULL;
}

/* Returns whether the read was quick, which those that need no IPI are. */
static bool read_once(int id, struct totals *before, struct totals *now)
{
	unsigned long long start = load_now();

	if (expect(pg_read_with(shared.fd, id, PERFGROUP_IOC_READ_WITH_REMOVED, now), "read"))
		return false;
	ADD(falls, !totals_never_fell(before, now));
	before->size = 0;
	samples_for_each(sample, now) {
		if (sample->source > PERFGROUP_SOURCE_TASKS)
			continue;
		memcpy((char *)before->buffer + before->size, sample, sample->size);
		before->size += sample->size;
	}
	ADD(reads, 1);
	return load_now() - start < MS / 2;
}

static void *reader(void *data)
{
	struct totals *before = calloc(SLOTS + 1, sizeof(*before));
	unsigned int seed = (uintptr_t)data;
	int ids[SLOTS] = {};

	while (!GET(shared.stop)) {
		int slot = rand_r(&seed) % SLOTS, id = GET(shared.ids[slot]);
		bool behind = GET(reads) < read_goal;

		/* Past its goal it leaves the emulated CPUs to the others, but goes on. */
		if (id <= 0 || !behind)
			usleep(20000);
		if (!(rand_r(&seed) % 16))
			load_pin(rand_r(&seed) % nr_cpus);
		if (ids[slot] != id)
			before[slot].size = 0;
		ids[slot] = id;
		ADD(visits, id > 0);
		/* An emulated IPI takes milliseconds, so quick reads make up most of the number. */
		for (int burst = behind ? 1000 : 1, slow = 0; id > 0 && burst && slow < 2; burst--)
			slow = read_once(id, &before[slot], &before[SLOTS]) ? 0 : slow + 1;
	}
	free(before);
	return NULL;
}

/*
 * Counts the reads during which the group's IPIs rose. It is a thread of its own because asking
 * for the status takes the group's lock, which the other readers are meant to race with.
 */
static void *remote_reader(void *data)
{
	struct totals *totals = calloc(2, sizeof(*totals));
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		int id = GET(shared.ids[rand_r(&seed) % SLOTS]);

		load_pin(rand_r(&seed) % nr_cpus);
		totals[0].size = 0;
		for (int burst = 20; burst && GET(remote_reads) < remote_goal; burst--) {
			struct perfgroup_status before = pg_status(shared.fd, id), after;

			read_once(id, &totals[0], &totals[1]);
			after = pg_status(shared.fd, id);
			if (totals[1].size <= 0 || !after.size || after.ipis == before.ipis)
				break;
			ADD(remote_reads, 1);
		}
		usleep(GET(remote_reads) < remote_goal ? 1000 : 50000);
	}
	free(totals);
	return NULL;
}

static void *subscriber(void *data)
{
	struct stream *stream = malloc(sizeof(*stream));
	struct link *link = malloc(sizeof(*link));
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		unsigned long long end = load_now() + (50 + rand_r(&seed) % 500) * MS;
		int id = GET(shared.ids[rand_r(&seed) % SLOTS]);

		memset(stream, 0, sizeof(*stream));
		link_open(link, 0);
		stream->is_compact = !(rand_r(&seed) % 3);
		if (!stream->is_compact)
			link_subscribe_every(link, id,
					     rand_r(&seed) % 2 ? 1 : 2 + rand_r(&seed) % 5);
		else
			link_subscribe_to_steps(link, id);
		while (load_now() < end)
			stream_receive(stream, link, 50);
		mnl_socket_close(link->socket);
		ADD(streamed, stream->samples + stream->accounts);
		count_faults(stream, __func__);
	}
	free(link);
	free(stream);
	return NULL;
}

/* A group of its own with one slow subscriber: each sample is delivered or counted as lost. */
static void *auditor(void *data)
{
	struct stream *stream = malloc(sizeof(*stream));
	struct link *link = malloc(sizeof(*link));
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		int choice = rand_r(&seed) % 3, id;
		struct perfgroup_status status;
		struct spec spec;

		spec_of_kind(&spec, choice ? AT_OVERFLOW : ON_CPUS, 0, 5 * MS);
		if (choice == 2)
			spec_at_overflows(&spec);
		memset(stream, 0, sizeof(*stream));
		id = expect(pg_create(shared.fd, &spec), "create");
		link_open(link, 0);
		link_set_buffer(link, 8192);
		if (rand_r(&seed) % 2)
			link_subscribe(link, id);
		else
			link_subscribe_to_steps(link, id);
		pg_enable(shared.fd, id);
		for (int i = 0; i < 4; i++) {
			usleep(rand_r(&seed) % 200000);
			stream_drain(stream, link);
		}
		pg_disable(shared.fd, id);
		stream_drain(stream, link);
		status = pg_status(shared.fd, id);
		ADD(unaccounted, status.samples != stream->samples + status.lost);
		count_faults(stream, __func__);
		ADD(audits, status.samples > 0);
		ADD(overflows, choice == 2 ? status.samples : 0);
		mnl_socket_close(link->socket);
		pg_destroy(shared.fd, id);
	}
	free(link);
	free(stream);
	return NULL;
}

static bool has_backlog(int id)
{
	return pg_status(shared.fd, id).flags & PERFGROUP_STATUS_BACKLOG;
}

/* A split of its own, whose subscriber stops until it is owed something, and must then get it. */
static void *laggard(void *data)
{
	struct stream *stream = malloc(sizeof(*stream));
	struct link *link = malloc(sizeof(*link));
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		struct spec spec;
		int id, patience = 60;

		spec_of_kind(&spec, rand_r(&seed) % 2 ? BY_THREAD : BY_CGROUP, 0, 20 * MS);
		vary_split(&spec, &seed);
		memset(stream, 0, sizeof(*stream));
		id = expect(pg_start(shared.fd, &spec), "start");
		link_open(link, 0);
		link_set_buffer(link, 4096);
		link_subscribe_every(link, id, 1 + rand_r(&seed) % 2);
		ADD(backlogs, eventually(has_backlog(id)));
		usleep(rand_r(&seed) % 300000);
		/* The others leave while they are owed something. */
		if (rand_r(&seed) % 4) {
			pg_disable(shared.fd, id);
			while (has_backlog(id) && patience)
				patience -= !stream_receive(stream, link, 500);
		}
		ADD(stuck, !patience);
		count_faults(stream, __func__);
		mnl_socket_close(link->socket);
		pg_destroy(shared.fd, id);
		usleep(200000);
	}
	free(link);
	free(stream);
	return NULL;
}

/* Keeps a history under a name and deletes it, while others dump it. */
static void *recorder(void *data)
{
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		struct spec spec;
		int id;

		spec_of_kind(&spec, rand_r(&seed) % AT_OVERFLOW, shared.storm, 10 * MS);
		vary_split(&spec, &seed);
		add_history(&spec, &seed);
		if (rand_r(&seed) % 2)
			add_waits(&spec, &seed);
		id = expect(pg_start(shared.fd, &spec), "start");
		expect(pg_keep(shared.fd, id, "torture", -1), "keep");
		SET(shared.recorder, id);
		usleep(rand_r(&seed) % 500000);
		/* Without memory, a history gives up all but its baseline. */
		load_write(PARAMETERS "max_history_mb", "%d", rand_r(&seed) % 4);
		usleep(rand_r(&seed) % 300000);
		expect(pg_delete(shared.fd, "torture"), "delete");
	}
	return NULL;
}

/* It stays with one group for a while, so that a deletion finds it at work. */
static void *dumper(void *data)
{
	struct stream *stream = malloc(sizeof(*stream));
	struct totals *piece = malloc(sizeof(*piece));
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		int id = rand_r(&seed) % 2 ? GET(shared.recorder) :
					     GET(shared.ids[rand_r(&seed) % SLOTS]);
		struct perfgroup_history request;
		int ret = 0;

		for (int n = 0; n < 50 && !ret && !GET(shared.stop); n++) {
			ret = history_take(shared.fd, id, &request, piece, stream);
			ADD(dumped, !ret && stream->samples);
			ADD(interrupted, n && ret == -ENOENT);
			count_faults(stream, __func__);
			usleep(rand_r(&seed) % 20000);
		}
		if (ret != -ENODATA && ret != -ESTALE)
			expect(ret, "history");
	}
	free(piece);
	free(stream);
	return NULL;
}

/* A multiplexed group of its own, so that the rotors' probes come and go. */
static void *rotator(void *data)
{
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		struct spec spec;
		int id;

		spec_on_box(&spec, 3, 2 * MS);
		id = expect(pg_start(shared.fd, &spec), "start");
		ADD(rotated,
		    eventually(pg_status(shared.fd, id).flags & PERFGROUP_STATUS_ROTATING));
		usleep(rand_r(&seed) % 500000);
		pg_destroy(shared.fd, id);
		usleep(rand_r(&seed) % 500000);
	}
	return NULL;
}

/* A CPU that returns is offered new events for every group. One of its own must take them. */
static void *plugger(void *data)
{
	struct totals *totals = calloc(2, sizeof(*totals));
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		int cpu = 1 + rand_r(&seed) % (nr_cpus - 1), id;

		usleep(rand_r(&seed) % 100000);
		if (GET(cycles) >= GET(cycle_goal))
			continue;
		id = make_adopted(cpu, true);
		pg_enable(shared.fd, id);
		totals[0].size = 0;
		read_once(id, &totals[0], &totals[1]);
		if (load_set_online(cpu, false)) {
			usleep(rand_r(&seed) % 50000);
			ADD(cycles, load_set_online(cpu, true));
			ADD(restored, !adopt(id, cpu));
			for (int slot = 0; slot < SLOTS; slot++)
				adopt(GET(shared.ids[slot]), cpu);
		}
		read_once(id, &totals[0], &totals[1]);
		pg_destroy(shared.fd, id);
	}
	free(totals);
	return NULL;
}

/* The command's readers, to be stopped and killed, and perf on the same events. */
static void *outsider(void *data)
{
	static const char *const commands[] = {
		"exec perfgroup stat -a -I 10 -e cs,faults -x, -o /dev/null",
		"exec perfgroup stat --for-each-cgroup '.*' -I 50 -e cs -x, -o /dev/null",
		"exec perf stat -a -I 100 -e '{cpu-clock,cs,faults}' -o /dev/null",
	};
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		const char *command = commands[rand_r(&seed) % ARRAY_SIZE(commands)];
		pid_t pid = fork();

		if (!pid) {
			close(STDERR_FILENO);
			close(shared.fd);
			execl("/bin/sh", "sh", "-c", command, NULL);
			_exit(127);
		}
		for (int left = 10 + rand_r(&seed) % 40; left && !GET(shared.stop); left--)
			usleep(50000);
		kill(pid, SIGSTOP);
		usleep(rand_r(&seed) % 100000);
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
	}
	return NULL;
}

#endif
