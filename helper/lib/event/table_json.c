// SPDX-License-Identifier: LGPL-2.1-or-later
/* The JSON files of perf's pmu-events, if the helper was built with jansson. */
#include "lib/event/table_json.h"

#ifdef HAVE_JANSSON
#include <ctype.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <jansson.h>
#include <strings.h>

#include "lib/util/files.h"

/* Ten times the largest model's. jansson itself limits nesting, to 2048 levels. */
#define MAX_MEGABYTES 32
#define MAX_ENTRIES 65536
#define MAX_STANDARD 4096

/* An entry of the architecture, which a model's refer to by "ArchStdEvent". */
struct standard {
	const char *name;
	const json_t *object;
};

struct reader {
	struct context *ctx;
	struct tables *tables;
	const char *core; /* the PMU of entries that name none */
	const char *path;
	size_t bytes_left;
	json_t **files;
	size_t nr_files;
	struct standard *standards;
	size_t nr_standards;
	/* The entry being read, and the one that it refers to or NULL. */
	const json_t *object;
	const json_t *base;
	typeof(&json_loadb) loadb;
	typeof(&json_delete) delete;
	typeof(&json_array_get) array_get;
	typeof(&json_object_get) object_get;
	typeof(&json_string_value) string_value;
};

/* Looks @key up in @pairs, which is keys and values with a NUL after each. */
static const char *translate(const char *pairs, const char *key, const char *otherwise)
{
	while (*pairs) {
		const char *value = pairs + strlen(pairs) + 1;

		if (!strcasecmp(pairs, key))
			return value;
		pairs = value + strlen(value) + 1;
	}
	return otherwise;
}

/* Units whose PMU has another name in sysfs. */
static const char pmus_of_units[] = "CBO\0cbox\0"
				    "SBO\0sbox\0"
				    "QPI LL\0qpi\0"
				    "UPI LL\0upi\0"
				    "iMPH-U\0arb\0"
				    "L3PMC\0amd_l3\0"
				    "DFPMC\0amd_df\0"
				    "UMCPMC\0amd_umc\0";

/* Intel gives its fixed counters' events no code. The kernel knows them by these. */
static const char fixed_events[] = "INST_RETIRED.ANY\0event=0xc0\0"
				   "INST_RETIRED.ANY_P\0event=0xc0\0"
				   "CPU_CLK_UNHALTED.REF\0event=0,umask=3\0"
				   "CPU_CLK_UNHALTED.CORE\0event=0x3c\0"
				   "CPU_CLK_UNHALTED.THREAD\0event=0x3c\0"
				   "CPU_CLK_UNHALTED.THREAD_ANY\0event=0x3c,any=1\0";

static const char terms_of_keys[] = "UMask\0umask\0"
				    "CounterMask\0cmask\0"
				    "EdgeDetect\0edge\0"
				    "Invert\0inv\0"
				    "AnyThread\0any\0"
				    "PortMask\0ch_mask\0"
				    "FCMask\0fc_mask\0"
				    "NodeType\0type\0"
				    "RdWrMask\0rdwrmask\0"
				    "EnAllCores\0enallcores\0"
				    "EnAllSlices\0enallslices\0"
				    "SliceId\0sliceid\0"
				    "ThreadMask\0threadmask\0";

static const char *reader_text(const struct reader *reader, const char *key)
{
	const json_t *value = reader->object_get(reader->object, key) ?:
				      reader->object_get(reader->base, key);

	if (value && !json_is_string(value))
		ctx_fail(reader->ctx, -EINVAL, "%s: a \"%s\" is not a string", reader->path, key);
	return reader->string_value(value) ?: "";
}

static const char *reader_copy(const struct reader *reader, const char *key)
{
	const char *text = reader_text(reader, key);

	return *text ? ctx_strdup(reader->ctx, text) : "";
}

/* The first, where there is a list of alternatives such as "0xB7, 0xBB". 0 if there is none. */
static uint64_t reader_number(const struct reader *reader, const char *key)
{
	const char *text = reader_text(reader, key);
	uint64_t number = 0;

	if (*text && !parse_u64(ctx_strndup(reader->ctx, text, strcspn(text, ", ")), 0, &number))
		ctx_fail(reader->ctx, -EINVAL, "%s: the %s '%s' is not a number", reader->path, key,
			 text);
	return number;
}

static void add_term(struct strbuf *terms, const char *name, uint64_t value)
{
	if (value || !terms->length)
		strbuf_printf(terms, "%s%s=0x%" PRIx64, terms->length ? "," : "", name, value);
}

static const char *term_of_msr(uint64_t msr)
{
	if (msr == 0x1a6 || msr == 0x1a7 || (msr >= 0x3e0 && msr <= 0x3e3))
		return "offcore_rsp";
	/* No PMU has the last term, so that the event is refused, and not counted without it. */
	return msr == 0x3f6 ? "ldlat" : msr == 0x3f7 ? "frontend" : "unknown_msr";
}

static const char *reader_terms(const struct reader *reader)
{
	const char *filter = reader_text(reader, "Filter");
	struct strbuf terms = STRBUF(reader->ctx);

	if (*reader_text(reader, "ConfigCode"))
		add_term(&terms, "config", reader_number(reader, "ConfigCode"));
	else if (*reader_text(reader, "EventidCode"))
		add_term(&terms, "eventid", reader_number(reader, "EventidCode"));
	else
		add_term(&terms, "event",
			 reader_number(reader, "EventCode") | reader_number(reader, "ExtSel") << 8);
	for (const char *key = terms_of_keys, *term; *key; key = term + strlen(term) + 1) {
		term = key + strlen(key) + 1;
		add_term(&terms, term, reader_number(reader, key));
	}
	add_term(&terms, term_of_msr(reader_number(reader, "MSRIndex")),
		 reader_number(reader, "MSRValue"));
	if (*filter)
		strbuf_printf(&terms, ",%s", filter);
	return strbuf_finish(&terms);
}

static const char *reader_pmu(const struct reader *reader)
{
	const char *unit = reader_text(reader, "Unit");
	char *pmu;

	if (!*unit)
		return reader->core;
	/* "hisi_sccl,l3c" stands for hisi_sccl1_l3c0 and its like. */
	pmu = ctx_printf(reader->ctx, strchr(unit, ',') ? "%s*" : "%s",
			 translate(pmus_of_units, unit, unit));
	for (char *at = pmu; *at; at++)
		*at = (char)(*at == ',' ? '*' : tolower((unsigned char)*at));
	return pmu;
}

static void reader_add_standard(struct reader *reader)
{
	struct standard standard = { reader_text(reader, "EventName"), reader->object };

	if (!*standard.name)
		standard.name = reader_text(reader, "MetricName");
	PUSH(reader->ctx, reader->standards, reader->nr_standards, standard);
}

static void reader_add_entry(struct reader *reader)
{
	const char *base = reader_text(reader, "ArchStdEvent");
	struct table *events = &reader->tables->events, *metrics = &reader->tables->metrics;
	struct table_entry entry;

	for (size_t i = 0; *base && i < reader->nr_standards; i++) {
		if (!strcasecmp(reader->standards[i].name, base))
			reader->base = reader->standards[i].object;
	}
	if (*base && !reader->base)
		ctx_fail(reader->ctx, -EINVAL, "%s: there is no ArchStdEvent '%s'", reader->path,
			 base);
	entry = (struct table_entry){
		.name = reader_copy(reader, "EventName"),
		.pmu = reader_pmu(reader),
		.description = reader_copy(reader, "BriefDescription"),
		.scale_unit = reader_copy(reader, "ScaleUnit"),
		.groups = reader_copy(reader, "MetricGroup"),
		.constraint = reader_copy(reader, "MetricConstraint"),
	};
	if (!*entry.description)
		entry.description = reader_copy(reader, "PublicDescription");
	if (*entry.name) {
		entry.definition = translate(fixed_events, entry.name, reader_terms(reader));
		PUSH(reader->ctx, events->entry, events->nr, entry);
	}
	entry.name = reader_copy(reader, "MetricName");
	entry.definition = reader_copy(reader, "MetricExpr");
	/* A metric is stored as NAME=EXPRESSION, and the PMU can be part of that name. */
	if (strchr(entry.name, '=') || strchr(entry.pmu, '='))
		ctx_fail(reader->ctx, -EINVAL, "%s: a MetricName or a Unit has a '='",
			 reader->path);
	if (*entry.name && *entry.definition)
		PUSH(reader->ctx, metrics->entry, metrics->nr, entry);
}

static json_t *reader_load(struct reader *reader)
{
	struct strbuf text = STRBUF(reader->ctx);
	json_error_t error;
	json_t *file = NULL;

	if (file_read(reader->path, reader->bytes_left, &text)) {
		reader->bytes_left = sub_or_zero(reader->bytes_left, text.length);
		file = reader->loadb(text.data ?: "", text.length, 0, &error);
		if (!file)
			ctx_fail(reader->ctx, -EINVAL, "%s:%d: %s", reader->path, error.line,
				 error.text);
	} else if (errno == EFBIG) {
		ctx_fail(reader->ctx, -EFBIG, "%s: a CPU's tables can have up to %d MB",
			 reader->path, MAX_MEGABYTES);
	} else {
		ctx_fail(reader->ctx, -errno, "cannot read %s: %m", reader->path);
	}
	strbuf_release(&text);
	return file;
}

/* A file that is no array, such as metricgroups.json, has no entries. */
static void reader_walk(struct reader *reader, const char *folder, void (*add)(struct reader *))
{
	struct context *ctx = reader->ctx;
	struct strvec names = file_list(ctx, folder);

	for (size_t i = 0; i < names.nr && !ctx_error(ctx); i++) {
		json_t **file;

		if (fnmatch("*.json", names.item[i], 0))
			continue;
		file = APPEND(ctx, reader->files, reader->nr_files);
		if (!file)
			return;
		reader->path = ctx_printf(ctx, "%s/%s", folder, names.item[i]);
		*file = reader_load(reader);
		for (size_t j = 0; !ctx_error(ctx) && reader->array_get(*file, j); j++) {
			reader->object = reader->array_get(*file, j);
			reader->base = NULL;
			add(reader);
			if (reader->nr_standards > MAX_STANDARD || j > MAX_ENTRIES ||
			    reader->tables->events.nr + reader->tables->metrics.nr > MAX_ENTRIES)
				ctx_fail(ctx, -EFBIG, "%s: too many entries", reader->path);
		}
	}
}

/**
 * table_json_read() - add one model's events and metrics to @tables, or set why they are missing
 * @architecture: the folder with the entries that "ArchStdEvent" refers to
 * @model: the folder with the model's files
 * @core: the PMU of entries that name none, or "" for any core's
 */
void table_json_read(struct context *ctx, struct tables *tables, const char *architecture,
		     const char *model, const char *core)
{
	/* Not linked, so that the command runs without it. It stays loaded. */
	void *jansson = dlopen("libjansson.so.4", RTLD_LAZY);
	struct reader reader = { ctx, tables, core, .bytes_left = MAX_MEGABYTES << 20 };

	if (!jansson) {
		tables->missing = "perf's event tables need libjansson.so.4";
		return;
	}
	reader.loadb = dlsym(jansson, "json_loadb");
	reader.delete = dlsym(jansson, "json_delete");
	reader.array_get = dlsym(jansson, "json_array_get");
	reader.object_get = dlsym(jansson, "json_object_get");
	reader.string_value = dlsym(jansson, "json_string_value");
	reader_walk(&reader, architecture, reader_add_standard);
	reader_walk(&reader, model, reader_add_entry);
	/* json_decref() is inline, and would link json_delete(). These have no other reference. */
	for (size_t i = 0; i < reader.nr_files; i++)
		reader.delete(reader.files[i]);
}
#else
void table_json_read(struct context *ctx, struct tables *tables, const char *architecture,
		     const char *model, const char *core)
{
	tables->missing = "this build cannot read perf's event tables: it was made without jansson";
}
#endif
