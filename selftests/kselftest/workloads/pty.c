// SPDX-License-Identifier: GPL-2.0-only
/*
 * pty STEP... -- COMMAND: runs the command as a shell's foreground job on a terminal of 80 by 24,
 * and does the steps in turn: see step(). All that it prints is passed on.
 */
#include <err.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>

#include "load.h"

#define FRAME_START "\033[H"
#define FRAME_END "\033[?7h"

static int master, slave;
static struct termios first_modes;
static pid_t job;
static char text[1 << 20];
static size_t length;

/* Reads until a whole drawing has @wanted, and leaves that one in ./frame. */
static void await_frame(const char *wanted)
{
	for (bool found = false; !found;) {
		char *end = strstr(text, FRAME_END), *start = strstr(text, FRAME_START);
		ssize_t size;

		if (!end) {
			size = read(master, text + length, sizeof(text) - 1 - length);
			if (size <= 0)
				errx(1, "no drawing has '%s'", wanted);
			write(STDOUT_FILENO, text + length, size);
			text[length += size] = '\0';
			continue;
		}
		*end = '\0';
		end += strlen(FRAME_END);
		found = start && strstr(start, wanted);
		if (found) {
			close(creat("frame", 0644));
			load_write("frame", "%s", start);
		}
		length -= end - text;
		memmove(text, end, length + 1);
	}
}

static bool modes_are_as_found(void)
{
	struct termios modes = {};

	return !tcgetattr(slave, &modes) && !memcmp(&modes, &first_modes, sizeof(modes));
}

/* Returns the job's status as a shell gives it, once it has ended or stopped. */
static int await_job(void)
{
	int status = 0;

	/* It must not block on a full terminal. */
	fcntl(master, F_SETFL, O_NONBLOCK);
	for (pid_t found = 0; !found; usleep(2000)) {
		ssize_t size;

		found = waitpid(job, &status, WUNTRACED | WNOHANG);
		while ((size = read(master, text, sizeof(text))) > 0)
			write(STDOUT_FILENO, text, size);
	}
	fcntl(master, F_SETFL, 0);
	text[length = 0] = '\0';
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	return 128 + (WIFSTOPPED(status) ? WSTOPSIG(status) : WTERMSIG(status));
}

static bool step(const char *name, const char *value)
{
	if (!strcmp(name, "see")) {
		await_frame(value);
		return !modes_are_as_found();
	}
	if (!strcmp(name, "type"))
		return write(master, value, strlen(value)) > 0;
	if (!strcmp(name, "columns"))
		return !ioctl(master, TIOCSWINSZ, &(struct winsize){ 24, atoi(value) });
	if (!strcmp(name, "kill"))
		return !kill(job, atoi(value));
	if (!strcmp(name, "run"))
		return !system(value);
	return !strcmp(name, "status") && await_job() == atoi(value) && modes_are_as_found();
}

static void run_job(char **command)
{
	setpgid(0, 0);
	signal(SIGTTOU, SIG_IGN);
	tcsetpgrp(slave, getpid());
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	for (int fd = 0; fd < 3; fd++)
		dup2(slave, fd);
	execvp(command[0], command);
	exit(127);
}

int main(int argc, char **argv)
{
	int end = 1;

	while (end < argc && strcmp(argv[end], "--"))
		end += 2;
	master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (end + 1 >= argc || setsid() < 0 || unlockpt(master))
		errx(2, "needs a command, and must not lead a process group");
	slave = open(ptsname(master), O_RDWR | O_CLOEXEC);
	tcgetattr(slave, &first_modes);
	step("columns", "80");
	job = fork();
	if (!job)
		run_job(argv + end + 1);
	alarm(60);
	for (int i = 1; i < end; i += 2) {
		if (!step(argv[i], argv[i + 1]))
			errx(1, "failed: step %d, %s %s", i / 2 + 1, argv[i], argv[i + 1]);
	}
	return 0;
}
