# SPDX-License-Identifier: GPL-2.0-only

# DKMS sets KERNELRELEASE, and builds for kernels that are not running.
KDIR ?= /lib/modules/$(or $(KERNELRELEASE),$(shell uname -r))/build
PREFIX ?= /usr/local
SYSCONFDIR ?= /etc
TARGET ?= x86
CHECK_TARGETS ?= $(TARGET)
ALL_TARGETS := x86 x86-6.12 x86-rt newest arm64 armv7 debug

# Kbuild picks the compiler that built the kernel, unless one was asked for.
KBUILD = $(MAKE) -C $(KDIR) M=$(CURDIR) $(if $(filter-out default,$(origin CC)),CC='$(CC)') \
	$(if $(WERROR),W=1 KCFLAGS=-Werror)
GUEST = TARGET='$(TARGET)' SMP='$(SMP)' ICOUNT='$(ICOUNT)' PARALLEL='$(PARALLEL)' \
	TIMEOUT='$(TIMEOUT)' MEMORY='$(MEMORY)' CMDLINE='$(CMDLINE)'

all: module helper

module:
	@test -e $(KDIR)/Makefile || { echo "error: no kernel headers in $(KDIR):" \
		"install linux-headers for the kernel, or set KDIR" >&2; exit 1; }
	+$(KBUILD) modules

helper:
	$(MAKE) -C helper

install: install-module install-helper

install-module: module
	+$(KBUILD) INSTALL_MOD_PATH=$(abspath $(DESTDIR)) DEPMOD=true modules_install
	$(if $(DESTDIR),,depmod -a $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' \
		$(KDIR)/include/generated/utsrelease.h))

install-helper: helper
	install -D helper/perfgroup $(DESTDIR)$(PREFIX)/bin/perfgroup
	install -Dm644 module/uapi/perfgroup.h $(DESTDIR)$(PREFIX)/include/linux/perfgroup.h
	install -Dm644 docs/perfgroup.1 $(DESTDIR)$(PREFIX)/share/man/man1/perfgroup.1
	install -Dm644 system/completion.bash $(DESTDIR)$(PREFIX)/share/bash-completion/completions/perfgroup
	install -Dm644 system/udev.rules $(DESTDIR)$(PREFIX)/lib/udev/rules.d/60-perfgroup.rules
	install -Dm644 system/modules-load.conf $(DESTDIR)$(PREFIX)/lib/modules-load.d/perfgroup.conf
	install -Dm644 system/perfgroup.service $(DESTDIR)$(PREFIX)/lib/systemd/system/perfgroup.service
	sed -i 's|@PREFIX@|$(PREFIX)|; s|@SYSCONFDIR@|$(SYSCONFDIR)|' \
		$(DESTDIR)$(PREFIX)/lib/systemd/system/perfgroup.service

clean:
	$(MAKE) -C helper clean
	$(RM) -r build selftests/out module/*.o module/.*.cmd module/.*.d
	$(RM) perfgroup.ko perfgroup.o perfgroup.mod* .*.cmd .module-common.o Module.symvers modules.order

# Everything below sets itself up, and loads the module only in guests.
demo:
	@selftests/vm/build.sh x86
	@TARGET=x86 ICOUNT=1 selftests/vm/run.sh selftests/demo.sh

vm-run:
	@selftests/vm/build.sh $(TARGET)
	@$(GUEST) selftests/vm/run.sh '$(SCRIPT)'

check:
	@selftests/check.sh host $(CHECK_TARGETS)

check-host:
	@selftests/check.sh host

check-all:
	@selftests/check.sh host $(ALL_TARGETS)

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

.PHONY: all module helper install install-module install-helper clean demo vm-run check check-host \
	check-all check-install check-prometheus torture fuzz lint bench
