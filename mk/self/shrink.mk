# zlib expands offload bundles. libzip reads and writes wheels, and libcrypto hashes their files;
# the command opens those two by name when it meets a wheel.
command_libs += -lz

# The name that the dynamic linker knows a library by. Usage: $(call soname_of,libzip.so)
soname_of = $(shell readelf -d $$($(CC) $(LDFLAGS) -print-file-name=$1) | sed -n 's/.*(SONAME).*\[\(.*\)\]/\1/p')

%/tools/import/wheel_api.o: private override CPPFLAGS += '-DKILN_ZIP_SONAME="$(call soname_of,libzip.so)"' \
    '-DKILN_CRYPTO_SONAME="$(call soname_of,libcrypto.so)"'
