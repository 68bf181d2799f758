// SPDX-License-Identifier: GPL-2.0-only
/* stream_rows NAME MS: follows a kept group with the library for so long, and prints rows as JSON. */
#include <poll.h>
#include <stdio.h>

#include "api/libperfgroup.h"
#include "util/base.h"

static void print_rows(const struct perfgroup_interval *interval)
{
	for (size_t i = 0; i < interval->nr_rows; i++) {
		const struct perfgroup_row *row = interval->rows[i];

		printf("{\"time_ns\":%ju,\"realtime_ns\":%ju,\"span_ns\":%ju,\"event\":\"%s\",",
		       (uintmax_t)interval->monotonic_ns, (uintmax_t)interval->realtime_ns,
		       (uintmax_t)row->span_ns, row->event->name);
		printf("\"raw\":%ju,\"cgroup\":\"%s\",\"tid\":%d,\"flags\":\"%s\"}\n",
		       (uintmax_t)row->count.count, row->cgroup ?: "", row->tid,
		       row->flags & PERFGROUP_ROW_PARTIAL ? "partial" : "");
	}
}

int main(int argc, char **argv)
{
	uint64_t until = now_ns() + strtoull(argv[2], NULL, 10) * NS_PER_MS;
	const struct perfgroup_interval *interval;
	struct perfgroup_stream *stream;
	int result = perfgroup_stream_open(&stream, argv[1], 0) ?: 1;

	while (result > 0 || result == -EAGAIN) {
		if (now_ns() >= until)
			perfgroup_stream_stop(stream);
		result = perfgroup_stream_next(stream, &interval);
		if (result > 0)
			print_rows(interval);
		else if (result == -EAGAIN)
			poll(NULL, 0, 37);
	}
	if (result)
		fprintf(stderr, "%s\n", perfgroup_stream_error(stream));
	perfgroup_stream_close(stream);
	return result ? 125 : 0;
}
