# make install [PREFIX=DIR] [DESTDIR=DIR], make uninstall, make dist.
# Nothing installed holds its own path, so the tree can be moved as a whole.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^.define NETBENCH_VERSION "\(.*\)"/\1/p' src/base/base.h)
PACKAGING := $(BUILD)/generated/package
export PREFIX DESTDIR
TARGET = "$$DESTDIR$$PREFIX"

# Each is SOURCE:DESTINATION. A product that this machine cannot build is left out.
PROGRAMS := $(OUT)/netbench:bin/netbench $(OUT)/netbench-analyze:bin/netbench-analyze
PROFILING := $(OUT)/libnetbench-profile.so:lib/libnetbench-profile.so \
	$(foreach file,$(wildcard src/profile/include/*),$(file):include/$(notdir $(file))) \
	$(PACKAGING)/netbench-profile.pc:lib/pkgconfig/netbench-profile.pc
MANUAL := $(PACKAGING)/netbench.1:share/man/man1/netbench.1 \
	$(PACKAGING)/completion.bash:share/bash-completion/completions/netbench \
	scripts/package/modulefile:share/modulefiles/netbench/$(VERSION) \
	$(foreach file,README.md LICENSE $(wildcard docs/*.* results/examples/*.*), \
		$(file):share/doc/netbench/$(file)) \
	$(foreach file,$(wildcard scripts/*.gp scripts/jobs/*),$(file):share/netbench/$(file))
BUILT_PROGRAMS := $(if $(HAVE_JANSSON),$(PROGRAMS),$(firstword $(PROGRAMS)))

# $(call install_each,MODE,PAIRS)
install_each = for pair in $(2); do \
	install -D -m $(1) "$${pair%:*}" $(TARGET)/"$${pair\#\#*:}" || exit; done

.PHONY: install uninstall dist
install: all
	@mkdir -p $(PACKAGING)
	scripts/package/describe man $(OUT)/netbench >$(PACKAGING)/netbench.1
	scripts/package/describe completion $(OUT)/netbench >$(PACKAGING)/completion.bash
	sed 's/@VERSION@/$(VERSION)/' scripts/package/netbench-profile.pc >$(PACKAGING)/netbench-profile.pc
	@$(call install_each,755,$(BUILT_PROGRAMS))
	@$(call install_each,644,$(if $(HAVE_MPI),$(PROFILING)) $(MANUAL))
	@echo Installed netbench $(VERSION) in $(TARGET)

uninstall:
	@for pair in $(PROGRAMS) $(PROFILING) $(MANUAL); do rm -f $(TARGET)/"$${pair##*:}"; done
	@for own in netbench doc/netbench modulefiles/netbench; do \
		[ ! -d $(TARGET)/share/$$own ] || find $(TARGET)/share/$$own -type d -empty -delete; done

DIST := $(OUT)/netbench-$(VERSION).tar.gz
dist:
	@mkdir -p $(OUT)
	tar -czf $(DIST) --sort=name --owner=0 --group=0 --transform 's,^,netbench-$(VERSION)/,' \
		Makefile README.md LICENSE .ci .clang-format .clang-tidy .gitignore \
		bench docs results/examples scripts src tests
