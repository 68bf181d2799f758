# SPDX-License-Identifier: GPL-2.0-only
# module/ tests the ioctls and netlink, command/ the command, and workloads/ gives both known loads.
# All are installed into one folder.

MNL_LIBS ?= -lmnl
CFLAGS += -O2 -Wall -Werror -Wno-unused-result -D_GNU_SOURCE= -pthread -I$(KSELFTEST) -I$(OUTPUT)/include \
	-Imodule -Iworkloads $(MNL_CFLAGS)
LDLIBS += -Wl,--as-needed $(MNL_LIBS)

vpath %.c module workloads
programs = $(basename $(notdir $(wildcard $(1))))

TEST_GEN_PROGS := $(call programs,module/*_test.c)
TEST_PROGS := $(wildcard command/*_test.sh)
TEST_GEN_FILES := $(filter-out model,$(call programs,workloads/*.c)) torture self_read meter
TEST_FILES := $(filter-out %_test.sh,$(wildcard command/*.sh))
LOCAL_HDRS := $(wildcard */*.h) ../x86-pmu/truth.h $(OUTPUT)/include/linux/perfgroup.h

# i386 aligns 64-bit fields to 4 bytes, which makes it the hardest case for one layout.
ifneq ($(findstring x86_64,$(shell $(CROSS_COMPILE)gcc -dumpmachine)),)
TEST_GEN_PROGS += ioctl32_test
TEST_GEN_FILES += model
endif

include $(KSELFTEST)/lib.mk

$(OUTPUT)/workload: CFLAGS += -no-pie

# As it is installed.
$(OUTPUT)/include/linux/perfgroup.h: ../../module/uapi/perfgroup.h
	install -Dm644 $< $@

$(OUTPUT)/ioctl32_test: module/ioctl_test.c $(LOCAL_HDRS)
	$(CC) $(CFLAGS) -m32 -static -idirafter /usr/include/x86_64-linux-gnu -o $@ $<

$(OUTPUT)/self_read: ../../docs/self_read.c $(LOCAL_HDRS)
	$(CC) $(CFLAGS) -o $@ $<

$(OUTPUT)/meter: ../bench/meter.c $(LOCAL_HDRS)
	$(CC) $(CFLAGS) -o $@ $<
