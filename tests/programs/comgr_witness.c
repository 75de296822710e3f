/* Prints the ISA that AMD's own code object reader finds in each file, and how many kernels. */
#include <amd_comgr/amd_comgr.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static char bytes[1 << 24];
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        if (!file)
            return 1;
        size_t size = fread(bytes, 1, sizeof bytes, file), kernel_count;
        fclose(file);
        char isa[256];
        size_t isa_size = sizeof isa;
        amd_comgr_data_t data;
        amd_comgr_metadata_node_t root, kernels;
        if (amd_comgr_create_data(AMD_COMGR_DATA_KIND_EXECUTABLE, &data) ||
            amd_comgr_set_data(data, size, bytes) ||
            amd_comgr_get_data_isa_name(data, &isa_size, isa) ||
            amd_comgr_get_data_metadata(data, &root) ||
            amd_comgr_metadata_lookup(root, "amdhsa.kernels", &kernels) ||
            amd_comgr_get_metadata_list_size(kernels, &kernel_count))
            return 1;
        printf("%s %zu\n", isa, kernel_count);
    }
    return 0;
}
