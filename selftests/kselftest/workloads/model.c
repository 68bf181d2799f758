// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loads whose counts on the x86 PMU model are known, and the model's truth. Arguments are steps:
 *
 *   spin N            N instructions in user mode, and so N nanoseconds; N may be like 2e8
 *   sys N             N system calls
 *   cpu N             moves to that CPU
 *   sleep MS
 *   mark              starts the span that "truth" is about; so does the program's start
 *   truth             prints "ns=N kernel_ns=N user_ns=N ..." for that span, summed over all CPUs
 *   truth-on CPU      the same for one CPU
 *   rate CONFIG CONFIG1
 *                     prints what that raw event counts on this CPU in a busy nanosecond
 *   run COMMAND...    runs the rest, prints "truth", and exits as the command did
 */
#include <err.h>
#include <sys/wait.h>

#include "load.h"
#include "model.h"

#define MAX_CPUS 8

static uint64_t marks[1 + MAX_CPUS][MODEL_NR_TRUTHS], mark_time;

static void mark(void)
{
	for (int cpu = ALL_CPUS; cpu < MAX_CPUS; cpu++) {
		for (int kind = 0; kind < MODEL_NR_TRUTHS; kind++)
			marks[1 + cpu][kind] = model_truth(kind, cpu);
	}
	mark_time = load_now();
}

static void print_truth(int cpu)
{
	static const char *const names[MODEL_NR_TRUTHS] = { "kernel_ns",   "user_ns",  "wrmsr",
							    "rdmsr",	   "rdpmc",    "nmis",
							    "rmid_writes", "rdt_reads" };
	uint64_t truths[MODEL_NR_TRUTHS];

	if (cpu < ALL_CPUS || cpu >= MAX_CPUS)
		errx(2, "no truth is kept for CPU %d", cpu);
	for (int kind = 0; kind < MODEL_NR_TRUTHS; kind++)
		truths[kind] = model_truth(kind, cpu) - marks[1 + cpu][kind];
	printf("ns=%llu", load_now() - mark_time);
	for (int kind = 0; kind < MODEL_NR_TRUTHS; kind++)
		printf(" %s=%llu", names[kind], (unsigned long long)truths[kind]);
	printf("\n");
}

/* Long runs without a branch are the quickest to emulate. */
static void spin(uint64_t instructions)
{
	uint64_t turns = instructions / 100;

	if (turns)
		__asm__ __volatile__("1: .rept 98; nop; .endr; dec %0; jnz 1b" : "+r"(turns));
}

static int run(char **words)
{
	int status;

	if (!fork()) {
		execvp(words[0], words);
		err(127, "%s", words[0]);
	}
	wait(&status);
	print_truth(ALL_CPUS);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* Does a step that takes a number. Returns false if there is none of that name. */
static bool step(const char *name, double number)
{
	if (!strcmp(name, "spin")) {
		spin(number);
	} else if (!strcmp(name, "sys")) {
		for (long i = number; i > 0; i--)
			getppid();
	} else if (!strcmp(name, "cpu")) {
		if (load_pin(number))
			err(1, "CPU %.0f", number);
	} else if (!strcmp(name, "sleep")) {
		usleep(number * 1000);
	} else if (!strcmp(name, "truth-on")) {
		print_truth(number);
	} else {
		return false;
	}
	return true;
}

int main(int argc, char **argv)
{
	if (!getenv("PMU_MODEL"))
		errx(2, "this is no guest with a PMU_MODEL");
	mark();
	for (char **word = argv + 1; *word; word++) {
		if (!strcmp(*word, "mark")) {
			mark();
		} else if (!strcmp(*word, "truth")) {
			print_truth(ALL_CPUS);
		} else if (!strcmp(*word, "run") && word[1]) {
			return run(word + 1);
		} else if (!strcmp(*word, "rate") && word[1] && word[2]) {
			printf("%.10g\n",
			       model_rate(strtoull(word[1], NULL, 0), strtoull(word[2], NULL, 0)));
			word += 2;
		} else if (word[1] && step(*word, atof(word[1]))) {
			word++;
		} else {
			errx(2, "bad step '%s'", *word);
		}
	}
	return 0;
}
