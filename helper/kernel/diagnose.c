// SPDX-License-Identifier: LGPL-2.1-or-later
/* Why things do not work on this machine. */
#include <glob.h>
#include <sys/utsname.h>

#include "kernel/diagnose.h"
#include "util/files.h"

#define ENROLLING "enrol the key, as \"Secure Boot\" in perfgroup(1) describes"
#define SIGNING "sign it and " ENROLLING
#define CONTAINER \
	"in a container, pass the device in, as \"Containers\" in docs/install.md describes"
#define SIGNATURE_END "~Module signature appended~\n"
#define SECURE_BOOT "firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

/**
 * diagnose_lockdown() - why the kernel takes only signed modules, or NULL
 */
const char *diagnose_lockdown(struct context *ctx)
{
	char *lockdown = file_value(ctx, sysfs_path(ctx, "kernel/security/lockdown"));
	struct strbuf variable = STRBUF(ctx);

	if (lockdown && !strstr(lockdown, "[none]"))
		return "the kernel is in lockdown";
	if (streq(file_value(ctx, sysfs_path(ctx, "module/module/parameters/sig_enforce")), "Y"))
		return "the kernel enforces module signatures";
	/* Four bytes of attributes, then the value. */
	if (!lockdown && file_read(sysfs_path(ctx, SECURE_BOOT), 16, &variable) &&
	    variable.length == 5 && variable.data[4])
		return "Secure Boot is on";
	return NULL;
}

static char *find_module(struct context *ctx, const char *release)
{
	static const char *const folders[] = { "extra", "updates", "updates/dkms" };
	char *path = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(folders) && !path; i++) {
		glob_t found;

		if (!glob(ctx_printf(ctx, "/lib/modules/%s/%s/perfgroup.ko*", release, folders[i]),
			  0, NULL, &found))
			path = ctx_strdup(ctx, found.gl_pathv[0]);
		globfree(&found);
	}
	return path;
}

/* A compressed module's signature cannot be seen, so it is never called unsigned. */
static bool is_unsigned(struct context *ctx, const char *path)
{
	size_t length = strlen(SIGNATURE_END);
	struct strbuf module = STRBUF(ctx);

	return streq(strrchr(path, '.'), ".ko") && file_read(path, 1 << 28, &module) &&
	       (module.length < length ||
		memcmp(module.data + module.length - length, SIGNATURE_END, length) != 0);
}

static const char *diagnose_unloaded(struct context *ctx)
{
	const char *lockdown = diagnose_lockdown(ctx);
	struct utsname system;
	char *path;

	uname(&system);
	path = find_module(ctx, system.release);
	if (path && lockdown && is_unsigned(ctx, path))
		return ctx_printf(ctx, "the module is not loaded: %s, and %s is unsigned; " SIGNING,
				  lockdown, path);
	if (path && lockdown)
		return ctx_printf(
			ctx,
			"the module is not loaded: run 'modprobe perfgroup'; if that is refused, %s and the key that signed %s is not trusted, or it is unsigned: " ENROLLING,
			lockdown, path);
	if (lockdown)
		return ctx_printf(
			ctx,
			"the module is not loaded: run 'modprobe perfgroup'; since %s, it must not be unsigned: " SIGNING,
			lockdown);
	if (path)
		return "the module is not loaded: run 'modprobe perfgroup' as root";
	path = find_module(ctx, "*");
	if (path)
		return ctx_printf(
			ctx,
			"the module is not loaded: %s was built for another kernel; install the headers of %s, run 'dkms autoinstall', then 'modprobe perfgroup'",
			path, system.release);
	return "the module is not loaded: run 'insmod perfgroup.ko', or install perfgroup-dkms and run 'modprobe perfgroup'";
}

/**
 * diagnose_module() - why the module cannot be used, or NULL
 * @open_error: from device_try_open()
 * @features: likewise
 */
const char *diagnose_module(struct context *ctx, int open_error,
			    const struct perfgroup_features *features)
{
	if (open_error == -EPERM)
		return "no permission to open " PERFGROUP_DEVICE ", by a device policy: " CONTAINER;
	if (open_error == -EACCES)
		return "no permission to open " PERFGROUP_DEVICE
		       ": run as root, or give it mode 0666 as the udev rule does";
	if (open_error == -ENOENT && file_exists(sysfs_path(ctx, "module/perfgroup")))
		return "the module is loaded, but there is no " PERFGROUP_DEVICE ": " CONTAINER;
	if (open_error == -ENOENT || open_error == -ENODEV || open_error == -ENXIO)
		return diagnose_unloaded(ctx);
	if (open_error == -ENOTTY || open_error == -E2BIG ||
	    (!open_error && features->abi < PERFGROUP_ABI))
		return MODULE_IS_OLD;
	return open_error ? ctx_printf(ctx, "cannot open " PERFGROUP_DEVICE ": %s",
				       strerror(-open_error)) :
			    NULL;
}
