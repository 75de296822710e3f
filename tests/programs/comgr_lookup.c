/* Prints the offset and size of the code object that AMD's own library, which the HIP runtime asks,
 * picks from a bundle for a device. */
#include <amd_comgr/amd_comgr.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static char bytes[1 << 20];
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return 1;
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    amd_comgr_data_t data;
    amd_comgr_code_object_info_t found = {.isa = argv[2]};
    if (amd_comgr_create_data(AMD_COMGR_DATA_KIND_FATBIN, &data) ||
        amd_comgr_set_data(data, size, bytes) || amd_comgr_lookup_code_object(data, &found, 1))
        return 1;
    printf("%zu %zu\n", (size_t)found.offset, found.size);
    return 0;
}
