// What tests/doubles/metal/driver.c launches. The double of xcrun reads only the signatures.
struct Range { ushort first; ushort last; };
struct Shape { bool flip; float3 scale; Range ranges[2]; packed_float3 origin; long seed; half bias; };

kernel void saxpy(constant int &n [[buffer(3)]], constant float &a [[buffer(2)]],
                  uint i [[thread_position_in_grid]],
                  const device float *x [[buffer(0)]], device float *y [[buffer(7)]]) {
    if (int(i) < n) y[i] += a * x[i];
}

kernel void mixed(threadgroup float *tile [[threadgroup(1)]], constant Shape &shape [[buffer(0)]],
                  constant uint *table [[buffer(1)]], device ulong &total [[buffer(2)]],
                  texture2d<float, access::read> image [[texture(4)]], sampler how [[sampler(5)]]) {}

kernel void fault() {}
kernel void specialized() {}
kernel void traced(instance_acceleration_structure scene [[buffer(0)]]) {}
vertex float4 corner(uint id [[vertex_id]]) {}
