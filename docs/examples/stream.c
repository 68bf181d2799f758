// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * An agent: prints ten intervals of each CPU's counts, from its own event loop.
 *
 *   cc stream.c -o stream $(pkg-config --cflags --libs libperfgroup)
 *   sudo ./stream [EVENTS]
 */
#include <err.h>
#include <errno.h>
#include <libperfgroup.h>
#include <poll.h>
#include <stdio.h>

static void print(const struct perfgroup_interval *interval)
{
	for (size_t i = 0; i < interval->nr_rows; i++) {
		const struct perfgroup_row *row = interval->rows[i];

		printf("%.3f CPU%d %s %.2f %s\n", interval->time_ns / 1e9, row->cpu,
		       row->event->name, row->value, row->event->unit);
	}
}

int main(int argc, char **argv)
{
	struct perfgroup_stream_config config = {
		.size = sizeof(config),
		.flags = PERFGROUP_STREAM_PER_CPU,
		.events = argc > 1 ? argv[1] : "cpu-clock,context-switches",
		.interval_ns = 100000000,
	};
	struct perfgroup_stream *stream;
	const char *note;

	if (perfgroup_stream_create(&stream, &config))
		errx(1, "%s", perfgroup_stream_error(stream));
	for (int left = 10; left;) {
		struct pollfd wait = { .fd = perfgroup_stream_fd(stream), .events = POLLIN };
		const struct perfgroup_interval *interval;
		int result = perfgroup_stream_next(stream, &interval);

		while ((note = perfgroup_stream_note(stream)))
			warnx("%s", note);
		if (result == 0)
			break;
		if (result == 1) {
			print(interval);
			left--;
		} else if (result == -EAGAIN) {
			poll(&wait, 1, -1);
		} else {
			errx(1, "%s", perfgroup_stream_error(stream));
		}
	}
	perfgroup_stream_close(stream);
	return 0;
}
