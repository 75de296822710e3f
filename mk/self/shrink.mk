# libzip reads and writes wheels, and libcrypto hashes their files for the RECORD.
command_libs += -lzip -lcrypto -lz
