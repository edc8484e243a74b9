/* The host works for FAST ms, starts a kernel and waits for it. It prints the device's own time for the kernels. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

#include "pause.h"

static const char *source =
	"kernel void smooth(global float *x) { for (int i = 0; i < 30000000; i++) x[0] = x[0] * 0.5f + 1.0f; }";

int main(void) {
	cl_platform_id platform;
	cl_device_id device;
	clGetPlatformIDs(1, &platform, NULL);
	clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	clBuildProgram(program, 1, &device, NULL, NULL, NULL);
	cl_kernel kernel = clCreateKernel(program, "smooth", NULL);
	cl_mem x = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(float), NULL, NULL);
	clSetKernelArg(kernel, 0, sizeof x, &x);
	cl_ulong total = 0;
	for (int i = 0; i < STEPS; i++) {
		float value = 0;
		cl_event done;
		cl_ulong begin, end;
		work(FAST);
		clEnqueueWriteBuffer(queue, x, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
		clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){1}, NULL, 0, NULL, &done);
		clFinish(queue);
		clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_START, sizeof begin, &begin, NULL);
		clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
		total += end - begin;
	}
	printf("%.6f s in kernels\n", total / 1e9);
}
