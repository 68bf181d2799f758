// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup doctor */
#include "lib/device.h"
#include "lib/diagnose.h"
#include "lib/util/files.h"
#include "lib/netlink.h"
#include "format/output.h"
#include "cli/subcommands.h"

struct findings {
	struct text text;
	bool json;
	bool unusable;
};

/* A @fatal problem means that nothing can be counted. */
static void report(struct findings *findings, const char *check, bool fatal, const char *problem,
		   const char *fine)
{
	const char *status = !problem ? "ok" : fatal ? "error" : "warning";
	struct text *text = &findings->text;

	findings->unusable |= problem && fatal;
	if (findings->json) {
		text_printf(text, "%s{\"check\":\"%s\",\"status\":\"%s\",\"message\":",
			    text->length ? "," : "", check, status);
		text_json(text, problem ?: fine);
		text_char(text, '}');
	} else {
		text_printf(text, "%-8s %-13s ", status, check);
		text_escaped(text, problem ?: fine, ESCAPE_TERMINAL);
		text_char(text, '\n');
	}
}

static void check_loaded(struct findings *findings)
{
	const char *version = file_value(sysfs_path("module/perfgroup/version"));
	struct perfgroup_ref none = { .size = sizeof(none) };

	report(findings, "version", false,
	       !version || streq(version, VERSION) ?
		       NULL :
		       xprintf("module %s does not match helper " VERSION
			       ": export and delete the kept groups, reload the module, and apply",
			       version),
	       "the module and the helper match");
	report(findings, "rights", true,
	       device_call(PERFGROUP_IOC_DESTROY, &none) != -EPERM ?
		       NULL :
		       "no CAP_PERFMON or CAP_SYS_ADMIN: run as root; only groups kept with --readers can be read",
	       "CAP_PERFMON or CAP_SYS_ADMIN is held");
	report(findings, "netlink", false,
	       netlink_family_exists() ?
		       NULL :
		       "not in the host's network namespace, which intervals and kept groups need",
	       "samples can be streamed");
}

int run_doctor(const struct options *options)
{
	struct findings findings = { .json = wants_json(options) };
	const char *module, *lockdown = diagnose_lockdown();
	struct perfgroup_features features = {};
	struct text text = {};

	options_operand(options, NULL);
	module = diagnose_module(device_try_open(&features), &features);
	report(&findings, "module", true, module, "loaded");
	if (!module)
		check_loaded(&findings);
	report(&findings, "lockdown", false,
	       lockdown ? xprintf("%s, so only a signed module loads", lockdown) : NULL,
	       "unsigned modules may load");
	report(&findings, "pmu", false, diagnose_pmu(), "there are hardware counters");
	report(&findings, "nmi-watchdog", false, diagnose_watchdog(), "it holds no counter");
	report(&findings, "tracefs", false,
	       tracefs_events() ?
		       NULL :
		       "no tracepoints: as root, 'mount -t tracefs nodev /sys/kernel/tracing'",
	       "tracepoints have names");
	report(&findings, "cgroups", false,
	       cgroup_root() ? NULL :
			       "cgroup v2 is not mounted, which -G and --for-each-cgroup need",
	       "cgroup v2 is mounted");
	if (findings.json)
		text_printf(&text, "{\"usable\":%s,\"checks\":[%s]}\n",
			    findings.unusable ? "false" : "true", text_finish(&findings.text));
	output_print(findings.json ? &text : &findings.text);
	return findings.unusable ? EXIT_TROUBLE : 0;
}
