# Apple: xcrun metal to AIR, xcrun metallib to a library.
kiln.metal.sources := .metal
kiln.metal.ir_sources :=
kiln.metal.ir := air
kiln.metal.environment := DEVELOPER_DIR SDKROOT TOOLCHAINS MACOSX_DEPLOYMENT_TARGET
kiln.metal.settings = $(call kiln.tool,XCRUN) :metal_flags: $($1.metal_flags)
