package chrome

import "testing"

func TestKernelsAreSortedByWhatTheyDo(t *testing.T) {
	for want, names := range map[Class][]string{
		Computation: {
			"Cijk_Ailk_Bljk_HHS_BH_MT128x128x32", "hipblasLtMatmulKernel", "hiprand_uniform", "void apex::SyncBatchNormForward<float>(float*)",
			"fused_loadmatrix_softmax", "dmax_kernel", "void at::native::reduce_kernel<512, 1>()", "void cub::DeviceReduceKernel<int>()",
		},
		Communication: {
			"ncclKernel_AllReduce_RING_LL_Sum_float(ncclDevComm*)", "ncclDevKernel_Generic(ncclDevKernelArgsStorage<4096ul>)",
			"_Z21ncclDevKernel_GenericP11ncclDevComm", "void rcclGenericKernel<2, false>(ncclDevComm*)", "mscclKernel_Sum_half_LL", "hcclAllReduce",
			"void vllm::cross_device_reduce_1stage<__nv_bfloat16, 8>(vllm::RankData*)", "void (anonymous namespace)::two_shot_all_reduce_kernel<float>()",
		},
		Memory:    {"Memcpy HtoD", "hipMemsetAsync", "dma_request"},
		Auxiliary: {"Context Sync", "void cub::BatchMemcpyKernel<int>()", "remote_dma_wait", "pe_exe"},
	} {
		for _, name := range names {
			if got := refine(Computation, name); got != want {
				t.Errorf("%s: got the class %d, want %d", name, got, want)
			}
		}
	}
}
