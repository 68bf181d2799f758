# SPDX-License-Identifier: GPL-2.0-only

include $(src)/module/base/compat.mk

obj-m := perfgroup.o
perfgroup-y := $(patsubst $(src)/%.c,%.o, \
	$(filter-out %.mod.c,$(sort $(wildcard $(src)/module/*.c $(src)/module/*/*.c))))

pg-version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(src)/dkms.conf)
ccflags-y := -std=gnu11 -I$(src)/module $(pg-compat) -DPG_VERSION='"$(pg-version)"' -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
