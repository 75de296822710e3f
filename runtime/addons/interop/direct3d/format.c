/* The DXGI formats that a surface can have. A kernel sees the bits as they are stored. */
#include "object.h"

#define FORMAT(name, type, channels, bits, kind) \
    { DXGI_FORMAT_##name##_##type, channels, bits, KILN_CHANNEL_##kind }
#define INTEGER(name, channels, bits)                 \
    FORMAT(name, TYPELESS, channels, bits, UNSIGNED), \
        FORMAT(name, UINT, channels, bits, UNSIGNED), FORMAT(name, SINT, channels, bits, SIGNED)
#define NORMALIZED(name, channels, bits) \
    FORMAT(name, UNORM, channels, bits, UNSIGNED), FORMAT(name, SNORM, channels, bits, SIGNED)
#define OF_8_BITS(name, channels) INTEGER(name, channels, 8), NORMALIZED(name, channels, 8)
#define OF_16_BITS(name, channels)                               \
    INTEGER(name, channels, 16), NORMALIZED(name, channels, 16), \
        FORMAT(name, FLOAT, channels, 16, FLOAT)
#define OF_32_BITS(name, channels) \
    INTEGER(name, channels, 32), FORMAT(name, FLOAT, channels, 32, FLOAT)
#define COLOR(name)                                                              \
    FORMAT(name, TYPELESS, 4, 8, UNSIGNED), FORMAT(name, UNORM, 4, 8, UNSIGNED), \
        FORMAT(name, UNORM_SRGB, 4, 8, UNSIGNED)

static const struct {
    uint8_t format, channels, bits, kind;
} formats[] = {
    OF_8_BITS(R8, 1),
    OF_8_BITS(R8G8, 2),
    OF_8_BITS(R8G8B8A8, 4),
    OF_16_BITS(R16, 1),
    OF_16_BITS(R16G16, 2),
    OF_16_BITS(R16G16B16A16, 4),
    OF_32_BITS(R32, 1),
    OF_32_BITS(R32G32, 2),
    OF_32_BITS(R32G32B32A32, 4),
    COLOR(B8G8R8A8),
    COLOR(B8G8R8X8),
    FORMAT(R8G8B8A8, UNORM_SRGB, 4, 8, UNSIGNED),
    FORMAT(A8, UNORM, 1, 8, UNSIGNED),
};

kiln_status kiln_d3d_format(DXGI_FORMAT format, kiln_image_shape *out) {
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (formats[i].format == format) {
            out->channels = formats[i].channels;
            out->channel_bits = formats[i].bits;
            out->channel_kind = (kiln_channel_kind)formats[i].kind;
            return KILN_OK;
        }
    }
    return KILN_FAIL(KILN_ERROR_UNSUPPORTED,
                     "the texture has DXGI format %d; use one with 1, 2 or 4 channels of 8, 16 or "
                     "32 bits",
                     (int)format);
}
