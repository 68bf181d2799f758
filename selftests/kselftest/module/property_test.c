// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whatever threads and cgroups do, and however readers stall, each one's total is its true units.
 * SEED in the environment chooses the churn and the stalls.
 */
#include "churn.h"
#include "client.h"
#include "kselftest_harness.h"

#define UNIT "syscalls:sys_enter_getppid"
#define UNIT_ID "/sys/kernel/tracing/events/syscalls/sys_enter_getppid/id"
#define RMEM_MAX "/proc/sys/net/core/rmem_max"
#define NAME "selftest"
#define NOBODY 65534
#define ROUNDS 12
#define STEPS 60

/* What a read, or a reader's rows, hold. The array is in the order of the subjects. */
struct seen {
	struct {
		long units;
		bool listed, gone, partial;
	} of[CHURN_MAX];
	long other, sum, lost;
};

struct reader {
	pid_t pid;
	char file[32];
};

FIXTURE(world)
{
	int fd;
	long long rmem_max;
	struct subjects *subjects;
	char option[32]; /* with --per-thread, or --for-each-cgroup */
	struct reader readers[2];
};

FIXTURE_VARIANT(world)
{
	bool threads;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(world, threads) { .threads = true };
FIXTURE_VARIANT_ADD(world, cgroups) { .threads = false };
/* clang-format on */

FIXTURE_SETUP(world)
{
	unsigned long seed = strtoul(getenv("SEED") ?: "1", NULL, 0);

	TH_LOG("SEED=%lu", seed);
	self->fd = pg_open();
	ASSERT_GE(self->fd, 0);
	self->rmem_max = load_read(RMEM_MAX);
	self->subjects = variant->threads ? &churn.threads : &churn.cgroups;
	if (variant->threads)
		snprintf(self->option, sizeof(self->option), "--pid=%d", getpid());
	else
		strcpy(self->option, "--cgroup=" CHURN_TOP);
	churn_begin(seed);
}

FIXTURE_TEARDOWN(world)
{
	for (int i = 0; i < 2 && self->readers[i].pid; i++) {
		if (!waitpid(self->readers[i].pid, NULL, WNOHANG)) {
			kill(self->readers[i].pid, SIGKILL);
			waitpid(self->readers[i].pid, NULL, 0);
		}
		unlink(self->readers[i].file);
	}
	load_write(RMEM_MAX, "%lld", self->rmem_max);
	pg_delete(self->fd, NAME);
	close(self->fd);
	churn_end();
}

/* A subject is known by @path if that is not empty, and otherwise by @id. */
static void seen_add(struct seen *seen, const struct subjects *subjects, unsigned long long id,
		     const char *path, long units, bool gone, bool partial)
{
	for (int i = 0; i < subjects->nr; i++) {
		if (*path ? strcmp(subjects->all[i].path, path) : subjects->all[i].id != id)
			continue;
		seen->of[i].units += units;
		seen->of[i].listed = true;
		seen->of[i].gone = gone;
		seen->of[i].partial |= partial;
	}
}

/* A 32-bit kernel keeps a generation above the inode number in a cgroup's id. */
static unsigned long inode_of(const struct perfgroup_sample *sample)
{
	return sample->key;
}

static int seen_from_read(struct seen *seen, const struct subjects *subjects, int fd, int id)
{
	static struct totals totals;
	int ret = pg_read(fd, id, &totals);

	memset(seen, 0, sizeof(*seen));
	samples_for_each(sample, &totals) {
		bool thread = sample->source == PERFGROUP_SOURCE_THREAD;
		long units = sample->values[0].count;

		if (thread || sample->source == PERFGROUP_SOURCE_CGROUP)
			seen_add(seen, subjects, thread ? sample->tid : inode_of(sample), "", units,
				 sample->flags & PERFGROUP_SAMPLE_GONE, false);
		seen->sum += thread || sample->source == PERFGROUP_SOURCE_EXITED ? units : 0;
		seen->other += sample->source == PERFGROUP_SOURCE_OTHER ? units : 0;
	}
	return ret;
}

enum column {
	TID = 4,
	CGROUP = 6,
	VALUE = 9,
	STATUS = 14,
	LOST = 17,
	FLAGS,
	COLUMNS
};

static struct seen *seen_from_rows(const struct subjects *subjects, const struct reader *reader)
{
	FILE *file = fopen(reader->file, "r");
	static struct seen seen;
	char line[512];

	memset(&seen, 0, sizeof(seen));
	while (fgets(line, sizeof(line), file) && strchr(line, '\n')) {
		char *rest = line, *field[COLUMNS];

		for (int i = 0; i < COLUMNS; i++)
			field[i] = strsep(&rest, ",") ?: "";
		seen_add(&seen, subjects, atol(field[TID]), field[CGROUP], atol(field[VALUE]),
			 !strcmp(field[STATUS], "gone"), strstr(field[FLAGS], "partial"));
		seen.sum += atol(field[VALUE]);
		seen.other += strstr(field[FLAGS], "other") ? atol(field[VALUE]) : 0;
		seen.lost += atol(field[LOST]);
	}
	fclose(file);
	return &seen;
}

/* What is asked for a thread or cgroup that is gone. One that lives must always be exact. */
enum gone_rule {
	GONE_MAY_LACK, /* a read need not list it */
	GONE_IS_EXACT,
	GONE_MAY_BE_PARTIAL, /* after a loss: unlisted, or ended and either exact or flagged */
};

static bool is_right(const struct subject *truth, const struct seen *seen, int i,
		     enum gone_rule rule)
{
	bool exact = seen->of[i].units == truth->units;

	if (!truth->gone)
		return exact && !seen->of[i].gone;
	if (!seen->of[i].listed)
		return exact || rule != GONE_IS_EXACT;
	if (rule == GONE_MAY_BE_PARTIAL)
		return seen->of[i].gone &&
		       (exact || (seen->of[i].partial && seen->of[i].units < truth->units));
	return exact;
}

/* Returns the first thing that is wrong, or "". */
static const char *fault_in(const struct seen *seen, const struct subjects *subjects,
			    enum gone_rule rule)
{
	long all = churn.cgroups.all[0].units;
	static char text[200];

	if (!all)
		return "no work was done";
	*text = '\0';
	for (int i = 0; i < subjects->nr && !*text; i++) {
		const struct subject *truth = &subjects->all[i];

		if (!is_right(truth, seen, i, rule))
			snprintf(text, sizeof(text), "%s %llu %s did %ld; shown %s with %ld",
				 truth->gone ? "gone" : "live", truth->id, truth->path,
				 truth->units, seen->of[i].gone ? "gone" : "live",
				 seen->of[i].units);
	}
	if (!*text && seen->other)
		snprintf(text, sizeof(text), "other has %ld", seen->other);
	if (!*text && subjects == &churn.threads && seen->sum != all)
		snprintf(text, sizeof(text), "the threads sum to %ld of %ld", seen->sum, all);
	return text;
}

TEST_F_TIMEOUT(world, reads_are_exact, 300)
{
	static struct seen seen;
	struct spec spec;
	int id;

	spec_init(&spec, 1 + churn_below(NR_USUAL));
	spec.members[0].type = PERF_TYPE_TRACEPOINT;
	spec.members[0].config = load_read(UNIT_ID);
	spec.create.split = variant->threads ? PERFGROUP_SPLIT_THREADS : PERFGROUP_SPLIT_CGROUPS;
	if (variant->threads)
		spec_on_task(&spec, PERFGROUP_TARGET_PROCESSES, 0, PERFGROUP_CREATE_INHERIT);
	else
		spec.create.cgroup_fd = open(CGROUP_ROOT CHURN_TOP, O_RDONLY | O_DIRECTORY);
	id = pg_start(self->fd, &spec);
	ASSERT_GT(id, 0);
	for (int round = 0; round < ROUNDS; round++) {
		for (int step = 0; step < STEPS; step++)
			churn_step();
		churn_settle();
		ASSERT_EQ(0, seen_from_read(&seen, self->subjects, self->fd, id));
		ASSERT_STREQ("", fault_in(&seen, self->subjects, GONE_MAY_LACK));
	}
}

static pid_t command_start(char **words, int output, bool as_nobody)
{
	pid_t pid = fork();

	if (pid)
		return pid;
	if (dup2(output, STDOUT_FILENO) < 0 || (as_nobody && load_become(NOBODY, NOBODY)))
		_exit(126);
	execvp(words[0], words);
	_exit(127);
}

static int command_wait(pid_t pid)
{
	int status = -1;

	waitpid(pid, &status, 0);
	return status;
}

/* Returns whether it has begun to count, which is when it writes its header. */
static bool reader_start(struct reader *reader, char **words, bool as_nobody)
{
	int fd = mkstemp(strcpy(reader->file, "/tmp/property.XXXXXX"));
	struct stat status;
	bool begun;

	reader->pid = command_start(words, fd, as_nobody);
	begun = eventually(!fstat(fd, &status) && status.st_size);
	close(fd);
	return begun;
}

#define PERFGROUP(...) ((char *[]){ "perfgroup", __VA_ARGS__, NULL })
#define SUBJECTS \
	"-e", UNIT, self->option, variant->threads ? "--per-thread" : "--for-each-cgroup=st/.*"

TEST_F_TIMEOUT(world, totals_and_intervals_are_exact, 300)
{
	ASSERT_TRUE(reader_start(&self->readers[0], PERFGROUP("stat", "--format=csv", SUBJECTS),
				 false));
	ASSERT_TRUE(reader_start(&self->readers[1],
				 PERFGROUP("stat", "--format=csv", "-I20", SUBJECTS), false));
	for (int step = 0; step < ROUNDS * STEPS; step++)
		churn_step();
	churn_settle();
	for (int i = 0; i < 2; i++) {
		kill(self->readers[i].pid, SIGTERM);
		ASSERT_EQ(0, command_wait(self->readers[i].pid));
		EXPECT_STREQ("", fault_in(seen_from_rows(self->subjects, &self->readers[i]),
					  self->subjects, GONE_IS_EXACT));
	}
}

/* Each reader is stopped for about half of the rounds, and for the last two. */
TEST_F_TIMEOUT(world, stalled_readers_catch_up, 300)
{
	char **create = PERFGROUP("create", NAME, "--readers=65534", "-I20", SUBJECTS);

	ASSERT_EQ(0, command_wait(command_start(create, STDERR_FILENO, false)));
	for (int i = 0; i < 2; i++) {
		/* This bounds the socket of a reader without privileges. */
		ASSERT_TRUE(load_write(RMEM_MAX, "%d", 2048 + churn_below(4096)));
		ASSERT_TRUE(reader_start(&self->readers[i],
					 PERFGROUP("watch", NAME, "--format=csv"), true));
	}
	/* A watch shows whole intervals, so the work must not begin in the one that it has joined. */
	usleep(40000);
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < 2; i++)
			kill(self->readers[i].pid,
			     churn_below(2) || round >= ROUNDS - 2 ? SIGSTOP : SIGCONT);
		for (int step = 0; step < STEPS; step++)
			churn_step();
		usleep(60000);
	}
	churn_settle();
	for (int i = 0; i < 2; i++) {
		struct seen *seen;

		kill(self->readers[i].pid, SIGCONT);
		eventually(!*fault_in(seen = seen_from_rows(self->subjects, &self->readers[i]),
				      self->subjects, GONE_MAY_BE_PARTIAL));
		EXPECT_STREQ("", fault_in(seen, self->subjects, GONE_MAY_BE_PARTIAL));
		EXPECT_GT(seen->lost, 0);
	}
}

TEST_HARNESS_MAIN
