include mk/self/cross/macos.mk
