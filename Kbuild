# SPDX-License-Identifier: GPL-2.0-only

include $(src)/module/compat.mk

obj-m := perfgroup.o
perfgroup-y := $(addprefix module/, \
	main.o device.o netlink.o kept.o registry.o limit.o \
	group.o spec.o row.o adopt.o attach.o tasks.o hotplug.o \
	set.o fold.o value.o snapshot.o tick.o overflow.o \
	charge.o account.o cgroups.o probe.o \
	worker.o stream.o batch.o subscriber.o)

pg-version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(src)/dkms.conf)
ccflags-y := $(pg-compat) -DPG_VERSION='"$(pg-version)"' -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
