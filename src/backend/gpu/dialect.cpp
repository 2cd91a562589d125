#include "backend/gpu/dialect.h"

namespace tensmith::backend::gpu {
namespace {

constexpr const char* cuda_prelude =
    R"(typedef signed char i8; typedef short i16; typedef int i32; typedef long long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long long u64;
typedef u16 f16; typedef float f32; typedef double f64;
#define KERNEL(threads) extern "C" __global__ __launch_bounds__(threads)
#define GLOBAL
#define RESTRICT __restrict__
#define SHARED
#define SHARED_ARRAY(name, bytes) __shared__ __align__(16) char name[bytes]
#define LANES_2 s0, s1
#define LANES_4 LANES_2, s2, s3
#define LANES_8 LANES_4, s4, s5, s6, s7
#define LANES_16 LANES_8, s8, s9, sa, sb, sc, sd, se, sf
#define VECTOR(name, type, plain, lanes) struct __align__(sizeof(type) * lanes) name { type LANES_##lanes; }
#define TASK blockIdx.x
#define THREAD threadIdx.x
#define BARRIER __syncthreads()
#define EXCHANGE(x, bits) __shfl_xor_sync(0xffffffffu, x, bits)
#define FAIL(status) atomicOr(status, 1)
#define f32_of_bits __uint_as_float
#define bits_of_f32 __float_as_uint
#define f64_of_bits(x) __longlong_as_double((i64)(x))
#define bits_of_f64(x) (u64)__double_as_longlong(x)
__device__ inline f32 f32_of_f16(f16 x) { f32 y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x)); return y; }
__device__ inline f16 f16_of_f32(f32 x) { f16 y; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y) : "f"(x)); return y; }
)";

constexpr const char* opencl_prelude = R"(#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
#endif
typedef char i8; typedef short i16; typedef int i32; typedef long i64;
typedef uchar u8; typedef ushort u16; typedef uint u32; typedef ulong u64;
typedef u16 f16; typedef float f32;
#define KERNEL(threads) kernel __attribute__((reqd_work_group_size(threads, 1, 1)))
#define GLOBAL global
#define RESTRICT restrict
#define SHARED_ARRAY(name, bytes) local uint4 name##_words[bytes / 16]; local char* name = (local char*)name##_words
#define VECTOR(name, type, plain, lanes) typedef plain##lanes name
#define TASK get_group_id(0)
#define THREAD get_local_id(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define FAIL(status) atomic_or(status, 1)
#define f32_of_bits as_float
#define bits_of_f32 as_uint
#define f64_of_bits as_double
#define bits_of_f64 as_ulong
static inline f32 f32_of_f16(f16 x) { return vload_half(0, (const half*)&x); }
static inline f16 f16_of_f32(f32 x) { f16 y; vstore_half_rte(x, 0, (half*)&y); return y; }
)";

}  // namespace

Dialect dialect_for(const Target& target) {
  if (target.isa == Isa::cuda)
    return {cuda_prelude, {"--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true"}, "f"};
  Dialect dialect{opencl_prelude, {"-cl-std=CL1.2", "-w"}, "", target.gpu.has_f64};
  // PoCL 7 repeats a plain load where its value is used, even past a barrier, when other threads have overwritten it.
  dialect.prelude += target.gpu.is_cpu ? "#define SHARED volatile local\n" : "#define SHARED local\n";
  if (target.gpu.rounds_correctly) dialect.options.emplace_back("-cl-fp32-correctly-rounded-divide-sqrt");
  return dialect;
}

}  // namespace tensmith::backend::gpu
