# SPDX-License-Identifier: GPL-2.0-only

# DKMS sets KERNELRELEASE, and builds for kernels that are not running.
KDIR ?= /lib/modules/$(or $(KERNELRELEASE),$(shell uname -r))/build
PREFIX ?= /usr/local
SYSCONFDIR ?= /etc
TARGET ?= x86
CHECK_TARGETS ?= $(TARGET)-quick
ALL_TARGETS := x86 x86-5.10 x86-6.12 x86-rt newest arm64 arm64-6.12 armv7 debug lockdep clang

include module/toolchain.mk
BUILD_MODULE = $(KBUILD) M=$(CURDIR) $(if $(WERROR),W=1 KCFLAGS=-Werror)
GUEST = TARGET='$(TARGET)' SMP='$(SMP)' ICOUNT='$(ICOUNT)' PARALLEL='$(PARALLEL)' \
	PMU_MODEL='$(PMU_MODEL)' PMU_COST='$(PMU_COST)' PMU_SKID='$(PMU_SKID)' \
	TIMEOUT='$(TIMEOUT)' MEMORY='$(MEMORY)' CMDLINE='$(CMDLINE)'

all: module helper library

module:
	@test -e $(KDIR)/Makefile || { echo "error: no kernel headers in $(KDIR):" \
		"install linux-headers for the kernel, or set KDIR" >&2; exit 1; }
	+$(BUILD_MODULE) modules || $(blame-toolchain)

helper:
	$(MAKE) -C helper

library:
	$(MAKE) -C helper/api

# A path may hold spaces or quotes, at which make's own functions and the shell would split it.
quote = '$(subst ','\'',$(1))'
ROOT = $(call quote,$(DESTDIR))
RELEASE = $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' $(KDIR)/include/generated/utsrelease.h)

# MODE:SOURCE:PATH, for each file that goes below PREFIX.
UNIT := lib/systemd/system/perfgroup.service
RULES := lib/udev/rules.d/60-perfgroup.rules
HELPER_FILES := 755:helper/perfgroup:bin/perfgroup \
	644:module/uapi/perfgroup.h:include/linux/perfgroup.h \
	644:docs/perfgroup.1:share/man/man1/perfgroup.1 \
	644:system/completion.bash:share/bash-completion/completions/perfgroup \
	644:system/prometheus-rules.yml:share/perfgroup/prometheus-rules.yml \
	644:system/udev.rules:$(RULES) \
	644:system/modules-load.conf:lib/modules-load.d/perfgroup.conf \
	644:system/perfgroup.service:$(UNIT)
field = $(word $(1),$(subst :, ,$(2)))
installed = $(call quote,$(DESTDIR)$(PREFIX)/$(1))

define newline


endef

install: install-module install-helper install-library

# Kbuild cannot take a path with spaces, so it is given a link to DESTDIR.
install-module: module
ifeq ($(DESTDIR),)
	+$(BUILD_MODULE) DEPMOD=true modules_install
	depmod -a $(RELEASE)
else
	mkdir -p $(ROOT)
	+links=$$(mktemp -d) && trap 'rm -f "$$links/root"; rmdir "$$links"' EXIT && \
		ln -s "$$(realpath $(ROOT))" "$$links/root" && \
		$(BUILD_MODULE) INSTALL_MOD_PATH="$$links/root" DEPMOD=true modules_install
endif

install-helper: helper
	$(foreach file,$(HELPER_FILES),install -Dm$(call field,1,$(file)) $(call field,2,$(file)) \
		$(call installed,$(call field,3,$(file)))$(newline))
	sed -i 's|@PREFIX@|$(PREFIX)|; s|@SYSCONFDIR@|$(SYSCONFDIR)|' $(call installed,$(UNIT)) \
		$(call installed,$(RULES))

install-library: library
install-library uninstall-library:
	$(MAKE) -C helper/api $(@:-library=)

TABLES = $(call installed,share/perfgroup/pmu-events)

install-events:
	system/install-events.sh $(TABLES) $(call quote,$(KERNEL_SOURCE))

uninstall: uninstall-module uninstall-helper uninstall-library uninstall-events

# Kbuild's folder is extra before Linux 6.3, and it may compress. DKMS's copy is left to DKMS.
uninstall-module:
	@test -n '$(RELEASE)' || { echo "error: no kernel headers in $(KDIR): set KDIR," \
		"or RELEASE to the kernel's release" >&2; exit 1; }
	$(RM) $(foreach folder,$(or $(INSTALL_MOD_DIR),extra updates), \
		$(ROOT)/lib/modules/$(RELEASE)/$(folder)/perfgroup.ko*)
	$(if $(DESTDIR),,depmod -a $(RELEASE))

uninstall-helper:
	$(RM) $(foreach file,$(HELPER_FILES),$(call installed,$(call field,3,$(file))))

uninstall-events:
	$(RM) -r $(TABLES)

clean:
	$(MAKE) -C helper clean
	$(MAKE) -C helper/api clean
	find module \( -name '*.o' -o -name '.*.cmd' -o -name '.*.d' \) -delete
	$(RM) -r build selftests/out
	$(RM) perfgroup.ko perfgroup.o perfgroup.mod* .*.cmd .module-common.o Module.symvers modules.order

# Everything below sets itself up, and loads the module only in guests.
demo:
	@selftests/vm/build.sh x86
	@CMDLINE="$$([ ! -t 1 ] || echo demo=colour) $$CMDLINE" TARGET=x86 ICOUNT=1 \
		selftests/vm/run.sh selftests/demo.sh

vm-run:
	@$(GUEST) selftests/vm/build.sh $(TARGET)
	@$(GUEST) selftests/vm/run.sh '$(SCRIPT)'

check:
	@selftests/check.sh $(CHECK_TARGETS) host tools

check-host:
	@selftests/check.sh host

check-all:
	@selftests/check.sh $(ALL_TARGETS) models busy estimates library kernels host tables newest:tables tools

check-compat:
	@selftests/check.sh compat

check-install:
	@selftests/install/check.sh

check-prometheus:
	@selftests/check.sh prometheus

torture:
	@selftests/check.sh torture$(if $(SHORT),-short)

fuzz:
	@selftests/check.sh fuzz

lint:
	@selftests/lint.sh

bench:
	@selftests/bench/bench.sh $(if $(HOST),host,guests)

.PHONY: all module helper library install uninstall clean demo vm-run torture fuzz lint bench \
	$(foreach part,module helper library events,install-$(part) uninstall-$(part)) \
	check check-host check-all check-compat check-install check-prometheus
