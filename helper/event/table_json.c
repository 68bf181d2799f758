// SPDX-License-Identifier: LGPL-2.1-or-later
/* The JSON files of perf's pmu-events. */
#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <jansson.h>
#include <strings.h>

#include "event/table_json.h"
#include "util/files.h"

/* Ten times the largest model's. jansson itself limits nesting, to 2048 levels. */
#define MAX_MEGABYTES 32
#define MAX_ENTRIES 65536
#define MAX_STANDARD 4096

/* An entry of the architecture, which a model's refer to by "ArchStdEvent". */
struct standard {
	const char *name;
	const json_t *object;
};

struct table_parser {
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
};

struct pair {
	const char *key, *value;
};

/* @pairs ends with an empty one. */
static const char *translate(const struct pair *pairs, const char *key, const char *otherwise)
{
	while (pairs->key && strcasecmp(pairs->key, key) != 0)
		pairs++;
	return pairs->value ?: otherwise;
}

/* Units whose PMU has another name in sysfs. */
static const struct pair pmus_of_units[] = {
	{ "CBO", "cbox" },     { "SBO", "sbox" },	{ "QPI LL", "qpi" },
	{ "UPI LL", "upi" },   { "iMPH-U", "arb" },	{ "L3PMC", "amd_l3" },
	{ "DFPMC", "amd_df" }, { "UMCPMC", "amd_umc" }, {},
};

/* Intel gives its fixed counters' events no code. The kernel knows them by these. */
static const struct pair fixed_events[] = {
	{ "INST_RETIRED.ANY", "event=0xc0" },
	{ "INST_RETIRED.ANY_P", "event=0xc0" },
	{ "CPU_CLK_UNHALTED.REF", "event=0,umask=3" },
	{ "CPU_CLK_UNHALTED.CORE", "event=0x3c" },
	{ "CPU_CLK_UNHALTED.THREAD", "event=0x3c" },
	{ "CPU_CLK_UNHALTED.THREAD_ANY", "event=0x3c,any=1" },
	{},
};

static const struct pair terms_of_keys[] = {
	{ "UMask", "umask" },
	{ "CounterMask", "cmask" },
	{ "EdgeDetect", "edge" },
	{ "Invert", "inv" },
	{ "AnyThread", "any" },
	{ "PortMask", "ch_mask" },
	{ "FCMask", "fc_mask" },
	{ "NodeType", "type" },
	{ "RdWrMask", "rdwrmask" },
	{ "EnAllCores", "enallcores" },
	{ "EnAllSlices", "enallslices" },
	{ "SliceId", "sliceid" },
	{ "ThreadMask", "threadmask" },
	{},
};

static const char *parser_text(const struct table_parser *parser, const char *key)
{
	const json_t *value = json_object_get(parser->object, key) ?:
				      json_object_get(parser->base, key);

	if (value && !json_is_string(value))
		ctx_fail(parser->ctx, -EINVAL, "%s: a \"%s\" is not a string", parser->path, key);
	return json_string_value(value) ?: "";
}

static const char *parser_copy(const struct table_parser *parser, const char *key)
{
	const char *text = parser_text(parser, key);

	return *text ? ctx_strdup(parser->ctx, text) : "";
}

/* The first, where there is a list of alternatives such as "0xB7, 0xBB". 0 if there is none. */
static uint64_t parser_number(const struct table_parser *parser, const char *key)
{
	const char *text = parser_text(parser, key);
	uint64_t number = 0;

	if (*text && !parse_u64(ctx_strndup(parser->ctx, text, strcspn(text, ", ")), 0, &number))
		ctx_fail(parser->ctx, -EINVAL, "%s: the %s '%s' is not a number", parser->path, key,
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

static const char *parser_terms(const struct table_parser *parser)
{
	const char *filter = parser_text(parser, "Filter");
	struct strbuf terms = STRBUF(parser->ctx);

	if (*parser_text(parser, "ConfigCode"))
		add_term(&terms, "config", parser_number(parser, "ConfigCode"));
	else if (*parser_text(parser, "EventidCode"))
		add_term(&terms, "eventid", parser_number(parser, "EventidCode"));
	else
		add_term(&terms, "event",
			 parser_number(parser, "EventCode") | parser_number(parser, "ExtSel") << 8);
	for (const struct pair *term = terms_of_keys; term->key; term++)
		add_term(&terms, term->value, parser_number(parser, term->key));
	add_term(&terms, term_of_msr(parser_number(parser, "MSRIndex")),
		 parser_number(parser, "MSRValue"));
	if (*filter)
		strbuf_printf(&terms, ",%s", filter);
	return strbuf_finish(&terms);
}

static const char *parser_pmu(const struct table_parser *parser)
{
	const char *unit = parser_text(parser, "Unit");
	char *pmu;

	if (!*unit)
		return parser->core;
	/* "hisi_sccl,l3c" stands for hisi_sccl1_l3c0 and its like. */
	pmu = ctx_printf(parser->ctx, strchr(unit, ',') ? "%s*" : "%s",
			 translate(pmus_of_units, unit, unit));
	for (char *at = pmu; *at; at++)
		*at = (char)(*at == ',' ? '*' : tolower((unsigned char)*at));
	return pmu;
}

static void parser_add_standard(struct table_parser *parser)
{
	struct standard standard = { parser_text(parser, "EventName"), parser->object };

	if (!*standard.name)
		standard.name = parser_text(parser, "MetricName");
	PUSH(parser->ctx, parser->standards, parser->nr_standards, standard);
}

static void parser_add_entry(struct table_parser *parser)
{
	const char *base = parser_text(parser, "ArchStdEvent");
	struct table *events = &parser->tables->events, *metrics = &parser->tables->metrics;
	struct table_entry entry;

	for (size_t i = 0; *base && i < parser->nr_standards; i++) {
		if (!strcasecmp(parser->standards[i].name, base))
			parser->base = parser->standards[i].object;
	}
	if (*base && !parser->base)
		ctx_fail(parser->ctx, -EINVAL, "%s: there is no ArchStdEvent '%s'", parser->path,
			 base);
	entry = (struct table_entry){
		.name = parser_copy(parser, "EventName"),
		.pmu = parser_pmu(parser),
		.description = parser_copy(parser, "BriefDescription"),
		.scale_unit = parser_copy(parser, "ScaleUnit"),
		.groups = parser_copy(parser, "MetricGroup"),
		.constraint = parser_copy(parser, "MetricConstraint"),
		.latency =
			json_number_value(json_object_get(parser->object, "RetirementLatencyMean")),
	};
	if (!*entry.description)
		entry.description = parser_copy(parser, "PublicDescription");
	if (*entry.name) {
		entry.definition = translate(fixed_events, entry.name, parser_terms(parser));
		PUSH(parser->ctx, events->entry, events->nr, entry);
	}
	entry.name = parser_copy(parser, "MetricName");
	entry.definition = parser_copy(parser, "MetricExpr");
	/* A metric is stored as NAME=EXPRESSION, and the PMU can be part of that name. */
	if (strchr(entry.name, '=') || strchr(entry.pmu, '='))
		ctx_fail(parser->ctx, -EINVAL, "%s: a MetricName or a Unit has a '='",
			 parser->path);
	if (*entry.name && *entry.definition)
		PUSH(parser->ctx, metrics->entry, metrics->nr, entry);
}

static json_t *parser_load(struct table_parser *parser)
{
	struct strbuf text = STRBUF(parser->ctx);
	json_error_t error;
	json_t *file = NULL;

	if (file_read(parser->path, parser->bytes_left, &text)) {
		parser->bytes_left = sub_or_zero(parser->bytes_left, text.length);
		file = json_loadb(text.data ?: "", text.length, 0, &error);
		if (!file)
			ctx_fail(parser->ctx, -EINVAL, "%s:%d: %s", parser->path, error.line,
				 error.text);
	} else if (errno == EFBIG) {
		ctx_fail(parser->ctx, -EFBIG, "%s: a CPU's tables can have up to %d MB",
			 parser->path, MAX_MEGABYTES);
	} else {
		ctx_fail(parser->ctx, -errno, "cannot read %s: %m", parser->path);
	}
	strbuf_release(&text);
	return file;
}

/* A file that is no array, such as metricgroups.json, has no entries. */
static void parser_walk(struct table_parser *parser, const char *folder,
			void (*add)(struct table_parser *))
{
	struct context *ctx = parser->ctx;
	struct strvec names = file_list(ctx, folder);

	for (size_t i = 0; i < names.nr && !ctx_error(ctx); i++) {
		json_t **file;

		if (fnmatch("*.json", names.item[i], FNM_PERIOD))
			continue;
		file = APPEND(ctx, parser->files, parser->nr_files);
		if (!file)
			return;
		parser->path = ctx_printf(ctx, "%s/%s", folder, names.item[i]);
		*file = parser_load(parser);
		for (size_t j = 0; !ctx_error(ctx) && json_array_get(*file, j); j++) {
			parser->object = json_array_get(*file, j);
			parser->base = NULL;
			add(parser);
			if (parser->nr_standards > MAX_STANDARD || j > MAX_ENTRIES ||
			    parser->tables->events.nr + parser->tables->metrics.nr > MAX_ENTRIES)
				ctx_fail(ctx, -EFBIG, "%s: too many entries", parser->path);
		}
	}
}

/**
 * table_json_read() - add one model's events and metrics to @tables
 * @architecture: the folder with the entries that "ArchStdEvent" refers to
 * @model: the folder with the model's files
 * @core: the PMU of entries that name none, or "" for any core's
 */
void table_json_read(struct context *ctx, struct tables *tables, const char *architecture,
		     const char *model, const char *core)
{
	struct table_parser parser = { ctx, tables, core, .bytes_left = MAX_MEGABYTES << 20 };

	parser_walk(&parser, architecture, parser_add_standard);
	parser_walk(&parser, model, parser_add_entry);
	for (size_t i = 0; i < parser.nr_files; i++)
		json_decref(parser.files[i]);
}
