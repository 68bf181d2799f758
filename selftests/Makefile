# SPDX-License-Identifier: GPL-2.0-only
# The tests, built with the kernel's own rules. KSELFTEST is tools/testing/selftests of a 6.12 tree;
# "vm/prepare.sh ktools" puts one in the cache. On a host that has the module loaded:
#   make -C selftests run_tests

KSELFTEST ?= $(or $(PERFGROUP_CACHE),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/perfgroup)/ktools/tools/testing/selftests
KDIR ?= /lib/modules/$(shell uname -r)/build
INSTALL_PATH ?= $(CURDIR)/out/kselftest
OUTPUT := $(CURDIR)/out
include ../module/toolchain.mk
INNER = $(MAKE) -C kselftest KSELFTEST=$(KSELFTEST) OUTPUT=$(OUTPUT)

install:
	mkdir -p $(OUTPUT) $(INSTALL_PATH)
	+$(INNER) INSTALL_PATH=$(INSTALL_PATH)/perfgroup install
	cp -R $(KSELFTEST)/kselftest $(KSELFTEST)/run_kselftest.sh $(INSTALL_PATH)
	+$(INNER) -s --no-print-directory COLLECTION=perfgroup emit_tests >$(INSTALL_PATH)/kselftest-list.txt

pmu:
	+$(KBUILD) M=$(CURDIR)/pmu modules

run_tests: install pmu
	PATH=$(CURDIR)/../helper:$$PATH TEST_MODULE=$(CURDIR)/pmu/perfgroup_test.ko \
		$(INSTALL_PATH)/run_kselftest.sh | tee $(OUTPUT)/results.tap
	awk -f tap.awk $(OUTPUT)/results.tap

.PHONY: install pmu run_tests
