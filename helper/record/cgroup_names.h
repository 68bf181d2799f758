/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef RECORD_CGROUP_NAMES_H
#define RECORD_CGROUP_NAMES_H

#include <limits.h>

#include "util/strbuf.h"

enum cgroup_name {
	NAME_POD_UID,
	NAME_POD_QOS,
	NAME_CONTAINER_ID,
	NAME_VM,
	NAME_SYSTEMD_UNIT,
	NR_CGROUP_NAMES
};

/* What a cgroup's path says of its owners. The deepest part that gives a name wins. */
struct cgroup_names {
	const char *end[NR_CGROUP_NAMES]; /* of that part within the path; NULL without the name */
	char text[NR_CGROUP_NAMES][NAME_MAX + 1];
};

void cgroup_names_find(struct cgroup_names *names, const char *path);
bool cgroup_label(struct strbuf *text, const char *path, bool whole_uid);
bool cgroup_is_label(const char *text);
bool cgroup_has_label(struct strbuf *scratch, const char *path, const char *label);

#endif
