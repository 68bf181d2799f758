// SPDX-License-Identifier: LGPL-2.1-or-later
/* The pod, container, VM and unit that a cgroup belongs to, from its path alone. */
#include <ctype.h>
#include <stdio.h>

#include "record/cgroup_names.h"

#define HEX "0123456789abcdef"
#define ID_LENGTH 64
#define SHORT_ID_LENGTH 12 /* as in "docker ps" */
#define SHORT_UID_LENGTH 8

/* One part of a path, between slashes or colons. */
struct part {
	const char *path;
	const char *start, *end;
	const char *stem_end; /* where the pattern's suffix begins */
};

static bool ends_with(const char *start, const char *end, const char *suffix)
{
	size_t length = strlen(suffix);

	return (size_t)(end - start) >= length && !memcmp(end - length, suffix, length);
}

/* Whether the text up to @end ends in @word, and that follows a separator or nothing. */
static bool ends_with_word(const char *start, const char *end, const char *word)
{
	return ends_with(start, end, word) &&
	       (end - strlen(word) == start || strchr("/:-", *(end - strlen(word) - 1)));
}

/* Whether a part's stem ends in @shape, in which x is a hex digit and - is - or systemd's _. */
static bool stem_ends_in_shape(const struct part *part, const char *shape)
{
	const char *at = part->stem_end - min_u64(strlen(shape), part->stem_end - part->start);

	for (; at < part->stem_end; at++, shape++) {
		if (*shape == 'x' ? !strchr(HEX, *at) :
				    *at != *shape && (*shape != '-' || *at != '_'))
			return false;
	}
	return !*shape;
}

static char *names_set(struct cgroup_names *names, enum cgroup_name name, const struct part *part,
		       const char *text, size_t length)
{
	names->end[name] = part->end;
	snprintf(names->text[name], sizeof(names->text[name]), "%.*s", (int)length, text);
	return names->text[name];
}

static void take_pod(struct cgroup_names *names, const struct part *part)
{
	static const char uuid[] = "podxxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
	static const char of_static_pod[] = "podxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx";
	const char *shape = stem_ends_in_shape(part, uuid) ? uuid : of_static_pod;
	const char *pod, *qos = "guaranteed";
	char *uid;

	if (!stem_ends_in_shape(part, shape))
		return;
	/* Only systemd's slices repeat their parents' names. */
	pod = part->stem_end - strlen(shape);
	if (part->stem_end == part->end ? pod != part->start : !ends_with(part->start, pod, "-"))
		return;
	uid = names_set(names, NAME_POD_UID, part, pod + 3, strlen(shape) - 3);
	while ((uid = strchr(uid, '_')))
		*uid = '-';
	if (pod > part->path && ends_with_word(part->path, pod - 1, "burstable"))
		qos = "burstable";
	if (pod > part->path && ends_with_word(part->path, pod - 1, "besteffort"))
		qos = "besteffort";
	names_set(names, NAME_POD_QOS, part, qos, strlen(qos));
}

/* Conmon watches a container from outside it. */
static void take_container(struct cgroup_names *names, const struct part *part)
{
	const char *id = part->stem_end - min_u64(ID_LENGTH, part->stem_end - part->start);

	if (strspn(id, HEX) == ID_LENGTH && (id == part->start || id[-1] == '-') &&
	    !ends_with_word(part->start, id, "conmon-"))
		names_set(names, NAME_CONTAINER_ID, part, id, ID_LENGTH);
}

/* Libvirt calls a machine DRIVER-NUMBER-NAME. */
static void take_machine(struct cgroup_names *names, const struct part *part, const char *machine,
			 size_t length)
{
	static const char *const drivers[] = { "qemu-", "lxc-", "ch-" };

	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
		size_t number = strlen(drivers[i]), dash;

		if (!starts_with(machine, drivers[i]))
			continue;
		dash = number + strspn(machine + number, "0123456789");
		if (dash > number && dash + 1 < length && machine[dash] == '-')
			names_set(names, NAME_VM, part, machine + dash + 1, length - dash - 1);
	}
}

static void take_plain_vm(struct cgroup_names *names, const struct part *part)
{
	take_machine(names, part, part->start, part->stem_end - part->start);
}

/* Systemd writes a byte that is special to it as \xNN. */
static void take_escaped_vm(struct cgroup_names *names, const struct part *part)
{
	char machine[NAME_MAX + 1] = "";
	size_t length = 0;

	if (!starts_with(part->start, "machine-"))
		return;
	for (const char *at = part->start + strlen("machine-");
	     at < part->stem_end && length < NAME_MAX; length++) {
		bool is_escape = starts_with(at, "\\x") && isxdigit((unsigned char)at[2]) &&
				 isxdigit((unsigned char)at[3]) && !starts_with(at + 2, "00");

		machine[length] = *at;
		if (is_escape)
			machine[length] = (char)strtoul((char[]){ at[2], at[3], 0 }, NULL, 16);
		at += is_escape ? 4 : 1;
	}
	take_machine(names, part, machine, length);
}

static void take_unit(struct cgroup_names *names, const struct part *part)
{
	names_set(names, NAME_SYSTEMD_UNIT, part, part->start, part->end - part->start);
}

/* Each part is judged by every row whose suffix it has, whatever stands above it. */
static const struct {
	const char *suffix;
	void (*take)(struct cgroup_names *names, const struct part *part);
} patterns[] = {
	{ "", take_pod }, /* podUID */
	{ ".slice", take_pod }, /* kubepods-burstable-podUID.slice */
	{ "", take_container }, /* ID, crio-ID */
	{ ".scope", take_container }, /* docker-ID.scope */
	{ ".scope", take_escaped_vm }, /* machine-qemu\x2d7\x2ddb.scope */
	{ ".libvirt-qemu", take_plain_vm }, /* qemu-7-db.libvirt-qemu */
	{ ".libvirt-lxc", take_plain_vm },
	{ ".libvirt-ch", take_plain_vm },
	{ ".scope", take_unit },
	{ ".service", take_unit },
};

/**
 * cgroup_names_find() - fill in @names, which then point into @path
 */
void cgroup_names_find(struct cgroup_names *names, const char *path)
{
	struct part part = { .path = path };

	memset(names->end, 0, sizeof(names->end));
	for (part.start = path; *part.start; part.start = part.end + !!*part.end) {
		part.end = part.start + strcspn(part.start, "/:");
		for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
			if (!ends_with(part.start, part.end, patterns[i].suffix))
				continue;
			part.stem_end = part.end - strlen(patterns[i].suffix);
			if (part.stem_end > part.start)
				patterns[i].take(names, &part);
		}
	}
}

static bool is_deeper(const struct cgroup_names *names, enum cgroup_name a, enum cgroup_name b)
{
	return names->end[a] && (!names->end[b] || names->end[a] > names->end[b]);
}

/**
 * cgroup_label() - append pod:UID/CONTAINER, container:ID or vm:NAME, and the path below that
 * @whole_uid: a pod's is not shortened
 *
 * Two cgroups can have one label. A unit needs none, since its path is what people call it.
 *
 * Return: false, with nothing appended, if the path has no such name.
 */
bool cgroup_label(struct strbuf *text, const char *path, bool whole_uid)
{
	struct cgroup_names names;
	const char *rest;

	cgroup_names_find(&names, path);
	if (is_deeper(&names, NAME_VM, NAME_POD_UID) &&
	    is_deeper(&names, NAME_VM, NAME_CONTAINER_ID)) {
		strbuf_printf(text, "vm:%s%s", names.text[NAME_VM], names.end[NAME_VM]);
		return true;
	}
	rest = names.end[NAME_POD_UID];
	if (rest)
		strbuf_printf(text, "pod:%.*s", whole_uid ? NAME_MAX : SHORT_UID_LENGTH,
			      names.text[NAME_POD_UID]);
	if (is_deeper(&names, NAME_CONTAINER_ID, NAME_POD_UID)) {
		strbuf_printf(text, "%s%.*s", rest ? "/" : "container:", SHORT_ID_LENGTH,
			      names.text[NAME_CONTAINER_ID]);
		rest = names.end[NAME_CONTAINER_ID];
	}
	if (rest)
		strbuf_string(text, rest);
	return rest;
}

/**
 * cgroup_is_label() - whether @text is written like what cgroup_label() gives
 */
bool cgroup_is_label(const char *text)
{
	return starts_with(text, "pod:") || starts_with(text, "container:") ||
	       starts_with(text, "vm:");
}

/**
 * cgroup_has_label() - whether @label is that of @path, in either form; or its container's whole id
 */
bool cgroup_has_label(struct strbuf *scratch, const char *path, const char *label)
{
	const char *id = starts_with(label, "container:") ? label + strlen("container:") : "";
	struct cgroup_names names;

	for (int whole_uid = 0; whole_uid < 2; whole_uid++) {
		if (cgroup_label(strbuf_reset(scratch), path, whole_uid) &&
		    streq(strbuf_finish(scratch), label))
			return true;
	}
	cgroup_names_find(&names, path);
	return strlen(id) >= SHORT_ID_LENGTH && streq(names.end[NAME_CONTAINER_ID], "") &&
	       starts_with(names.text[NAME_CONTAINER_ID], id);
}
