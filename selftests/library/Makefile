# SPDX-License-Identifier: GPL-2.0-only
# The library and the programs that test it, built in OUT. lib.sh calls this.

TOP := ../..
CC := $(CROSS_COMPILE)gcc
CFLAGS ?= -O2 -g
MNL_LIBS ?= -lmnl
OUT ?= $(abspath $(TOP)/build/library/native)
LIBRARY := $(OUT)/obj/libperfgroup.a
COMPILE := $(CC) $(CFLAGS) -Wall -Werror -Wno-unused-result -D_GNU_SOURCE -pthread -I../kselftest/workloads \
	-I$(TOP)/helper/api -I$(TOP)/helper -I$(OUT)/include -I$(TOP)/module/uapi $(MNL_CFLAGS)
HEADERS := $(wildcard *.h) ../kselftest/workloads/load.h

$(LIBRARY): FORCE
	$(MAKE) -C $(TOP)/helper/api OUT=$(OUT)/obj WERROR=1 CFLAGS='$(CFLAGS)'

$(OUT)/self_test $(OUT)/stream_test: WRAP := -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc
$(OUT)/stream_test: WRAP += -Wl,--wrap=ioctl
$(OUT)/%_test: %_test.c $(HEADERS) $(LIBRARY)
	$(COMPILE) -o $@ $< $(LIBRARY) $(WRAP) $(TEST_LDFLAGS) $(MNL_LIBS) -ljansson -lm

# With the shared library, as most programs have it.
$(OUT)/read_cost: ../bench/read_cost.c $(LIBRARY)
	install -Dm644 $(TOP)/module/uapi/perfgroup.h $(OUT)/include/linux/perfgroup.h
	$(COMPILE) -I../kselftest/module -o $@ $< $(OUT)/obj/libperfgroup.so.*.* -Wl,--allow-shlib-undefined $(MNL_LIBS)

.PHONY: FORCE
