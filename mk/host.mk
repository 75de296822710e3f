# The CPU: the C++ compiler, to a shared object that includes kiln's executor.
kiln.host.sources := .cu .hip
kiln.host.ir_sources :=
kiln.host.ir := ii
kiln.host.environment :=
kiln.host.settings = $(call kiln.tool,CXX) :host_flags: $($1.host_flags)
