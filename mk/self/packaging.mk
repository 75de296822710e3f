# Manuals, shell completion, `make dist` and `make deb`.

data += $(addprefix share/doc/kiln/,LICENSE README.md $(wildcard docs/*.md docs/*.svg))
$(BUILD)/share/doc/kiln/%: %
	@mkdir -p $(@D) && cp $< $@

# The command writes these from its tables of options, so a cross build, which cannot run it, has none.
completions := share/bash-completion/completions/kiln share/zsh/site-functions/_kiln \
    share/fish/vendor_completions.d/kiln.fish
ifneq ($(filter $(shell uname -m)-%,$(filter %-linux %-linux-gnu %-linux-musl,$(shell $(CC) -dumpmachine))),)
data += share/man/man1/kiln.1 $(completions)
data_patterns += share/man/man1/kiln-*.1
endif

$(addprefix $(BUILD)/,share/man/man1/kiln.1 $(completions)) &: $(BUILD)/bin/kiln
	$(call quiet,DOC) rm -f $(BUILD)/share/man/man1/kiln-*.1 && \
	    $< manuals -o $(BUILD)/share --date "$$(date -u -d "@$$(mk/self/packaging/source-date.sh)" +%F)"

.PHONY: dist deb
dist:
	@mk/self/packaging/dist.sh kiln-$(version) $(BUILD)

deb: all
	@rm -rf $(BUILD)/deb
	@$(MAKE) -s install DESTDIR=$(BUILD)/deb/debian/kiln PREFIX=/usr >/dev/null
	@mk/self/packaging/deb.sh $(version) $(BUILD)/deb $(BUILD)
