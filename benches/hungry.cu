// A device pass whose memory doubles with each step of DEPTH, while the host pass stays small.
// With nvcc 12.9, cicc takes about 1.5 GB at a DEPTH of 16.

#ifdef __CUDA_ARCH__
template <int Depth, long Path> struct Leaves {
  static constexpr long count = Leaves<Depth - 1, 2 * Path>::count + Leaves<Depth - 1, 2 * Path + 1>::count;
};
template <long Path> struct Leaves<0, Path> {
  static constexpr long count = 1;
};
#endif

__global__ void count_leaves(long *count) {
#ifdef __CUDA_ARCH__
  *count = Leaves<DEPTH, 1>::count;
#endif
}
