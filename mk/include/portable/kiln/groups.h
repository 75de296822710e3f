/* Cooperative groups: the grid, the block, tiles of up to 32 threads, and coalesced groups. */
#pragma once
#pragma GCC system_header

#include "warp.h"

namespace cooperative_groups {

// clang-format off
/* A block, or some lanes of one warp. */
class thread_group {
  public:
    __device__ thread_group(unsigned lanes, unsigned count, unsigned rank) : lanes_(lanes), count_(count), rank_(rank) {}
    __device__ void sync() const { lanes_ ? __syncwarp(lanes_) : __syncthreads(); }
    __device__ unsigned num_threads() const { return count_; }
    __device__ unsigned size() const { return count_; }
    __device__ unsigned thread_rank() const { return rank_; }
    __device__ unsigned kiln_lanes() const { return lanes_; }

  protected:
    unsigned lanes_; /* 0 for a block */
    unsigned count_, rank_;
};

class thread_block : public thread_group {
  public:
    __device__ thread_block() : thread_group(0, num_threads(), thread_rank()) {}
    static __device__ void sync() { __syncthreads(); }
    static __device__ unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    static __device__ unsigned size() { return num_threads(); }
    static __device__ unsigned thread_rank() { return kiln_portable::thread_in_block(); }
    static __device__ dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
    static __device__ dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
    static __device__ dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
    static __device__ dim3 group_dim() { return dim_threads(); }
};

class grid_group {
  public:
    static __device__ dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
    static __device__ dim3 group_dim() { return dim_blocks(); }
    static __device__ dim3 block_index() { return thread_block::group_index(); }
    static __device__ unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
    static __device__ unsigned long long block_rank() { return blockIdx.x + gridDim.x * (blockIdx.y + 1ULL * gridDim.y * blockIdx.z); }
    static __device__ unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
    static __device__ unsigned long long size() { return num_threads(); }
    static __device__ unsigned long long thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
#ifdef KILN_HOST
    bool is_valid() const { return false; }
    void sync() const { kiln_host_trap("grid.sync() needs a cooperative launch, which host lacks; make two kernels of this one"); }
#else
    __device__ bool is_valid() const { return __ockl_grid_is_valid(); }
    __device__ void sync() const { __ockl_grid_sync(); }
#endif
};
// clang-format on

/* Some lanes of one warp, ranked in the lanes' order. */
class coalesced_group : public thread_group {
  public:
    __device__ explicit coalesced_group(unsigned lanes, unsigned meta_rank = 0,
                                        unsigned meta_size = 1)
        : thread_group(lanes, __builtin_popcount(lanes),
                       __builtin_popcount(lanes & ((1U << kiln_portable::lane()) - 1))),
          meta_rank_(meta_rank), meta_size_(meta_size) {}

    // clang-format off
    __device__ void sync() const { __syncwarp(lanes_); }
    __device__ unsigned meta_group_rank() const { return meta_rank_; }
    __device__ unsigned meta_group_size() const { return meta_size_; }
    __device__ int any(int predicate) const { return __any_sync(lanes_, predicate); }
    __device__ int all(int predicate) const { return __all_sync(lanes_, predicate); }
    __device__ unsigned ballot(int predicate) const { return by_rank(__ballot_sync(lanes_, predicate)); }
    template <class Value> __device__ unsigned match_any(Value value) const { return by_rank(__match_any_sync(lanes_, value)); }
    template <class Value> __device__ unsigned match_all(Value value, int &all) const { return by_rank(__match_all_sync(lanes_, value, &all)); }
    template <class Value> __device__ Value shfl(Value value, unsigned rank) const { return __shfl_sync(lanes_, value, lane_of(rank % count_)); }
    template <class Value> __device__ Value shfl_up(Value value, unsigned delta) const { return shfl(value, delta <= rank_ ? rank_ - delta : rank_); }
    template <class Value> __device__ Value shfl_down(Value value, unsigned delta) const { return shfl(value, delta < count_ - rank_ ? rank_ + delta : rank_); }
    // clang-format on

  private:
    __device__ int lane_of(unsigned rank) const {
        unsigned left = lanes_;
        while (rank--)
            left &= left - 1;
        return __builtin_ctz(left);
    }
    __device__ unsigned by_rank(unsigned votes) const {
        unsigned ranks = 0;
        for (unsigned left = lanes_, rank = 0; left; left &= left - 1, rank++)
            ranks |= (votes >> __builtin_ctz(left) & 1) << rank;
        return ranks;
    }

    unsigned meta_rank_, meta_size_;
};

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public coalesced_group {
    static_assert(Size > 0 && Size <= 32 && (Size & (Size - 1)) == 0,
                  "on AMD and host a cooperative groups tile has 1, 2, 4, 8, 16 or 32 threads; "
                  "combine larger ones through shared memory");
    static __device__ unsigned first_lane() { return kiln_portable::lane() / Size * Size; }

  public:
    // clang-format off
    __device__ thread_block_tile(unsigned meta_rank, unsigned meta_size)
        : coalesced_group(~0U >> (32 - Size) << first_lane(), meta_rank, meta_size) {}
    static __device__ constexpr unsigned num_threads() { return Size; }
    static __device__ constexpr unsigned size() { return Size; }
    static __device__ unsigned thread_rank() { return kiln_portable::lane() % Size; }
    __device__ unsigned ballot(int predicate) const { return __ballot_sync(lanes_, predicate) >> first_lane(); }
    template <class Value> __device__ Value shfl(Value value, int rank) const { return __shfl_sync(lanes_, value, rank, Size); }
    template <class Value> __device__ Value shfl_up(Value value, unsigned delta) const { return __shfl_up_sync(lanes_, value, delta, Size); }
    template <class Value> __device__ Value shfl_down(Value value, unsigned delta) const { return __shfl_down_sync(lanes_, value, delta, Size); }
    template <class Value> __device__ Value shfl_xor(Value value, unsigned ranks) const { return __shfl_xor_sync(lanes_, value, ranks, Size); }
    // clang-format on
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size> {
  public:
    using thread_block_tile<Size>::thread_block_tile;
};

/* CUDA needs this memory only for tiles of several warps. */
template <unsigned MostThreads = 1024> struct block_tile_memory {};

// clang-format off
__device__ inline thread_block this_thread_block() { return {}; }
template <unsigned MostThreads> __device__ inline thread_block this_thread_block(block_tile_memory<MostThreads> &) { return {}; }
__device__ inline grid_group this_grid() { return {}; }
__device__ inline thread_block_tile<1> this_thread() { return {0, 1}; }
#ifdef KILN_HOST
inline coalesced_group coalesced_threads(unsigned line = __builtin_LINE()) { return coalesced_group(__activemask(line)); }
#else
__device__ inline coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
#endif

template <class Group> __device__ inline void sync(const Group &group) { group.sync(); }
template <class Group> __device__ inline auto thread_rank(const Group &group) { return group.thread_rank(); }
template <class Group> __device__ inline auto group_size(const Group &group) { return group.size(); }
// clang-format on

template <unsigned Size, class Parent>
__device__ inline thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
    return {parent.thread_rank() / Size, (parent.size() + Size - 1) / Size};
}

__device__ inline coalesced_group tiled_partition(const thread_group &parent, unsigned size) {
    unsigned tile = parent.thread_rank() / size, lanes = 0;
    unsigned left = parent.kiln_lanes() ? parent.kiln_lanes() : ~0U;
    unsigned first = parent.kiln_lanes() ? tile * size : tile * size % 32;
    for (unsigned rank = 0; left && rank < first + size; left &= left - 1, rank++)
        if (rank >= first)
            lanes |= left & -left;
    return coalesced_group(lanes, tile, (parent.size() + size - 1) / size);
}

template <class Label>
__device__ inline coalesced_group labeled_partition(const coalesced_group &parent, Label label) {
    return coalesced_group(__match_any_sync(parent.kiln_lanes(), label));
}

__device__ inline coalesced_group binary_partition(const coalesced_group &parent, bool predicate) {
    unsigned chosen = __ballot_sync(parent.kiln_lanes(), predicate);
    return coalesced_group(predicate ? chosen : parent.kiln_lanes() & ~chosen, predicate, 2);
}

} // namespace cooperative_groups
