// Calls the kernels of tests/full/test_cxx_header.py through <name>.hpp.
#include "demo.hpp"
#include "expect.h"
#include "own.h"

// As PyTorch has it. Its kernels are built with CUDA's type.
namespace c10 {
struct Half {
    unsigned short bits;
};
} // namespace c10

struct my_bfloat {
    unsigned short bits;
};
template <> inline constexpr const char *kiln::device_name<my_bfloat> = "__nv_bfloat16";

struct dim3 {
    unsigned x, y, z;
};

enum class Way { Up = 1, Down = -1 };

// Only their names matter.
int negate(int value);
int square(int value);

static kiln_device *device;
static const kiln::launch one(1, 1);

// Generic code, like the body of an AT_DISPATCH.
template <class scalar_t> static scalar_t put_four() {
    scalar_t x{};
    OK((demo::m::put<scalar_t, 4>(device, &one, &x)));
    return x;
}

static void templates() {
    EXPECT(put_four<float>() == 4 && put_four<int64_t>() == 4);
    EXPECT(put_four<c10::Half>().bits == 0x4400 && put_four<my_bfloat>().bits == 0x4080);
    float real = 0;
    int whole = 3;
    int64_t wide = 0;
    double out = 0;
    OK((demo::m::put<float, -8>(device, one, &real)));
    OK(demo::m::put<int64_t>(device, one, &wide));
    OK(demo::m::twice(device, one, 0, &whole));
    OK((demo::m::step<Way::Down, true>(device, one, &whole)));
    OK((demo::summed<int, float>(device, one, &out, 1, 2.5F)));
    EXPECT(real == -8 && wide == 4 && whole == 4 && out == 3.5);
    OK(demo::map<square>(device, one, &whole));
    OK(demo::map<negate>(device, one, &whole));
    EXPECT(whole == -16);
}

static void own_types() {
    unsigned long values[2] = {0, 5};
    geo::Shift shifts[] = {{0, 2}};
    int count = 0;
    OK((demo::apply<geo::Add, unsigned long>(device, one, geo::View<unsigned long>{values, 2},
                                             shifts)));
    using Shorts = geo::View<const unsigned short>;
    OK(demo::last<Shorts>(device, one, Shorts{nullptr, 9}, &count));
    EXPECT(values[1] == 7 && count == 9);
}

static void plain_kernels() {
    double out = 0;
    int first = 0, second = 0;
    unsigned sizes[6];
    OK(demo::overloaded(device, one, &out, 5));
    OK(demo::more::local(device, one, &first));
    OK(demo::other::local(device, one, &second));
    EXPECT(out == 6 && first == 1 && second == 2);
    OK(demo::geometry(device, kiln::launch(dim3{2, 3, 1}, {size_t{4}, 2}), sizes));
    EXPECT(sizes[1] == 3 && sizes[2] == 1 && sizes[3] == 4 && sizes[4] == 2);
    EXPECT(demo::geometry(device, kiln::launch(1, (1LL << 32) + 1), sizes) != KILN_OK);
}

int main() {
    OK(demo_kiln_device_open(&device));
    templates();
    own_types();
    plain_kernels();
    kiln_device_close(device);
    puts("ok");
}
