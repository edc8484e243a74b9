// Package torchtest simulates data-parallel training, and writes it as PyTorch's profiler would.
package torchtest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"time"
)

// A Job is a run to simulate. In each step, each rank loads a batch, copies it to its device, and
// runs the layers forward and backward. Then all ranks reduce their gradients, update their
// weights, and wait for their devices. Each layer has a product of matrices and an activation.
type Job struct {
	Steps, Layers int
	Ranks         []Rank
	Dispatch      time.Duration // the host's time for an operator, apart from the call that launches its kernel
	Reduce        time.Duration // the time that the reduction takes once the last rank has joined it
	Views         int           // the operators before each layer that launch nothing; each takes a microsecond
	Noise         float64       // the fraction by which times vary at most
	Seed          uint64
}

// A Rank has the costs of one process.
type Rank struct {
	Load    time.Duration // the data loader's time in each step
	Product time.Duration // the time of a forward product; a backward one takes twice that, and an activation a tenth
}

// The names of the kernels.
const (
	Forward    = "sim_sgemm_128x64_nn"
	Backward   = "sim_sgemm_128x64_nt"
	Activation = "void sim::elementwise_kernel<4, sim::Clamp<float> >(int, sim::Clamp<float>, float*, float const*)"
	Update     = "void sim::multi_tensor_apply_kernel<sim::AddFunctor<float> >(sim::TensorList<2>, float)"
	AllReduce  = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevComm*, unsigned long, ncclWork*)"
	Loader     = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
)

const (
	callTime, latency, betweenKernels = 5 * time.Microsecond, 3 * time.Microsecond, time.Microsecond
	computing, communicating          = 7, 20 // These are the streams.
	mainThread, autogradThread        = 100, 140
)

// Traces returns the trace of each rank.
func (j Job) Traces() [][]byte {
	random := rand.New(rand.NewPCG(j.Seed, 1))
	ranks := make([]*process, len(j.Ranks))
	for i, r := range j.Ranks {
		ranks[i] = &process{Job: j, Rank: r, rank: i, random: random, thread: mainThread}
	}
	for step := range j.Steps {
		var joined time.Duration
		for _, p := range ranks {
			joined = max(joined, p.beginStep(step))
		}
		for _, p := range ranks {
			p.endStep(joined + j.Reduce)
		}
	}
	var traces [][]byte
	for _, p := range ranks {
		traces = append(traces, p.trace())
	}
	return traces
}

// A process is a rank as it runs.
type process struct {
	Job
	Rank
	rank, thread, correlation int
	random                    *rand.Rand
	now, free                 time.Duration // The host is at now, and the computing stream has work until free.

	operators []*span // PyTorch writes these first.
	others    []*span
	step      *span
	reduction *span
}

type span struct {
	category, name  string
	process, thread int
	begin, end      time.Duration
	args            string
}

func (p *process) vary(d time.Duration) time.Duration {
	return time.Duration(float64(d) * (1 + p.Noise*(2*p.random.Float64()-1)))
}

// open begins an operator or an annotation.
func (p *process) open(category, name string) *span {
	s := &span{category, name, mainThread, p.thread, p.now, p.now, fmt.Sprintf(`"External id": %d`, len(p.operators)+1)}
	if category == "cpu_op" {
		s.args += `, "Input type": ["float", "float"], "Input Dims": [[256, 4096], [4096, 4096]]`
	}
	p.operators = append(p.operators, s)
	return s
}

func (p *process) within(category, name string, do func()) {
	s := p.open(category, name)
	do()
	s.end = p.now
}

func (p *process) call(name string, until time.Duration) {
	p.correlation++
	p.others = append(p.others, &span{"cuda_runtime", name, mainThread, p.thread, p.now, until, fmt.Sprintf(`"correlation": %d`, p.correlation)})
	p.now = until
}

// launch runs an operator that gives a stream work.
func (p *process) launch(operator, call, category, name string, stream int, length time.Duration) *span {
	p.within("cpu_op", operator, func() {
		p.now += p.vary(p.Dispatch)
		p.call(call, p.now+callTime)
	})
	begin := max(p.now+latency, p.free+betweenKernels)
	s := &span{category, name, p.rank, stream, begin, begin + p.vary(length), fmt.Sprintf(`"device": %d, "stream": %d, "correlation": %d`, p.rank, stream, p.correlation)}
	if stream == computing {
		p.free = s.end
	}
	p.others = append(p.others, s)
	return s
}

func (p *process) kernel(operator, name string, length time.Duration) {
	p.launch(operator, "cudaLaunchKernel", "kernel", name, computing, length)
}

// beginStep runs a step up to its reduction, and returns when the device joins that.
func (p *process) beginStep(step int) time.Duration {
	p.step = p.open("user_annotation", fmt.Sprint("ProfilerStep#", step+1))
	p.within("user_annotation", Loader, func() {
		p.within("cpu_op", "aten::stack", func() { p.now += p.vary(p.Load) })
	})
	p.launch("aten::copy_", "cudaMemcpyAsync", "gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", computing, 200*time.Microsecond).args += `, "bytes": 4194304`
	p.within("user_annotation", "forward", func() {
		for range p.Layers {
			for range p.Views {
				p.within("cpu_op", "aten::view", func() { p.now += time.Microsecond })
			}
			p.within("cpu_op", "aten::linear", func() { p.kernel("aten::addmm", Forward, p.Product) })
			p.kernel("aten::relu", Activation, p.Product/10)
		}
	})
	p.thread = autogradThread
	for layer := range p.Layers {
		if layer == p.Layers-1 { // The reduction starts one layer early, and overlaps with that.
			p.reduction = p.launch("c10d::allreduce_", "cudaLaunchKernelExC", "kernel", AllReduce, communicating, 0)
		}
		p.within("cpu_op", "autograd::engine::evaluate_function: AddmmBackward0", func() { p.kernel("aten::mm", Backward, 2*p.Product) })
	}
	p.thread = mainThread
	return p.reduction.begin
}

func (p *process) endStep(reduced time.Duration) {
	p.reduction.end, p.free = reduced, max(p.free, reduced)
	p.within("user_annotation", "Optimizer.step#SGD.step", func() { p.kernel("aten::_foreach_add_", Update, 300*time.Microsecond) })
	p.call("cudaDeviceSynchronize", max(p.now, p.free))
	p.step.end = p.now
}

// trace returns the rank's trace as JSON. Each rank's clock has a different offset.
func (p *process) trace() []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, `{"schemaVersion": 1, "deviceProperties": [{"id": %d, "name": "simulated GPU"}],`+"\n", p.rank)
	fmt.Fprintf(&b, `"distributedInfo": {"backend": "nccl", "rank": %d, "world_size": %d},`+"\n"+`"traceEvents": [`, p.rank, len(p.Ranks))
	micros := func(d time.Duration) string { return fmt.Sprintf("%d.%03d", d/1000, d%1000) }
	clock, separator := 1000*time.Hour+time.Duration(p.rank)*1234*time.Microsecond, ""
	for _, s := range append(p.operators, p.others...) {
		fmt.Fprintf(&b, "%s\n"+`{"ph": "X", "cat": %q, "name": %q, "pid": %d, "tid": %d, "ts": %s, "dur": %s, "args": {%s}}`,
			separator, s.category, s.name, s.process, s.thread, micros(clock+s.begin), micros(s.end-s.begin), s.args)
		separator = ","
	}
	b.WriteString("\n]}\n")
	return b.Bytes()
}
